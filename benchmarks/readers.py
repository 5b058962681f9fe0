"""The crowd's side of the subject `crowd`: HTTP clients light enough to run by the thousand."""

import asyncio
import resource
from collections import Counter
from contextlib import suppress
from itertools import count, cycle

import httptools
import uvloop

REST_S, POLL_S = 1, 10  # between two refreshes, at least and at most, as in the page's live.js
REFRESH = (
    "/v1/regions",
    "/v1/forecast?region=italy",
    "/v1/activity?region=italy&days=7",
    "/v1/tree?region=italy",
    "/v1/forecast/map?region=italy",
)


class Link(asyncio.Protocol):
    """One connection. It keeps nothing of what it reads."""

    def __init__(self) -> None:
        self.heard, self._ended = asyncio.Event(), asyncio.Event()
        self._parser = httptools.HttpResponseParser(self)

    @classmethod
    async def to(cls, port: int) -> "Link":
        transport, link = await asyncio.get_running_loop().create_connection(cls, "127.0.0.1", port)
        link.transport = transport
        return link

    def ask(self, path: str) -> None:
        self.transport.write(f"GET {path} HTTP/1.1\r\nHost: quakecast\r\n\r\n".encode())

    async def get(self, path: str) -> int:
        """The status, or 0 if the connection closed first."""
        self._status = 0
        self._ended.clear()
        self.ask(path)
        await self._ended.wait()
        return self._status

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)
        self.heard.set()

    def on_message_complete(self) -> None:
        self._status = self._parser.get_status_code()
        self._ended.set()

    def connection_lost(self, _error: object) -> None:
        self._ended.set()


def run(port: int, dashboards: int, costly: list[str], costly_readers: int, pipe) -> None:
    """Tells `pipe` when all are there and, on a word from it, how they were answered."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (2 * dashboards + 1000,) * 2)
    statuses, numbers = Counter(), count()

    async def get(who: str, link: Link | None, path: str) -> Link:
        if link is None or link.transport.is_closing():
            link = await Link.to(port)
        statuses[who, await link.get(path)] += 1
        return link

    async def dashboard(stream: Link) -> None:
        link = None
        while True:
            stream.heard.clear()
            for path in REFRESH:
                link = await get("dashboards", link, path)
            await asyncio.sleep(REST_S)
            with suppress(TimeoutError):
                await asyncio.wait_for(stream.heard.wait(), POLL_S - REST_S)

    async def costly_reader(path: str) -> None:
        link = None
        while True:
            link = await get("costly readers", link, f"{path}&_={next(numbers)}")

    async def gather() -> None:
        streams = [await Link.to(port) for _ in range(dashboards)]
        for stream in streams:
            stream.ask("/v1/stream?region=italy")
        for stream in streams:
            await stream.heard.wait()
        paths = [path for path, _ in zip(cycle(costly), range(costly_readers))]
        everyone = asyncio.gather(*map(dashboard, streams), *map(costly_reader, paths))
        pipe.send("open")
        await asyncio.to_thread(pipe.recv)
        assert not everyone.done(), everyone.exception()
        pipe.send(statuses)
        await everyone  # until the process is killed

    uvloop.run(gather())
