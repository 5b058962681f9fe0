import pytest
from typer.testing import CliRunner

from app.cli import commands
from app.errors import InvalidInput, NotFound, Unavailable
from app.feeds import fetching
from app.formats.reader import read_events
from app.regions import activation
from app.seismology.times import DAY_US, HOUR_US, to_iso
from app.service import system_clock
from tests import service as real
from tests.feeds.stand_ins import PROVIDERS, Geonet, Ingv, Reply, quake, serving
from tests.models.test_intake import CONVERSION
from tests.processes import wait_until
from tests.service import NOW_US, environment, sqlite_only, variant

START_US = NOW_US - 90 * DAY_US
PERIOD = "--start", to_iso(START_US), "--end", to_iso(NOW_US)


def run(*words, env=None):
    return CliRunner().invoke(commands, list(map(str, words)), env=env, catch_exceptions=False)


def fetch(server, out, *words):
    return run("fetch", server.url, "--area", "36,47,6,19", *PERIOD, "--out", out, *words)


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(fetching, "sleep", taken.append)
    return taken


@pytest.mark.parametrize("name", PROVIDERS)
def test_fetch_writes_each_event_of_the_period_once_and_in_order(name, tmp_path):
    events = [quake(n, START_US + n * DAY_US) for n in range(-1, 92)]
    with serving(PROVIDERS[name]([*events, quake("small", START_US, 1.9)])) as server:
        result = fetch(server, tmp_path / "a.csv.gz", "--agency", name, "--min-magnitude", 2)
    assert "Wrote 90 events" in result.stdout
    written = list(read_events(tmp_path / "a.csv.gz"))
    assert [event[:6] for event in written] == [event[:6] for event in events[1:91]]
    assert {event.source for event in written} == {name}


def test_fetch_crosses_the_date_line(tmp_path):
    events = [quake(x, START_US + DAY_US, 3.0, -37.0, x) for x in (179.9, -179.9, 0)]
    with serving(Geonet(events)) as server:
        run("fetch", server.url, "--area", "-48,-34,165,-178", *PERIOD, "--out", tmp_path / "a")
    assert {event.longitude for event in read_events(tmp_path / "a")} == {179.9, -179.9}


def test_fetch_waits_as_asked_and_goes_on_where_it_stopped(tmp_path, pauses):
    with serving(Ingv(quake(n, START_US + n * DAY_US) for n in range(90))) as server:
        busy = Reply(429, "", {"X-RateLimit-Reset": 42})
        server.fault = lambda reply: busy if len(server.queries) == 2 else reply
        assert "Wrote 90 events" in fetch(server, tmp_path / "a.csv").stdout
    assert pauses == [42]
    assert server.queries[2]["starttime"] == server.queries[1]["starttime"]


@pytest.mark.parametrize(
    ("reply", "error", "tries"),
    [(Reply(500), Unavailable, 3), (Reply(404), Unavailable, 0), (Reply(204), NotFound, 0)],
)
def test_a_fetch_that_fails_leaves_the_old_file(reply, error, tries, tmp_path, pauses):
    (out := tmp_path / "a.csv").write_text("mine")
    with serving(Ingv()) as server:
        server.fault = lambda _: reply
        with pytest.raises(error):
            fetch(server, out)
    assert (list(tmp_path.iterdir()), out.read_text(), len(pauses)) == ([out], "mine", tries)


def test_fetch_outwaits_an_hour_of_refusals_that_name_no_pause(tmp_path, pauses):
    with serving(Ingv([quake("a", START_US)])) as server:
        server.fault = lambda reply: Reply(429) if sum(pauses) < 3600 else reply
        assert "Wrote 1 events" in fetch(server, tmp_path / "a.csv").stdout


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_a_fetch_that_was_given_up_goes_on_where_it_stopped(name, tmp_path, pauses):
    with serving(Ingv(quake(n, START_US + n * DAY_US) for n in range(90))) as server:
        server.fault = lambda reply: Reply(429) if len(server.queries) > 3 else reply
        with pytest.raises(Unavailable, match="31 events are kept"):
            fetch(server, tmp_path / name)
        stopped = server.queries[-1]["starttime"]
        server.fault, server.queries = None, []
        assert "Wrote 90 events" in fetch(server, tmp_path / name).stdout
    assert server.queries[0]["starttime"] == stopped
    assert [event.id for event in read_events(tmp_path / name)] == [*map(str, range(90))]
    assert list(tmp_path.iterdir()) == [tmp_path / name]


def test_fetch_names_a_wrong_option_before_it_asks(tmp_path):
    with serving(Ingv()) as server:
        with pytest.raises(InvalidInput, match="cannot be written"):
            fetch(server, tmp_path / "missing" / "a.csv")
        with pytest.raises(InvalidInput, match="before --end"):
            fetch(server, tmp_path / "a.csv", "--end", "2001-01-01")
        with pytest.raises(InvalidInput, match="either --area"):
            fetch(server, tmp_path / "a.csv", "--region", "italy")
    assert server.queries == []


@sqlite_only
def test_feeds_are_added_listed_and_removed(service, bundle, client):
    env = environment(service.settings)
    activation.activate(service, "italy", bundle)
    with pytest.raises(NotFound, match="no region 'spain'"):
        run("feed", "add", "ingv", "--region", "spain", env=env)
    for name in "ingv", "emsc", "ingv":
        run("feed", "add", name, "--region", "italy", env=env)
    assert run("feed", "list", env=env).stdout.count("filling") == 2
    run("feed", "remove", "INGV", env=env)
    [left] = client.get("/v1/feeds").json()["feeds"]
    assert (left["name"], left["region"]) == ("emsc", "italy")
    assert [client.delete(f"/v1/feeds/{left['id']}").status_code for _ in "12"] == [204, 404]
    assert "no feed yet" in run("feed", "list", env=env).stdout


@pytest.mark.slow
def test_serve_follows_a_feed_converts_it_and_shows_its_failure(settings, service, bundle):
    activation.activate(service, "italy", variant(bundle, conversion=CONVERSION))
    now_us = system_clock()
    with serving(Ingv(quake(n, now_us - n * HOUR_US) for n in range(1, 2000))) as server:
        run("feed", "add", server.url, "--every", 1, env=environment(settings))
        with real.serving(settings) as client:

            def data():
                return client.get("/v1/forecast").json()["data"]

            def is_up():
                lines = client.get("/metrics").text.splitlines()
                return next(x for x in lines if x.startswith("quakecast_feed_up")).endswith("1.0")

            wait_until(lambda: data()["status"] == "current")
            assert "extrapolated" in data()["notes"][0]
            assert is_up()
            server.fault = lambda _: Reply(503)
            wait_until(lambda: data()["status"] == "stale")
            assert client.get("/v1/regions/italy").json()["feeds"][0]["status"] == "failing"
            assert not is_up()
        server.fault = None
        server.events["new"] = quake("new", system_clock(), 4.0)
        with real.serving(settings) as client:
            wait_until(lambda: client.get("/v1/regions/italy").json()["events"] == 2000)
