"""Downloading a catalog to a file."""

import gzip
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from time import sleep

from pydantic import BaseModel

from app.errors import InvalidInput, NotFound, Unavailable
from app.feeds.fdsn import Client, Page, ProviderError, Search
from app.feeds.providers import Provider
from app.formats.writers import batched, plain_csv
from app.seismology.times import to_iso

# After failures in a row, unless the provider asks for longer. Some count requests by the hour.
PAUSES_S = (1, 2, 4, 8, 15, 30, 60, 120, 240, *[480] * 7)
FIRST_TRIES = 3  # for a service that has never answered, as its address may be wrong
MAX_PAUSE_S = 3600


class _Progress(BaseModel):
    """How far a download has come. It lies beside the part that has been written."""

    request: str  # a digest, as an address may hold a password
    until_us: int
    events: int = 0
    size: int = 0


def fetch(
    source: Provider,
    search: Search,
    start_us: int,
    end_us: int,
    out: Path,
    *,
    reached: Callable[[int, int], object],
    warn: Callable[[str], object],
) -> int:
    """Write the events of `[start, end)` as the plain CSV, and count them.

    A failure leaves `out` as it was, and the same call goes on from there. `reached` is told the
    time and the count after each answer.
    """
    if start_us >= end_us:
        raise InvalidInput("--start must lie before --end, and in the past.")
    part, note = (out.with_name(f"{out.name}.{end}") for end in ("part", "progress"))
    request = blake2b(f"{source.name} {source.url} {search.key} {start_us}".encode()).hexdigest()
    done = _Progress(request=request, until_us=start_us)
    with suppress(OSError, ValueError):
        left = _Progress.model_validate_json(note.read_bytes())
        if left.request == request and left.until_us <= end_us and left.size <= part.stat().st_size:
            done = left
            warn(f"Going on from {to_iso(done.until_us)}, where the last download stopped.")
    try:
        with part.open("ab") as file:
            file.truncate(done.size)
            for page in _patiently(Client(source), search, done.until_us, end_us, warn):
                for problem in page.unreadable:
                    warn(f"Left out a row of the answer up to {to_iso(page.end_us)}: {problem}")
                until_us = min(page.end_us, end_us)
                events = [e for e in page.events.values() if done.until_us <= e.time_us < until_us]
                header, *rows = plain_csv(batched(sorted(events, key=lambda e: e.time_us)))
                done.size += file.write(b"".join(rows if done.size else [header, *rows]))
                file.flush()
                done.until_us, done.events = until_us, done.events + len(events)
                note.write_text(done.model_dump_json())
                reached(until_us, done.events)
        if not done.events:
            raise NotFound(f"{source.name} has no events for that area, period and magnitude.")
        _finish(part, out)
    except Unavailable as error:
        kept = f". {done.events:,} events are kept in {part}; the same command goes on from there."
        raise Unavailable(f"{error}{kept if done.events else ''}") from None
    except OSError as error:
        raise InvalidInput(f"{out} cannot be written: {error.strerror}") from None
    finally:
        if not (done.events and part.exists()):
            for leftover in part, note:
                with suppress(OSError):
                    leftover.unlink()
    return done.events


def _finish(part: Path, out: Path) -> None:
    if out.suffix != ".gz":
        part.replace(out)
        return
    packed = part.with_name(f"{part.name}.gz")
    with part.open("rb") as plain, gzip.open(packed, "wb") as file:
        shutil.copyfileobj(plain, file)
    packed.replace(out)
    part.unlink()


def _patiently(
    client: Client, search: Search, start_us: int, end_us: int, warn: Callable[[str], object]
) -> Iterator[Page]:
    """After a failure that may pass, wait and go on from the last complete answer."""
    failures, tries = 0, FIRST_TRIES
    while True:
        try:
            for page in client.pages(search, start_us, end_us):
                yield page
                start_us, failures, tries = page.end_us, 0, len(PAUSES_S)
            return
        except ProviderError as error:
            tries = len(PAUSES_S) if error.status in (429, 503) else tries
            is_final = error.status is not None and error.status < 500 and error.status != 429
            if is_final or failures >= tries or error.wait_s > MAX_PAUSE_S:
                raise Unavailable(f"{client.provider.name}: {error}") from None
            pause_s = max(PAUSES_S[failures], error.wait_s)
            warn(f"{client.provider.name}: {error}; trying again in {pause_s:.0f} s")
            sleep(pause_s)
            failures += 1
