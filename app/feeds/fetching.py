"""Downloading a catalog to a file."""

import gzip
from collections.abc import Callable, Iterator
from pathlib import Path
from time import sleep

from app.errors import InvalidInput, NotFound, Unavailable
from app.feeds.fdsn import Client, Page, ProviderError, Search
from app.feeds.providers import Provider
from app.formats.event import Event
from app.formats.writers import batched, plain_csv
from app.seismology.times import to_iso

PAUSES_S = (1, 2, 4)  # after failures in a row, unless the provider asks for longer
MAX_PAUSE_S = 3600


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

    A failure leaves `out` as it was. `reached` is told the time and the count after each answer.
    """
    if start_us >= end_us:
        raise InvalidInput("--start must lie before --end, and in the past.")
    seen: set[str] = set()

    def events() -> Iterator[Event]:
        for page in _patiently(Client(source), search, start_us, end_us, warn):
            for problem in page.unreadable:
                warn(f"Left out a row of the answer up to {to_iso(page.end_us)}: {problem}")
            for event in sorted(page.events.values(), key=lambda event: event.time_us):
                if start_us <= event.time_us < end_us and event.id not in seen:
                    seen.add(event.id)
                    yield event
            reached(page.end_us, len(seen))

    partial = out.parent / f"{out.name}.part"
    try:
        with gzip.open(partial, "wb") if out.suffix == ".gz" else partial.open("wb") as file:
            file.writelines(plain_csv(batched(events())))
        if not seen:
            raise NotFound(f"{source.name} has no events for that area, period and magnitude.")
        partial.replace(out)
    except OSError as error:
        raise InvalidInput(f"{out} cannot be written: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)
    return len(seen)


def _patiently(
    client: Client, search: Search, start_us: int, end_us: int, warn: Callable[[str], object]
) -> Iterator[Page]:
    """After a failure that may pass, wait and go on from the last complete answer."""
    failures = 0
    while True:
        try:
            for page in client.pages(search, start_us, end_us):
                yield page
                start_us, failures = page.end_us, 0
            return
        except ProviderError as error:
            is_final = error.status is not None and error.status < 500 and error.status != 429
            if is_final or failures == len(PAUSES_S) or error.wait_s > MAX_PAUSE_S:
                raise Unavailable(f"{client.provider.name}: {error}") from None
            pause_s = max(PAUSES_S[failures], error.wait_s)
            warn(f"{client.provider.name}: {error}; trying again in {pause_s:.0f} s")
            sleep(pause_s)
            failures += 1
