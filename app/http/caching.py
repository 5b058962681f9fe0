"""Answers kept for as long as neither the database nor the clock's second has moved."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute

from app.http.batching import Batcher
from app.http.turns import Turn
from app.seismology.times import SECOND_US
from app.service import Service

MAX_ANSWERS = 512
MAX_BYTES = 64 << 20

Key = tuple[str, bytes]  # path and query
Work = Callable[[Request], Coroutine[Any, Any, Response]]


class Answers:
    """The answers of the present version and second. Equal requests share one computation."""

    def __init__(self, service: Service) -> None:
        self._clock, self._database = service.clock, service.database
        self._versions = Batcher[None, int](lambda asked: [self._database.version()] * len(asked))
        self._moment = (0, 0)
        self._kept: dict[Key, asyncio.Future[Response]] = {}
        self._under_way: dict[Key, tuple[Turn, asyncio.Future[Response]]] = {}
        self._bytes = 0

    async def to(self, request: Request, work: Work) -> Response:
        version = self._database.version_seen
        if self._database.is_sqlite:
            version = self._database.version()
        elif version <= self._moment[0]:  # or else nothing kept will do, and the work asks itself
            version = await self._versions.promptly(None)
        moment = version, self._clock() // SECOND_US
        if moment != self._moment or len(self._kept) >= MAX_ANSWERS or self._bytes > MAX_BYTES:
            self._moment, self._kept, self._bytes = moment, {}, 0
        kept, key = self._kept, (request.scope["path"], request.scope["query_string"])
        shared = kept.get(key) or self._not_begun(key)
        answer = kept[key] = shared or self._begin(key, request, work)
        try:
            response = answer.result() if answer.done() else await asyncio.shield(answer)
        except Exception:
            kept.pop(key, None)
            raise
        if shared and isinstance(response, StreamingResponse):  # it can be sent only once
            return await work(request)
        return response

    def _not_begun(self, key: Key) -> asyncio.Future[Response] | None:
        """Work that still waits for its turn will see every commit so far, however old it is."""
        turn, answer = self._under_way.get(key, (None, None))
        return answer if turn and not turn.has_begun else None

    def _begin(self, key: Key, request: Request, work: Work) -> asyncio.Future[Response]:
        async def work_out() -> Response:
            try:
                response = await work(request)
            finally:
                if self._under_way.get(key) is entry:
                    del self._under_way[key]
            self._bytes += len(getattr(response, "body", b""))
            return response

        entry = self._under_way[key] = request.scope["turn"], asyncio.create_task(work_out())
        return entry[1]


class CachedRoute(APIRoute):
    """For GET routes whose answer follows from the URL, the database and the clock alone."""

    def get_route_handler(self) -> Work:
        work = super().get_route_handler()

        async def handle(request: Request) -> Response:
            answers: Answers = request.app.state.answers
            return await answers.to(request, work)

        return handle
