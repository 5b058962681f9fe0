"""The crowd's side of the subject `crowd`: HTTP clients light enough to run by the thousand."""

import asyncio
import re
import resource
import time
from collections import Counter
from contextlib import suppress
from itertools import count, cycle, islice

import httptools
import uvloop

REST_S, POLL_S = 1, 10  # between two refreshes, at least and at most, as in the page's live.js
LINKS = 5  # a browser's connections to one host, beside the stream
HEAD_BYTES = 4096  # of each answer are kept


class Link(asyncio.Protocol):
    """One connection."""

    def __init__(self) -> None:
        self.heard, self._ended, self.head = asyncio.Event(), asyncio.Event(), b""
        self._parser = httptools.HttpResponseParser(self)

    @classmethod
    async def to(cls, port: int) -> "Link":
        transport, link = await asyncio.get_running_loop().create_connection(cls, "127.0.0.1", port)
        link.transport = transport
        return link

    def ask(self, path: str) -> None:
        self.transport.write(f"GET /v1/{path} HTTP/1.1\r\nHost: quakecast\r\n\r\n".encode())

    async def get(self, path: str) -> int:
        """The status, or 0 if the connection closed first."""
        self._status, self.head = 0, b""
        self._ended.clear()
        self.ask(path)
        await self._ended.wait()
        return self._status

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)
        self.heard.set()

    def on_body(self, part: bytes) -> None:
        self.head += part[: HEAD_BYTES - len(self.head)]

    def on_message_complete(self) -> None:
        self._status = self._parser.get_status_code()
        self._ended.set()

    def connection_lost(self, _error: object) -> None:
        self._ended.set()


class Browser:
    def __init__(self, port: int, who: str, statuses: Counter) -> None:
        self._port, self._who, self._statuses = port, who, statuses
        self._idle: list[Link] = []
        self._free = asyncio.Semaphore(LINKS)

    async def get(self, path: str) -> bytes:
        """The beginning of the answer; nothing if it was refused."""
        async with self._free:
            status = 0
            while not status:  # as a browser does when an idle connection was closed under it
                link = self._idle.pop() if self._idle else await Link.to(self._port)
                status = 0 if link.transport.is_closing() else await link.get(path)
            self._idle.append(link)
        self._statuses[self._who, status] += 1
        return link.head if status == 200 else b""


async def refresh(browser: Browser, kept: set[str]) -> bool:
    """What the page asks for. It keeps the costly answers until the minute or the count changes."""
    regions = await browser.get("regions")
    forecast = await browser.get("forecast?region=italy&hours=1")
    if not (regions and forecast):
        return False
    at, events = _field(forecast, "start"), re.search(rb'"events":(\d+)', regions)[1].decode()
    pinned, minute = f"region=italy&at={at}", at[:16]

    async def timeline() -> bytes:
        activity = await browser.get(f"activity?{pinned}&days=7")
        query = activity and f"region=italy&start={_field(activity, 'start')}&end={at}"
        return query and await browser.get(f"forecasts/timeline?{query}")

    paths = ["events?region=italy&order=newest&limit=6", f"tree?{pinned}"]
    paths.append(f"forecast?{pinned}&hours=1&model=etas")
    if minute + events not in kept:
        paths.append(f"forecast/map?{pinned}&hours=1&magnitude=4")
        if driver := re.search(rb'"advisory":"v1/([^?]*)', forecast):
            paths.append(f"{driver[1].decode()}?{pinned}")
    if minute not in kept:
        paths.append(f"scores?region=italy&at={minute}Z")
    kept |= {minute, minute + events}
    return all(await asyncio.gather(timeline(), *map(browser.get, paths)))


def _field(json: bytes, name: str) -> str:
    return re.search(rb'"%s":"([^"]*)' % name.encode(), json)[1].decode()


def run(port: int, dashboards: int, costly: list[str], costly_readers: int, pipe) -> None:
    """Tells `pipe` when all are there and, on a word from it, how they were answered."""
    resource.setrlimit(resource.RLIMIT_NOFILE, ((LINKS + 1) * dashboards + 1000,) * 2)
    statuses, refreshes_s, numbers = Counter(), [], count()

    async def dashboard(stream: Link) -> None:
        browser, kept = Browser(port, "dashboards", statuses), set()
        while True:
            stream.heard.clear()
            began = time.perf_counter()
            if await refresh(browser, kept):
                refreshes_s.append(time.perf_counter() - began)
            await asyncio.sleep(REST_S)
            with suppress(TimeoutError):
                await asyncio.wait_for(stream.heard.wait(), POLL_S - REST_S)

    async def costly_reader(path: str) -> None:
        browser = Browser(port, "costly readers", statuses)
        while True:
            if not await browser.get(f"{path}&_={next(numbers)}"):
                await asyncio.sleep(REST_S)

    async def gather() -> None:
        streams = [await Link.to(port) for _ in range(dashboards)]
        for stream in streams:
            stream.ask("stream?region=italy")
        for stream in streams:
            await stream.heard.wait()
        paths = islice(cycle(costly), costly_readers)
        everyone = asyncio.gather(*map(dashboard, streams), *map(costly_reader, paths))
        pipe.send("open")
        await asyncio.to_thread(pipe.recv)
        assert not everyone.done(), everyone.exception()
        pipe.send((statuses, refreshes_s))
        await everyone  # until the process is killed

    uvloop.run(gather())
