"""Concurrent requests share one trip to the database."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from app.database.engines import PATIENCE_S
from app.errors import Unavailable

Question = TypeVar("Question")
Answer = TypeVar("Answer")


class Batcher(Generic[Question, Answer]):
    """Runs `work` in a thread, on all the questions that came while it was last busy.

    A caller's work always starts after its call, so an answer is never older than its question.
    """

    def __init__(self, work: Callable[[list[Question]], Sequence[Answer]]) -> None:
        self._work = work
        self._thread = ThreadPoolExecutor(1)
        self._waiting: dict[asyncio.Future[Answer], Question] = {}
        self._runner: asyncio.Task[None] | None = None

    def __call__(self, question: Question) -> asyncio.Future[Answer]:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._waiting[answer] = question
        if self._runner is None or self._runner.done():
            self._runner = asyncio.create_task(self._drain())
        return answer

    async def promptly(self, question: Question) -> Answer:
        """For quick questions: a database that hangs is reported, not waited for."""
        try:
            async with asyncio.timeout(2 * PATIENCE_S):
                return await self(question)
        except TimeoutError:
            raise Unavailable("the database does not answer") from None

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            batch, self._waiting = self._waiting, {}
            try:
                answers = await loop.run_in_executor(self._thread, self._work, [*batch.values()])
            except Exception as error:  # noqa: BLE001 - raised again in each caller
                for future in batch:
                    if not future.done():
                        future.set_exception(error)
            else:
                for future, answer in zip(batch, answers, strict=True):
                    if not future.done():
                        future.set_result(answer)
