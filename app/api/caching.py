"""Answers kept as bytes for as long as neither the database nor the clock's second has moved."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute

from app.api.batching import Batcher
from app.errors import Unavailable
from app.seismology.times import SECOND_US
from app.services.service import Service
from app.storage.database import PATIENCE_S

MAX_ANSWERS = 512


class Answers:
    """The answers of the present version and second. Equal requests share one computation."""

    def __init__(self, service: Service) -> None:
        self._clock, self._database = service.clock, service.database
        self._versions = Batcher[None, int](lambda asked: [self._database.version()] * len(asked))
        self._moment = (0, 0)
        self._kept: dict[tuple[str, bytes], asyncio.Future[Response]] = {}

    async def to(
        self, request: Request, work: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        version = self._database.version() if self._database.is_sqlite else await self._version()
        moment = version, self._clock() // SECOND_US
        if moment != self._moment or len(self._kept) >= MAX_ANSWERS:
            self._moment, self._kept = moment, {}
        kept, key = self._kept, (request.scope["path"], request.scope["query_string"])
        if (answer := kept.get(key)) is None:
            answer = kept[key] = asyncio.ensure_future(work(request))
        try:
            response = answer.result() if answer.done() else await asyncio.shield(answer)
        except Exception:
            kept.pop(key, None)
            raise
        return Response(response.body, response.status_code, media_type=response.media_type)

    async def _version(self) -> int:
        try:
            async with asyncio.timeout(2 * PATIENCE_S):
                return await self._versions(None)
        except TimeoutError:
            raise Unavailable("the database does not answer") from None


class CachedRoute(APIRoute):
    """For GET routes whose answer follows from the URL, the database and the clock alone."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        work = super().get_route_handler()

        async def handle(request: Request) -> Response:
            answers: Answers = request.app.state.answers
            return await answers.to(request, work)

        return handle
