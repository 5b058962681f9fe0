"""Answers kept as bytes for as long as neither the database nor the clock's second has moved."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute

from app.database.connections import Head
from app.http.batching import Batcher
from app.seismology.times import SECOND_US
from app.service import Service, request_head

MAX_ANSWERS = 512

Work = Callable[[Request], Awaitable[Response]]


class Answers:
    """The answers of the present version and second. Equal requests share one computation."""

    def __init__(self, service: Service) -> None:
        self._clock, self._database = service.clock, service.database
        self._heads = Batcher[None, Head](lambda asked: [self._database.head()] * len(asked))
        self._moment = (0, 0)
        self._kept: dict[tuple[str, bytes], asyncio.Future[Response]] = {}

    async def to(self, request: Request, work: Work) -> Response:
        head, version = None, self._database.version_seen
        if self._database.is_sqlite:
            head = self._database.head()
        elif version <= self._moment[0]:  # or else nothing kept will do, and the work asks itself
            head = await self._heads.promptly(None)
        moment = head.version if head else version, self._clock() // SECOND_US
        if moment != self._moment or len(self._kept) >= MAX_ANSWERS:
            self._moment, self._kept = moment, {}
        kept, key = self._kept, (request.scope["path"], request.scope["query_string"])
        if (answer := kept.get(key)) is None:
            answer = kept[key] = asyncio.create_task(_as_of(head, work, request))
        try:
            response = answer.result() if answer.done() else await asyncio.shield(answer)
        except Exception:
            kept.pop(key, None)
            raise
        return Response(response.body, response.status_code, media_type=response.media_type)


async def _as_of(head: Head | None, work: Work, request: Request) -> Response:
    request_head.set(head)  # in a task of its own, so for this request alone
    return await work(request)


class CachedRoute(APIRoute):
    """For GET routes whose answer follows from the URL, the database and the clock alone."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        work = super().get_route_handler()

        async def handle(request: Request) -> Response:
            answers: Answers = request.app.state.answers
            return await answers.to(request, work)

        return handle
