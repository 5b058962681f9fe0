import time
from collections import namedtuple
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime, timedelta

import pytest

from app.errors import Conflict, InvalidInput, NotFound
from app.events import imports, ingestion
from app.events import store as event_store
from app.feeds import fdsn, following, polling
from app.feeds.providers import provider
from app.formats.event import Withdrawal
from app.formats.reader import read_events
from app.regions import activation, overview
from app.seismology.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, to_iso
from app.service import Service, open_service
from app.settings import Settings
from tests.feeds.stand_ins import PROVIDERS, Emsc, Ingv, Reply, Usgs, quake, serving
from tests.service import NOW_US, sqlite_only, store, variant

A, B = quake("A", NOW_US - 2 * HOUR_US), quake("B", NOW_US - HOUR_US, 4.5)


@dataclass
class Observatory:
    """A service with the shipped Italian bundle, a clock of its own and no background work."""

    settings: Settings
    stack: ExitStack
    now_us: int = NOW_US
    service: Service = None

    def start(self, **options):
        opened = open_service(self.settings, lambda: self.now_us, **options)
        self.service = self.stack.enter_context(opened)
        self.poller = polling.Poller()

    def follow(self, server, agency=None, region="italy", days=60):
        if not hasattr(server, "url"):
            self.stack.enter_context(serving(server))
        source = provider(server.url, agency)
        following.add(self.service, source, region, since_us=self.now_us - days * DAY_US)
        return server

    def poll(self, after_us=MINUTE_US + SECOND_US):
        self.now_us += after_us
        self.poller.poll_due(self.service)

    def revisions(self):
        with self.service.database.read() as connection:
            return event_store.after(connection, 0, 100_000)

    def magnitudes(self):
        with self.service.database.read() as connection:
            listed = event_store.page(connection, event_store.Selection(), None, 100_000)
        return {revision.event.id: revision.event.magnitude for revision in listed}

    def region(self):
        return overview.describe(self.service, "italy")

    def health(self):
        return self.region().feeds[0]


@pytest.fixture
def site(settings, bundle):
    with ExitStack() as stack:
        made = Observatory(settings, stack)
        made.start()
        activation.activate(made.service, "italy", bundle)
        yield made


def hourly(days):
    return [quake(n, NOW_US - n * HOUR_US - MINUTE_US) for n in range(24 * days)]


@pytest.mark.parametrize("preset", [True, False])
@pytest.mark.parametrize("name", PROVIDERS)
@sqlite_only
def test_a_feed_fills_history_then_takes_news_revisions_and_deletions(site, name, preset):
    old = quake("old", NOW_US - 50 * DAY_US)
    server = site.follow(PROVIDERS[name]([old, A, B]), name if preset else None)
    site.poll()
    assert site.magnitudes() == {"old": 2.5, "A": 2.5, "B": 4.5}
    del server.events["B"]
    server.events["A"] = A._replace(magnitude=2.8, updated_us=site.now_us)
    server.events["C"] = quake("C", site.now_us)
    site.poll()
    assert site.magnitudes() == {"old": 2.5, "A": 2.8, "C": 2.5}
    assert site.region().events == 3


def test_a_complete_answer_withdraws_and_a_failure_does_not(site):
    server = site.follow(Usgs([A, B]), "usgs")
    site.poll()
    del server.events["B"]
    site.poll()
    server.fault = lambda _: Reply(503)
    site.poll()
    assert site.magnitudes() == {"A": 2.5}
    server.fault, server.events["B"] = None, B
    site.poll()
    assert site.magnitudes() == {"A": 2.5, "B": 4.5}


def test_the_same_event_polled_three_times_across_a_restart_is_stored_once(site):
    server = site.follow(Ingv([B]))
    site.poll()
    site.poll()
    site.start()
    server.queries.clear()
    site.poll()
    assert len(site.revisions()) == 1
    assert len(server.queries) == 1


@sqlite_only
def test_a_fill_that_is_interrupted_resumes_where_it_stopped(site):
    server = site.follow(Ingv(hourly(60)), "ingv")
    server.fault = lambda reply: Reply(500) if len(site.magnitudes()) > 24 * 4 else reply
    site.poll()
    assert 0 < len(site.magnitudes()) < 24 * 60
    failed = server.queries[-1]
    site.start()
    server.fault, server.queries = None, []
    site.poll()
    assert min(query["starttime"] for query in server.queries)[:13] == failed["starttime"][:13]
    assert len(site.revisions()) == len(site.magnitudes()) == 24 * 60


@sqlite_only
def test_an_outage_longer_than_the_recent_window_leaves_no_gap(site):
    server = site.follow(Ingv([A]))
    site.poll()
    server.events["late"] = quake("late", site.now_us + DAY_US)
    site.poll(40 * DAY_US)
    assert "late" in site.magnitudes()


@sqlite_only
def test_a_body_cut_short_fails_visibly_and_the_cursor_stays(site):
    server = site.follow(Ingv([A, B]))
    site.poll()
    before = site.health().read_until
    server.fault = lambda r: Reply(200, r.body[:-80], {"Content-Length": len(r.body)})
    site.poll()
    assert (site.health().status, site.health().read_until) == ("failing", before)
    assert site.magnitudes() == {"A": 2.5, "B": 4.5}


@sqlite_only
def test_an_unreadable_row_is_shown_and_neither_blocks_the_feed_nor_withdraws(site):
    server = site.follow(Ingv([A, B]))
    site.poll()
    server.events["C"] = quake("C", site.now_us)
    server.fault = lambda reply: Reply(200, reply.body.replace("|4.5|", "|4..5|"))
    site.poll()
    assert site.magnitudes() == {"A": 2.5, "B": 4.5, "C": 2.5}
    assert "4..5" in site.health().problem


@sqlite_only
def test_an_empty_answer_for_days_that_had_many_events_is_not_believed(site):
    server = site.follow(Ingv(hourly(1)))
    site.poll()
    server.events.clear()
    site.poll()
    assert len(site.magnitudes()) == 24
    assert site.region().data.status == "stale"


@sqlite_only
def test_a_deletion_record_with_no_time_or_magnitude_is_applied(site):
    server = site.follow(Usgs([B._replace(time_us=NOW_US - 9 * DAY_US)]), "usgs")
    site.poll()
    assert site.magnitudes() == {"B": 4.5}
    record = '{"type":"Feature","id":"B","geometry":null,"properties":{"status":"deleted"}}'
    server.fault = lambda _: Reply(200, f'{{"type":"FeatureCollection","features":[{record}]}}')
    site.poll()
    assert site.magnitudes() == {}


def test_an_event_that_another_network_takes_over_stays_one_event(site):
    server = site.follow(Usgs([quake("us01", NOW_US, 4.1)]), "usgs")
    site.poll()
    server.events = {"ci02": quake("ci02", NOW_US + SECOND_US, 4.3, aliases=("us01",))}
    site.poll()
    site.poll()
    assert list(site.magnitudes().values()) == [4.3]
    server.events.clear()
    site.poll()
    assert site.magnitudes() == {}


@sqlite_only
def test_older_revisions_and_deletions_arrive_within_half_a_day(site):
    month, spring = quake("month", NOW_US - 20 * DAY_US), quake("spring", NOW_US - 200 * DAY_US)
    server = site.follow(Ingv([month, spring]), days=365)
    site.poll()
    server.events = {"month": month._replace(magnitude=3.3)}
    site.poll(HOUR_US)
    assert site.magnitudes()["month"] == 3.3
    for _ in range(10):
        site.poll(HOUR_US)
    assert site.magnitudes() == {"month": 3.3}


@sqlite_only
def test_a_feed_leaves_alone_what_an_operator_sent_corrected_or_withdrew(site):
    server = site.follow(Ingv([A, B]), "ingv")
    site.poll()
    store(site.service, [quake("mine", NOW_US, source="ingv"), A._replace(magnitude=2.2)])
    with site.service.database.write() as write:
        ingestion.withdraw(write, [Withdrawal("B", None, ())])
    site.poll()
    site.follow(server, "ingv", days=90)
    site.poll()
    assert site.magnitudes() == {"mine": 2.5, "A": 2.2}


def test_two_agencies_count_once_and_the_second_steps_in_when_the_first_withdraws(site):
    national = site.follow(Ingv([B]), "ingv")
    site.follow(Emsc([quake("relayed", B.time_us + SECOND_US, 4.7, 42.83)]), "emsc")
    site.poll()
    assert (site.magnitudes(), site.region().events) == ({"B": 4.5}, 1)
    national.events.clear()
    site.poll()
    assert (site.magnitudes(), site.region().events) == ({"relayed": 4.7}, 1)


@sqlite_only
def test_two_agencies_may_use_one_id_for_different_earthquakes(site):
    site.follow(Ingv([A]), "north")
    south = site.follow(Ingv([B._replace(id="A")]), "south")
    site.poll()
    site.poll()
    assert site.magnitudes() == {"A": 2.5, "south:A": 4.5}
    south.events.clear()
    site.poll()
    assert site.magnitudes() == {"A": 2.5}


@sqlite_only
def test_an_event_stays_while_another_regions_feed_lists_it(site, bundle):
    activation.activate(site.service, "twin", bundle)
    server = site.follow(Ingv([A]), "ingv")
    site.follow(Ingv([A]), "ingv", "twin")
    site.poll()
    server.events.clear()
    site.poll()
    assert site.magnitudes() == {"A": 2.5}


@sqlite_only
def test_a_bundle_with_another_threshold_withdraws_nothing_and_fills_again(site, bundle):
    site.follow(Ingv([A, B, quake("tiny", NOW_US - 40 * DAY_US, 0.2)]))
    site.poll()
    for mc in (4.0, 0.5):
        activation.activate(site.service, "italy", variant(bundle, mc=mc))
        site.poll()
        assert {"A", "B"} <= site.magnitudes().keys()
    assert "tiny" in site.magnitudes()


@sqlite_only
def test_failures_are_retried_ever_later_and_never_before_the_provider_asked(site):
    server = site.follow(Ingv([A]), "ingv")
    server.fault = lambda _: Reply(500)
    pauses = []
    for _ in range(8):
        site.poll(int(pauses[-1] * SECOND_US) if pauses else SECOND_US)
        pauses.append(site.health().next_poll.timestamp() - site.now_us / SECOND_US)
    assert pauses == [15, 30, 60, 120, 240, 480, 600, 600]
    server.fault = lambda _: Reply(429, "", {"X-RateLimit-Reset": 3000})
    site.poll(HOUR_US)
    server.fault, server.queries = None, []
    site.start()
    site.poll(2999 * SECOND_US)
    assert server.queries == []
    site.poll(SECOND_US)
    assert site.health().status == "ok"


@sqlite_only
def test_the_status_tells_a_quiet_hour_from_a_filling_failing_or_silent_feed(site, bundle):
    def statuses():
        return site.health().status, site.region().data.status == "stale"

    server = site.follow(Ingv(hourly(5)))
    assert statuses() == ("filling", True)
    site.poll()
    site.poll(HOUR_US)
    assert statuses() == ("ok", False)
    server.fault = lambda _: Reply(503, "Maintenance")
    site.poll()
    assert statuses() == ("failing", True)
    assert "HTTP 503 Maintenance" in site.region().data.reason
    server.fault = None
    site.poll()
    assert statuses() == ("ok", False)
    site.now_us += 7 * MINUTE_US  # nothing polls
    assert statuses() == ("silent", True)
    site.poll(5 * HOUR_US)
    assert statuses() == ("ok", False)
    site.poll(30 * DAY_US)  # it answers, with nothing for a month
    assert statuses() == ("silent", True)


@sqlite_only
def test_a_failing_feed_does_not_mark_the_time_that_it_has_covered(site):
    server = site.follow(Ingv([A]))
    site.poll()
    server.fault = lambda _: Reply(503)
    site.poll()
    assert following.gaps(following.followed(site.service, "italy"), NOW_US, site.now_us) == []


@sqlite_only
def test_a_feed_that_is_removed_during_a_poll_stores_nothing_more(site):
    server = site.follow(Ingv([A]), "ingv")
    server.fault = lambda reply: remove(site) and reply
    site.poll()
    assert site.magnitudes() == {}
    with pytest.raises(NotFound, match="no feed 'ingv'"):
        remove(site)


def test_removing_a_region_ends_its_feeds_and_keeps_the_events(site):
    site.follow(Ingv([A]))
    site.poll()
    activation.remove(site.service, "italy")
    assert following.health(site.service) == []
    assert site.magnitudes() == {"A": 2.5}


@sqlite_only
def test_a_database_of_simulated_events_takes_no_feed(site):
    site.start(label="simulated")
    with pytest.raises(Conflict, match="simulated"):
        site.follow(Ingv())


@sqlite_only
def test_the_setting_adds_its_feed_once_its_region_exists(site, bundle):
    server = site.stack.enter_context(serving(Ingv([A])))
    site.settings.feed = f"later={server.url}"
    for job in polling.jobs(site.service):
        job.run(site.service)
    assert following.health(site.service) == []
    activation.activate(site.service, "later", bundle)
    for job in polling.jobs(site.service) * 2:
        site.now_us += SECOND_US
        job.run(site.service)
    assert [feed.region for feed in following.health(site.service)] == ["later"]
    assert site.magnitudes() == {"A": 2.5}
    site.settings.feed = "ingb"
    with pytest.raises(InvalidInput, match="QUAKECAST_FEED"):
        polling.jobs(site.service)


def slow_for_more_than(server, days, reply):
    """Make the server give up on a longer period."""

    def fault(proper):
        start, end = (
            datetime.fromisoformat(server.queries[-1][k]) for k in ("starttime", "endtime")
        )
        return reply() if end - start > timedelta(days) else proper

    server.fault = fault


@pytest.mark.parametrize(
    "reply",
    [lambda: Reply(503), lambda: Reply(504), lambda: time.sleep(1.5) or Reply(500)],
    ids=["503", "504", "timeout"],
)
@sqlite_only
def test_a_service_that_gives_up_on_long_periods_is_asked_for_shorter_ones(
    site, reply, monkeypatch
):
    monkeypatch.setattr(fdsn, "TIMEOUT_S", 1)
    server = site.follow(Ingv(hourly(20)[::12]), "ingv", days=20)
    slow_for_more_than(server, 6, reply)
    site.poll()
    assert (len(site.magnitudes()), site.health().status) == (40, "ok")


@sqlite_only
def test_a_shorter_period_is_remembered_over_a_pause_and_current_events_come_first(site):
    server = site.follow(Ingv(hourly(10)[::12]), "ingv", days=10)
    slow_for_more_than(server, 2, lambda: Reply(503, "", {"Retry-After": 30}))
    site.poll()
    site.poll()
    assert server.queries[1]["endtime"] > to_iso(site.now_us)[:19]
    for _ in range(4):
        site.poll()
    assert len(site.magnitudes()) == 20


@sqlite_only
def test_history_that_keeps_failing_holds_up_no_current_event(site):
    server = site.follow(Ingv(), "ingv")
    slow_for_more_than(server, 4, lambda: Reply(500))
    for number in range(8):
        server.events[number] = quake(number, site.now_us)
        site.poll()
    assert (len(site.magnitudes()), site.health().status) == (8, "failing")


@sqlite_only
def test_current_events_keep_coming_while_a_long_history_is_read(site):
    def slowly(reply):
        site.now_us += 25 * SECOND_US
        server.events["new"] = quake("new", NOW_US + 70 * SECOND_US)
        return reply

    server = site.follow(Ingv([quake("old", NOW_US - 9 * DAY_US)]), "ingv", days=365)
    server.fault = slowly
    site.poll()
    assert [revision.event.id for revision in site.revisions()] == ["new", "old"]
    assert site.health().status == "ok"


@pytest.mark.parametrize("first", ["ci1", "us2"])
def test_an_event_that_the_provider_splits_becomes_two(site, first):
    def stamped(name, magnitude, **others):
        return quake(name, NOW_US - HOUR_US, magnitude, updated_us=site.now_us, **others)

    server = site.follow(Usgs([stamped(first, 5.4)]), "usgs")
    site.poll()
    server.events = {"ci1": stamped("ci1", 5.5, aliases=("us2",))}
    site.poll()
    server.events = {"ci1": stamped("ci1", 5.5), "us2": stamped("us2", 2.6)}
    for _ in "ab":
        site.poll()
        assert site.magnitudes() == {"ci1": 5.5, "us2": 2.6}
    server.events["us2"] = stamped("us2", 2.8)
    site.poll()
    assert site.magnitudes() == {"ci1": 5.5, "us2": 2.8}


@sqlite_only
def test_two_listed_events_that_an_operator_has_joined_stay_one(site):
    site.follow(Ingv([A, B]), "ingv")
    site.poll()
    store(site.service, [A._replace(aliases=("B",), source="ingv")])
    site.poll()
    assert site.magnitudes() == {"A": 2.5}


@sqlite_only
def test_a_feed_brings_back_its_events_when_the_import_that_had_them_first_is_undone(site):
    row = b"id,time,lat,lon,depth,mag,magtype,type,place,source\n"
    row += f"A,{to_iso(A.time_us)},42.8,13.1,9,2.5,ML,earthquake,Somewhere,ingv".encode()
    imports.import_events(site.service, read_events(row))
    site.follow(Ingv([A]), "ingv")
    site.poll()
    assert imports.undo(site.service, None).withdrawn == 1
    site.poll()
    assert site.magnitudes() == {"A": 2.5}


def test_a_digest_is_the_one_that_version_0_1_stored_whatever_fields_are_added():
    event = quake("a", 1, 2.5, place="Forlì", source="ingv", updated_us=2, aliases=("b",))
    longer = namedtuple("Event", [*event._fields, "added"])(*event, 7)
    assert polling._digest(event) == polling._digest(longer) == "3d5b148efa9ad979"


def remove(site):
    return following.remove(site.service, "ingv")
