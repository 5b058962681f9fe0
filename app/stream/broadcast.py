"""One reader of the database for all the open streams of a process."""

import asyncio
from itertools import count

from sse_starlette import ServerSentEvent

from app.http.labelling import labelled
from app.service import Service
from app.stream import changes

POLL_S = 0.2
QUIET_POLLS = 10  # after which streams are woken with no news, to check their keys
VERSIONS_AT_ONCE = 4  # bounds the work for streams that resume from many places


def message(
    label: str | None, sequence: int, kind: str, json: str, retry: int | None = None
) -> bytes:
    data = labelled(json.encode(), label).decode() if label else json
    return ServerSentEvent(data, event=kind, id=str(sequence), retry=retry, sep="\n").encode()


class News:
    """Changes as they are sent. Each region's are put together once, whoever listens."""

    def __init__(self, found: changes.Changes, label: str | None) -> None:
        self.version, self.more = found.version, found.more
        self._messages = [
            (change.regions, message(label, change.sequence, change.kind, change.json))
            for change in found.found
        ]
        self._joined: dict[str | None, bytes] = {}

    def of(self, region: str | None) -> bytes:
        if region not in self._joined:
            self._joined[region] = b"".join(
                text
                for regions, text in self._messages
                if not region or regions is None or region in regions
            )
        return self._joined[region]


class Broadcast:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._head = -1
        self._waiting: dict[int, asyncio.Future[News]] = {}
        self._runner: asyncio.Task[None] | None = None

    async def after(self, version: int) -> News:
        """What follows a version, as soon as anything does, or nothing after a while."""
        if version not in self._waiting:
            self._waiting[version] = asyncio.get_running_loop().create_future()
        if self._runner is None or self._runner.done():
            self._runner = asyncio.create_task(self._poll())
        return await asyncio.shield(self._waiting[version])

    async def _poll(self) -> None:
        for poll in count(1):
            if not self._waiting:
                return
            level_first = sorted(self._waiting, key=lambda version: version != self._head)
            is_behind = len(level_first) > VERSIONS_AT_ONCE
            try:
                found = await asyncio.to_thread(self._read, level_first[:VERSIONS_AT_ONCE])
            except Exception as error:  # noqa: BLE001 - raised again in each stream
                while self._waiting:
                    self._waiting.popitem()[1].set_exception(error)
                return
            for version, news in found.items():
                is_behind |= news.more
                if news.version != version or poll % QUIET_POLLS == 0:
                    self._waiting.pop(version).set_result(news)
            await asyncio.sleep(POLL_S / 10 if is_behind else POLL_S)

    def _read(self, versions: list[int]) -> dict[int, News]:
        """All up to one head, so that streams which were apart become level."""
        service = self._service
        head = self._head = service.database.version()
        return {v: News(changes.after(service, v, head), service.label) for v in versions}
