"""Answers kept for as long as neither the database nor the clock's second has moved."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute

from app.http.batching import Batcher
from app.seismology.times import SECOND_US
from app.service import Service

MAX_ANSWERS = 512
MAX_BYTES = 64 << 20

Work = Callable[[Request], Coroutine[Any, Any, Response]]


class Answers:
    """The answers of the present version and second. Equal requests share one computation."""

    def __init__(self, service: Service) -> None:
        self._clock, self._database = service.clock, service.database
        self._versions = Batcher[None, int](lambda asked: [self._database.version()] * len(asked))
        self._moment = (0, 0)
        self._kept: dict[tuple[str, bytes], asyncio.Future[Response]] = {}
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
        if shared := kept.get(key):
            response = shared.result() if shared.done() else await asyncio.shield(shared)
            return await work(request) if isinstance(response, StreamingResponse) else response
        own = kept[key] = asyncio.create_task(work(request))
        try:
            response = await asyncio.shield(own)
        except Exception:
            del kept[key]
            raise
        self._bytes += len(getattr(response, "body", b""))
        return response


class CachedRoute(APIRoute):
    """For GET routes whose answer follows from the URL, the database and the clock alone."""

    def get_route_handler(self) -> Work:
        work = super().get_route_handler()

        async def handle(request: Request) -> Response:
            answers: Answers = request.app.state.answers
            return await answers.to(request, work)

        return handle
