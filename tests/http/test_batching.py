import asyncio
import threading

from app.http.batching import Batcher


def test_questions_asked_during_a_batch_share_the_next_one():
    batches, started, released = [], threading.Event(), threading.Event()

    def double(numbers):
        batches.append(numbers)
        started.set()
        released.wait()
        return [2 * number for number in numbers]

    async def ask():
        batcher = Batcher(double)
        first = batcher(1)
        await asyncio.to_thread(started.wait)
        second, abandoned, fourth = batcher(2), batcher(3), batcher(4)
        abandoned.cancel()
        released.set()
        return await asyncio.gather(first, second, fourth)

    assert asyncio.run(ask()) == [2, 4, 8]
    assert batches == [[1], [2, 3, 4]]


def test_a_failure_reaches_each_caller_of_its_batch_and_no_later_one():
    async def ask():
        batcher = Batcher(lambda numbers: [1 / number for number in numbers])
        failed = await asyncio.gather(batcher(0), batcher(1), return_exceptions=True)
        return [type(error) for error in failed], await batcher(4)

    assert asyncio.run(ask()) == ([ZeroDivisionError] * 2, 0.25)
