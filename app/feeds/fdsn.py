"""Read every event of an area and period from an FDSN event service."""

import math
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache, partial
from importlib.metadata import version

import httpx

from app.errors import InvalidInput, Unavailable
from app.feeds.providers import Dialect, Provider, without_secrets
from app.formats.event import Event, Withdrawal
from app.formats.options import ReadOptions
from app.formats.reader import Reading, read_events
from app.seismology.times import SECOND_US, to_datetime

PAGE_EVENTS = 10_000
LEAST_CAP = 10  # a shorter answer is never suspected of having been capped
NEARLY = 0.9  # a full answer may seem shorter, as the reader folds repeated rows
FIRST_WINDOW_S = 31 * 86_400
LEAST_WINDOW_S = 600  # a service that is too slow even for this is down
QUICK_RETRIES = 2  # with shorter windows, before a pause
SLOW = (408, 502, 503, 504, 524)  # how servers and their proxies give up on a long request
MAX_BYTES = 128 << 20
TIMEOUT_S = 60
MAX_ANSWER_S = 180
MAX_WAIT_S = 86_400
REFUSALS = (400, 406, 415, 422, 501)  # how servers say that they lack a format or parameter
OVER_LIMIT = re.compile(rb"events exceed|search limit|too many (events|results)", re.IGNORECASE)
TEXT_HEADER = re.compile(rb"#|EventID")


class ProviderError(Unavailable):
    """A request failed. `wait_s` is the pause that the provider asked for, if any."""

    def __init__(self, message: str, status: int | None = None, wait_s: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.wait_s = wait_s


class _TooSlow(ProviderError):
    """A shorter time window may be answered in time."""


class _TooMany(Exception):
    """The time window has to be halved."""

    def __init__(self, rows: int = PAGE_EVENTS) -> None:
        self.rows = rows


@dataclass(frozen=True)
class Search:
    """A box as `Area.bounds` gives it, with `east` over 180 past the date line, and a threshold."""

    west: float
    south: float
    east: float
    north: float
    min_magnitude: float | None

    @property
    def key(self) -> str:
        """Stored with a feed's cursor. Other text would make every feed read its history anew."""
        box = f"west={self.west}, south={self.south}, east={self.east}, north={self.north}"
        return f"Search({box}, min_magnitude={self.min_magnitude})"

    def covers(self, event: Event) -> bool:
        floor = self.min_magnitude
        return (
            self.south <= event.latitude <= self.north
            and (event.longitude - self.west) % 360 <= self.east - self.west
            and (floor is None or (event.magnitude is not None and event.magnitude >= floor))
        )

    def parameters(self) -> list[dict[str, float]]:
        """One set per request. Providers cross the date line in different ways, so none does."""
        shared = {"minlatitude": self.south, "maxlatitude": self.north}
        if self.min_magnitude is not None:
            shared["minmagnitude"] = self.min_magnitude - 0.001  # GeoNet's bound is exclusive
        if self.east - self.west >= 360:
            return [shared]
        sides = ((max(self.west + t, -180), min(self.east + t, 180)) for t in (0, -360, 360))
        return [shared | {"minlongitude": w, "maxlongitude": e} for w, e in sides if w < e]


@dataclass
class Page:
    """All that the provider holds for one time window."""

    end_us: int
    events: dict[str, Event]
    withdrawals: list[Withdrawal]
    unreadable: list[str]  # why rows were left out


class Client:
    """Never pages by offset, which providers get wrong or refuse: it narrows the time window."""

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self._dialects = list(provider.dialects)
        self._most_rows = LEAST_CAP  # in one answer so far
        self._longest_s = math.inf  # window, since the server was too slow for a longer one
        self._answers_in_time = 0  # at that length

    def pages(
        self, search: Search, start_us: int, end_us: int, *, newest_first: bool = False
    ) -> Iterator[Page]:
        """Both ends of a window are inclusive, so an event may come twice."""
        start_s, end_s = start_us // SECOND_US, -(-end_us // SECOND_US)
        window_s, capacity, retries = FIRST_WINDOW_S, PAGE_EVENTS, 0
        with httpx.Client(
            headers={"User-Agent": f"quakecast/{version('quakecast')}"},
            timeout=TIMEOUT_S,
            follow_redirects=True,
            verify=_certificates(),
        ) as http:
            while start_s < end_s:
                window_s = int(min(window_s, self._longest_s, end_s - start_s))
                first_s = end_s - window_s if newest_first else start_s
                try:
                    page = self._page(http, search, first_s, first_s + window_s)
                except _TooSlow as error:
                    is_down = window_s <= LEAST_WINDOW_S
                    self._longest_s = math.inf if is_down else max(window_s / 4, LEAST_WINDOW_S)
                    self._answers_in_time = 0
                    if is_down or error.wait_s or (retries := retries + 1) > QUICK_RETRIES:
                        raise
                    continue
                except _TooMany as full:
                    if window_s == 1:
                        raise ProviderError("too many events, even for one second") from None
                    window_s, capacity = window_s // 2, full.rows
                    continue
                if window_s + 1 > self._longest_s:  # try longer ones again, ever more boldly
                    self._answers_in_time += 1
                    self._longest_s *= 1 + self._answers_in_time / 100
                retries = 0
                yield page
                start_s, end_s = (start_s, first_s) if newest_first else (first_s + window_s, end_s)
                window_s *= 2 if len(page.events) < capacity / 3 else 1

    def _page(self, http: httpx.Client, search: Search, start_s: int, end_s: int) -> Page:
        page = Page(end_s * SECOND_US, {}, [], [])
        for box in search.parameters():
            ask = partial(self._reading, http, box)
            if (reading := ask(start_s, end_s)) is None:
                continue
            events = {event.id: event._replace(source=self.provider.name) for event in reading}
            seconds = [event.time_us // SECOND_US for event in events.values()]
            seconds = [second for second in seconds if start_s <= second <= end_s]
            rows = len(seconds) + reading.skipped + len(reading.withdrawals)
            if rows > NEARLY * PAGE_EVENTS:
                raise _TooMany(rows)
            # Some servers cap an answer without a word, at a size unknown but no less than any
            # that they have sent. They leave out the oldest events or the newest: ask for those.
            if seconds and rows >= NEARLY * self._most_rows:
                self._most_rows = max(self._most_rows, rows)
                for rest in (start_s, min(seconds[0] + 1, end_s)), (seconds[-1], end_s):
                    if rest[0] < rest[1] and any(e.id not in events for e in ask(*rest) or ()):
                        raise _TooMany(rows)
            page.events |= events
            page.withdrawals += reading.withdrawals
            page.unreadable += reading.problems
        return page

    def _reading(
        self, http: httpx.Client, box: dict[str, float], start_s: int, end_s: int
    ) -> Reading | None:
        query = {name: f"{bound:.4f}" for name, bound in box.items()}
        body = self._answer(http, {"starttime": _iso(start_s), "endtime": _iso(end_s), **query})
        return _read(body, self.provider.url) if body else None

    def _answer(self, http: httpx.Client, query: dict[str, str]) -> bytes:
        """Ask in the first dialect that the server takes, and start with that one next time."""
        taken: tuple[Dialect, bytes] | None = None
        for dialect in self._dialects:
            if taken and dialect.format:
                continue
            try:
                body = self._get(http, query, dialect)
            except ProviderError as error:
                if error.status not in REFUSALS:
                    raise
                refusal = error
                continue
            taken = taken if taken and not body else (dialect, body)
            if not _lacks_types(body):  # else blasts would count as earthquakes: try QuakeML
                break
        if taken is None:
            raise refusal
        dialect, body = taken
        if body:
            self._dialects = sorted(self._dialects, key=lambda other: other != dialect)
        return body

    def _get(self, http: httpx.Client, query: dict[str, str], dialect: Dialect) -> bytes:
        query = query | ({"format": dialect.format} if dialect.format else {})
        query = query | ({"limit": str(PAGE_EVENTS)} if dialect.takes_limit else {})
        deadline = time.monotonic() + MAX_ANSWER_S
        body = bytearray()
        try:
            with http.stream("GET", httpx.URL(self.provider.url).copy_merge_params(query)) as reply:
                for chunk in reply.iter_bytes():
                    body += chunk
                    if len(body) > MAX_BYTES:
                        raise _TooSlow(f"the answer is larger than {MAX_BYTES >> 20} MiB")
                    if time.monotonic() > deadline:
                        raise _TooSlow(f"the answer took more than {MAX_ANSWER_S} s")
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            kind = _TooSlow if isinstance(error, httpx.ReadTimeout) else ProviderError
            raise kind(f"no complete answer: {cause}") from None
        return _checked(reply, bytes(body), self.provider.url)


_certificates = cache(httpx.create_ssl_context)  # loading them costs more than a whole poll


def _lacks_types(body: bytes) -> bool:
    return bool(TEXT_HEADER.match(body)) and b"eventtype" not in body.partition(b"\n")[0].lower()


def _read(body: bytes, url: str) -> Reading:
    try:
        reading = read_events(body, ReadOptions(skip_bad_rows=True))
    except InvalidInput as error:
        cause = re.sub(r"; [^;]*--column.*", "", error.args[0])[:300]  # advice for files
        raise ProviderError(f"the answer is not a catalog: {without_secrets(cause, url)}") from None
    if reading.skipped > 1 and not len(reading):
        raise ProviderError(f"no row of the answer can be read: {reading.problems[0]}")
    return reading


def _checked(reply: httpx.Response, body: bytes, url: str) -> bytes:
    status = reply.status_code
    if status == 413 or (status == 400 and OVER_LIMIT.search(body)):
        raise _TooMany
    if status not in (200, 204):
        text = re.sub(r"<[^>]*>", " ", body[:2000].decode(errors="replace"))
        words = without_secrets(text, url).split()
        reason = "".join(filter(str.isprintable, " ".join(words)))[:120]
        raise (_TooSlow if status in SLOW else ProviderError)(
            f"HTTP {status} {reason or reply.reason_phrase}", status, _wait_s(reply)
        )
    if status == 200 and _is_cut(reply, body):
        raise ProviderError("the answer is cut short")
    return body


def _is_cut(reply: httpx.Response, body: bytes) -> bool:
    """Text has no closing mark, so its last line is the only sign of a cut that HTTP cannot see."""
    framed = "content-length" in reply.headers or "transfer-encoding" in reply.headers
    if body.endswith(b"\n") or not TEXT_HEADER.match(body):
        return not (body or framed)
    header, last = body.partition(b"\n")[0], body.rpartition(b"\n")[2]
    return not framed or last.count(b"|") < max(header.count(b"|"), 12)


def _wait_s(reply: httpx.Response) -> float:
    """`Retry-After` holds seconds or a date; `X-RateLimit-Reset`, seconds or a Unix time."""
    asked = reply.headers.get("retry-after", "")
    if reply.status_code == 429:
        asked = asked or reply.headers.get("x-ratelimit-reset", "")
    try:
        if not re.fullmatch(r"\d+(\.\d*)?", asked):
            seconds = (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
        elif (seconds := float(asked)) > 1e9:
            seconds -= time.time()
    except (TypeError, ValueError):
        return 0
    return min(max(seconds, 0), MAX_WAIT_S)


def _iso(second: int) -> str:
    """INGV takes no fraction, and GeoNet no zone."""
    return to_datetime(second * SECOND_US).replace(tzinfo=None).isoformat()
