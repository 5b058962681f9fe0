"""Every read waits for its turn, and is answered or refused by a deadline."""

import asyncio
import ctypes
import platform
import sys
from collections.abc import Callable

from anyio import to_thread
from fastapi import Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import Unavailable
from app.http.access import PROBES, READS, route_path
from app.http.limits import MAX_OPEN, MAX_SILENCE_S, too_many
from app.http.problems import problem
from app.http.turns import Lane, Turn, is_urgent

MAX_WAIT_S = 15  # for a turn
DEADLINE_S = 60  # for the answer to begin
MAX_DOWNLOADS = 32
SWITCH_S = 0.001  # for how long a busy thread may keep Python from the others
HEAPS = 2

_M_ARENA_MAX = -8


def share_out_threads() -> None:
    """Turns bound the threads of reads. Writes that wait for the database must not use them up."""
    to_thread.current_default_thread_limiter().total_tokens = sum(MAX_OPEN.values())
    sys.setswitchinterval(SWITCH_S)
    if platform.libc_ver()[0] == "glibc":  # which gives threads heaps of their own, that only grow
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, HEAPS)


async def take_turn(request: Request) -> None:
    """A dependency of every route, and so passed over by an answer that was kept."""
    if turn := request.scope.get("turn"):
        names = frozenset(name for name in request.query_params if not name.startswith("_"))
        turn.kind = request.scope["route"].path, names
        try:
            async with asyncio.timeout(MAX_WAIT_S):
                await turn.take()
        except TimeoutError:
            raise Unavailable(f"the service is busy: no turn came in {MAX_WAIT_S} s") from None


class Pacing:
    def __init__(self, app: ASGIApp, worker_is_busy: Callable[[], bool]) -> None:
        self._app = app
        self._urgent, self._other = Lane(), Lane(worker_is_busy)
        self._downloads: set[_Answer] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] not in READS or route_path(scope) in PROBES:
            return await self._app(scope, receive, send)
        turn = scope["turn"] = Turn(self._urgent if is_urgent(scope) else self._other)
        answer = _Answer(scope, receive, send, self._downloads)
        try:
            await self._app(scope, receive, answer.send)
        except* _Dropped:
            pass
        finally:
            turn.give_back()
            await answer.close()


class _Dropped(Exception):
    """Nobody is waiting for the rest of this answer."""


class _Answer:
    """A thread cannot be stopped, so late work keeps its turn while its client is told 503."""

    def __init__(self, scope: Scope, receive: Receive, send: Send, downloads: set["_Answer"]):
        self._scope, self._receive, self._send = scope, receive, send
        self._turn: Turn = scope["turn"]
        self._downloads = downloads
        self._deadline = asyncio.get_running_loop().call_later(DEADLINE_S, self._expire)
        self._refusal: asyncio.Task[None] | None = None

    async def send(self, message: Message) -> None:
        self._turn.give_back()
        if message["type"] == "http.response.start":
            await self._begin(message)
        if self not in self._downloads:
            return await self._send(message)
        try:
            async with asyncio.timeout(MAX_SILENCE_S):
                await self._send(message)
        except TimeoutError:
            raise _Dropped from None
        if message.get("more_body", message["type"] == "http.response.start"):
            await self._turn.take()
        return None

    async def close(self) -> None:
        self._deadline.cancel()
        self._downloads.discard(self)
        if self._refusal:
            await self._refusal

    async def _begin(self, message: Message) -> None:
        self._deadline.cancel()
        if self._refusal:
            raise _Dropped
        if self._turn.kind and _is_download(message):
            if len(self._downloads) >= MAX_DOWNLOADS:
                await too_many(MAX_DOWNLOADS, "downloads")(self._scope, self._receive, self._send)
                raise _Dropped
            self._downloads.add(self)

    def _expire(self) -> None:
        late = problem(503, f"no answer was ready in {DEADLINE_S} s", {"Retry-After": "10"})
        self._refusal = asyncio.create_task(late(self._scope, self._receive, self._send))


def _is_download(start: Message) -> bool:
    """Whether the body is worked out as it is sent."""
    headers = Headers(raw=start["headers"])
    if start["status"] != 200 or "content-length" in headers:
        return False
    return "event-stream" not in headers.get("content-type", "")
