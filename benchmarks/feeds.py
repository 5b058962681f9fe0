"""Downloading and storing events from a loopback stand-in for INGV's service."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from app.feeds import following, polling
from app.feeds.fdsn import Client, Search
from app.feeds.providers import provider
from app.models.bundle import read_bundle, shipped_bundle
from app.regions import activation, overview
from app.seismology.times import DAY_US, to_iso
from app.service import open_service, system_clock
from app.settings import Settings
from benchmarks.harness import Row, Skipped, timed
from tests.feeds.stand_ins import Ingv, Reply, quake, serving

NOW_US = system_clock()


def rows() -> Iterator[Row]:
    for count in 10_000, 100_000:
        yield Row(f"Fill a feed's year of {count:,} events", count / _fill_s(count), "events/s")
    yield _download(3000)


def _events(count: int, days: int) -> Ingv:
    return Ingv(quake(n, NOW_US - (n + 1) * days * DAY_US // count) for n in range(count))


def _fill_s(count: int) -> float:
    with (
        TemporaryDirectory() as folder,
        serving(_events(count, 360)) as server,
        open_service(Settings(data_dir=Path(folder), database_url=None)) as service,
    ):
        activation.activate(service, "italy", read_bundle(shipped_bundle("italy")))
        following.add(service, provider(server.url, "ingv"), "italy")
        seconds, _ = timed(lambda: polling.Poller().poll_due(service), repeats=1)
        assert overview.describe(service, "italy").events == count
    return seconds


def _is_probe(query: dict[str, str]) -> bool:
    """Our client also asks whether a full answer has left events out, and is timed with that."""
    if "endtime" not in query:
        return False
    start, end = (datetime.fromisoformat(query[key]) for key in ("starttime", "endtime"))
    return (end - start).days < 29


def _download(count: int) -> Row:
    """ObsPy's client reads QuakeML, so both are sent the same QuakeML."""
    try:
        from obspy.clients.fdsn import Client as Peer
    except ImportError:
        raise Skipped("ObsPy is not installed") from None
    start_us, search = NOW_US - 30 * DAY_US, Search(6, 36, 19, 48, None)
    with serving(_events(count, 29)) as server:
        whole, answer = Reply(200, server.xml(server.events.values())), server.answer
        server.answer = lambda query: answer(query) if _is_probe(query) else whole
        client, peer = Client(provider(server.url)), Peer(server.url, _discover_services=False)
        ours_s, pages = timed(lambda: list(client.pages(search, start_us, NOW_US)))
        theirs_s, catalog = timed(lambda: peer.get_events(starttime=to_iso(start_us)), repeats=1)
    assert sum(len(page.events) for page in pages) == len(catalog) == count
    return Row("Download QuakeML", count / ours_s, "events/s", "ObsPy", count / theirs_s, target=2)
