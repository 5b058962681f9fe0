"""Reads take turns, so that no crowd of them can hold up a write, the worker or the forecast.

Writes and the worker take no turn. The present forecast, the page's files and the metrics have a
lane of their own. Every other read shares a second one, which stands still while the worker sees to
the log and the alerts. A route has nothing to declare: what it costs is measured, and the next turn
goes to the kind of request that has had the least time.
"""

import asyncio
import re
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable

from starlette.types import Scope

from app.http.access import route_path

AT_ONCE = 3  # in a lane; one kind of request gets all but one
RETRY_S = 0.002

_PRESENT = re.compile(rb"(?:(?:region|hours|model|_\w*)=[^&]*+&?)*+")


def is_urgent(scope: Scope) -> bool:
    path = route_path(scope)
    if path == "/v1/forecast":
        return _PRESENT.fullmatch(scope["query_string"]) is not None
    return not path.startswith("/v1/")


class Lane:
    """Fair queuing by time used (Goyal, Vin and Cheng 1996), for the tasks of one event loop."""

    def __init__(self, is_held: Callable[[], bool] = lambda: False) -> None:
        """No turn begins while it `is_held`."""
        self._is_held = is_held
        self._retry: asyncio.TimerHandle | None = None
        self._waiting: defaultdict[Hashable, deque[asyncio.Future[None]]] = defaultdict(deque)
        self._running: Counter[Hashable] = Counter()
        self._used_s: dict[Hashable, float] = {}
        self._level_s = 0.0  # what a newcomer is held to have used: idleness earns no credit

    async def take(self, kind: Hashable) -> None:
        self._used_s[kind] = max(self._used_s.get(kind, 0.0), self._level_s)
        called: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting[kind].append(called)
        self._call()
        try:
            await called
        except asyncio.CancelledError:
            if not called.cancelled():  # its turn came at the same moment
                self.give_back(kind, 0)
            raise

    def give_back(self, kind: Hashable, used_s: float) -> None:
        self._running -= Counter([kind])
        self._used_s[kind] += used_s
        self._call()

    def _call(self) -> None:
        while self._running.total() < AT_ONCE:
            kinds = [kind for kind in self._waiting if self._running[kind] < AT_ONCE - 1]
            if not kinds:
                return
            if self._is_held():
                self._retry = self._retry or asyncio.get_running_loop().call_later(
                    RETRY_S, self._call_again
                )
                return
            kind = min(kinds, key=self._used_s.__getitem__)
            called = self._waiting[kind].popleft()
            if not self._waiting[kind]:
                del self._waiting[kind]
            if not called.cancelled():
                self._level_s = max(self._level_s, self._used_s[kind])
                self._running[kind] += 1
                called.set_result(None)

    def _call_again(self) -> None:
        self._retry = None
        self._call()


class Turn:
    """One request's place in a lane. A download takes it again for each part."""

    def __init__(self, lane: Lane) -> None:
        self.kind: Hashable = None
        self.has_begun = False
        self._lane = lane
        self._since: float | None = None

    async def take(self) -> None:
        await self._lane.take(self.kind)
        self.has_begun, self._since = True, time.perf_counter()

    def give_back(self) -> None:
        since, self._since = self._since, None
        if since is not None:
            self._lane.give_back(self.kind, time.perf_counter() - since)
