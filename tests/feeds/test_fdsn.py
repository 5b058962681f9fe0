import time
from email.utils import formatdate

import pytest

from app.errors import InvalidInput
from app.feeds import fdsn
from app.feeds.fdsn import Client, ProviderError, Search
from app.feeds.providers import PRESETS, provider, public_url
from app.formats.event_types import is_earthquake
from app.seismology.times import DAY_US, HOUR_US, SECOND_US
from tests.feeds.stand_ins import PROVIDERS, Geonet, Ingv, Reply, Service, quake, serving

START_US = 1_700_000_000 * SECOND_US
ITALY = Search(6, 36, 19, 48, min_magnitude=2.0)
# Each provider under its preset and as a bare address, and a service with nothing optional.
every_service = pytest.mark.parametrize(
    ("kind", "agency"),
    [*((kind, a) for name, kind in PROVIDERS.items() for a in (name, None)), (Service, None)],
)


def read(service, agency=None, search=ITALY, days=20):
    client = Client(provider(service.url, agency))
    pages = client.pages(search, START_US, START_US + days * DAY_US)
    return {id: event for page in pages for id, event in page.events.items()}


@every_service
def test_every_event_arrives_however_the_service_caps_its_answers(kind, agency):
    events = [quake(n, START_US + n * HOUR_US + 250_000) for n in range(333)]
    with serving(kind(events)) as service:
        service.cap = 100
        assert set(read(service, agency)) == {event.id for event in events}
    assert not any("offset" in query for query in service.queries)


@pytest.mark.parametrize("kept", [slice(64), slice(-25, None)], ids=["newest", "oldest"])
def test_a_silent_cap_of_any_size_loses_nothing(kept):
    class Capped(Ingv):
        def reply(self, found, write, query):
            return super().reply(found[kept], write, query)

    events = [quake(n, START_US + n * HOUR_US + 250_000) for n in range(133)]
    with serving(Capped(events)) as service:
        assert set(read(service, "ingv")) == {event.id for event in events}


@every_service
def test_threshold_depth_and_event_type_survive_each_dialect(kind, agency):
    events = [
        quake("at", START_US + HOUR_US, 2.0),
        quake("below", START_US + 2 * HOUR_US, 1.9),
        quake("blast", START_US + 3 * HOUR_US, event_type="quarry blast"),
    ]
    with serving(kind(events)) as service:
        found = read(service, agency)
    assert {id: is_earthquake(e.event_type) for id, e in found.items()} == {
        "at": True,
        "blast": False,
    }
    assert found["at"][1:6] == events[0][1:6]
    assert found["at"].source == (agency or service.url.removeprefix("http://"))


@every_service
def test_no_match_is_an_empty_answer(kind, agency):
    with serving(kind()) as service:
        assert read(service, agency) == {}


@pytest.mark.parametrize("agency", PROVIDERS)
@pytest.mark.parametrize(
    ("west", "east", "expected"),
    [(179, 181, {"179.9", "-179.9"}), (-180, 180, {"179.9", "-179.9", "0"})],
)
def test_a_box_may_cross_the_date_line_or_circle_the_globe(agency, west, east, expected):
    events = [quake(x, START_US + HOUR_US, 3.0, -37.0, x) for x in (179.9, -179.9, 0)]
    with serving(PROVIDERS[agency](events)) as service:
        assert set(read(service, agency, Search(west, -38, east, -36, 2.0))) == expected


def test_a_preset_whose_server_refuses_our_limit_still_gets_everything():
    with serving(Ingv(quake(n, START_US + n * HOUR_US) for n in range(333))) as service:
        service.takes_limit = False
        assert len(read(service, "ingv")) == 333
    assert sum("limit" in query for query in service.queries) == 1


def test_a_quiet_quarter_century_takes_few_requests():
    with serving(Ingv()) as service:
        read(service, "ingv", days=25 * 365)
    assert len(service.queries) < 12


def test_a_service_that_always_says_too_much_is_given_up_on():
    with serving(Geonet()) as service:
        service.fault = lambda _: Reply(413)
        with pytest.raises(ProviderError, match="even for one second"):
            read(service, "geonet")


@pytest.mark.parametrize(
    ("agency", "fault"),
    [
        ("ingv", lambda r: Reply(200, r.body, {"Content-Length": len(r.body) + 50})),
        ("ingv", lambda r: Reply(200, r.body[:-4], {"Content-Length": None})),
        ("ingv", lambda r: Reply(200, r.body[:-27])),
        ("ingv", lambda r: Reply(200, "", {"Content-Length": None})),
        ("ingv", lambda r: Reply(200, r.body.replace("|42.8|", "|north|"))),
        ("ingv", lambda r: Reply(200, "<html><body>Back soon</body></html>")),
        ("usgs", lambda r: Reply(200, r.body[:-30])),
        (None, lambda r: Reply(r.status, r.body[:-30])),
    ],
)
def test_an_answer_that_is_cut_short_or_no_catalog_fails(agency, fault):
    events = [quake(n, START_US + n * HOUR_US) for n in range(3)]
    with serving(PROVIDERS.get(agency, Service)(events)) as service:
        service.fault = fault
        with pytest.raises(ProviderError):
            read(service, agency)


def test_an_oversized_answer_is_refused(monkeypatch):
    monkeypatch.setattr(fdsn, "MAX_BYTES", 1 << 20)
    with serving(Ingv()) as service:
        service.fault = lambda _: Reply(200, "x" * (1 + (1 << 20)))
        with pytest.raises(ProviderError, match="larger than 1 MiB"):
            read(service, "ingv")


@pytest.mark.parametrize(
    ("status", "header", "value", "wait_s"),
    [
        (503, "Retry-After", lambda: 900, 900),
        (503, "Retry-After", lambda: formatdate(time.time() + 9000, usegmt=True), 9000),
        (429, "X-RateLimit-Reset", lambda: 900, 900),
        (429, "X-RateLimit-Reset", lambda: int(time.time()) + 9000, 9000),
        (500, "X-RateLimit-Reset", lambda: 900, 0),
        (503, "Retry-After", lambda: "soon", 0),
        (503, "Retry-After", lambda: 10**8, 86_400),
    ],
)
def test_the_pause_that_a_provider_asks_for_is_passed_on(status, header, value, wait_s):
    with serving(Ingv()) as service:
        service.fault = lambda _: Reply(status, "Later", {header: value()})
        with pytest.raises(ProviderError, match=f"HTTP {status} Later") as failure:
            read(service)
    assert failure.value.wait_s == pytest.approx(wait_s, rel=0.02)
    assert len(service.queries) == (1 if wait_s or status == 500 else 3)


@pytest.mark.parametrize(
    "tail", ["", "/", "/fdsnws/event/1/", "/fdsnws/event/1/query?starttime=2020-01-01&limit=5"]
)
def test_an_address_may_be_typed_with_or_without_the_standard_path(tail):
    assert provider("https://webservices.ingv.it" + tail) == provider("INGV") == PRESETS["ingv"]


def test_an_address_keeps_its_own_parameters_and_shows_no_secret():
    with serving(Ingv()) as service:
        service.url = service.url.replace("//", "//me:secret@") + "/north?catalog=secret&minmag=5"
        service.fault = lambda _: Reply(403, "Denied: /query?catalog=secret&format=text")
        with pytest.raises(ProviderError, match="Denied") as failure:
            read(service)
    assert service.queries[0]["catalog"] == "secret"
    assert "minmag" not in service.queries[0]
    named = provider(service.url)
    assert named.name.endswith("/north")
    assert "secret" not in named.name + public_url(named.url) + str(failure.value)


@pytest.mark.parametrize("service", ["ingb", "file:///etc/hosts", "http://", "http://a:b/"])
def test_what_is_neither_preset_nor_address_is_refused(service):
    with pytest.raises(InvalidInput, match="address"):
        provider(service)


@pytest.mark.parametrize("status", [200, 403])
def test_a_token_that_the_service_repeats_stays_out_of_the_problem(status):
    with serving(Ingv()) as service:
        service.fault = lambda _: Reply(status, "The key 0123456789abcdef has expired\n")
        client = Client(provider(f"{service.url}?key=0123456789abcdef"))
        with pytest.raises(ProviderError, match=r"The key \*+ has expired"):
            next(client.pages(ITALY, START_US, START_US + DAY_US))
