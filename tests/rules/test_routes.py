import pytest

from app.models.bundle import read_bundle, write_bundle
from app.models.rules import Condition, Rule
from app.regions import activation
from app.rules import history
from app.seismology.times import DAY_US, HOUR_US, to_iso
from tests.service import NOW_US, report, simulated_events, sqlite_only, store, variant


def rule(id, magnitude_class, magnitude_from, qualifies, **condition):
    return Rule(
        id=id,
        kind=id.partition("-")[0],
        text=f"the text of {id}",
        conditions=(Condition(**condition),),
        magnitude_class=magnitude_class,
        magnitude_from=magnitude_from,
        magnitude_below=None,
        hits=6,
        misses=24,
        confidence=0.2,
        base_rate=0.01,
        lift=20,
        support=0.1,
        episodes=12,
        confidence_interval=(0.07, 0.45),
        qualifies=qualifies,
    )


RULES = (
    rule("next_hour-1", "medium", 3.5, True, indicator="largest_1h", low=6.8),
    rule("next_hour-2", "large", 4.5, False, indicator="largest_1h", low=6.8),
    rule("next_event-1", "large", 2.9, False, indicator="mainshock_magnitude", low=6.8),
    rule("descriptive-1", "large", 2.9, False, indicator="mainshock_b_change", high=-0.04),
)


@pytest.fixture(scope="module")
def ruled(bundle):
    """The shipped bundle with RULES, which no simulated event is large enough to fire."""
    return read_bundle(write_bundle(bundle.manifest, bundle.processes, RULES, bundle.tree))


@pytest.fixture(autouse=True)
def region(service, ruled):
    activation.activate(service, "italy", ruled)
    store(service, simulated_events(ruled, days=30))


def ids(response):
    return [rule["id"] for rule in response.raise_for_status().json()["rules"]]


def post(client, *events):
    client.post("/v1/events", json=events).raise_for_status()


def test_a_rule_fires_with_an_event_and_stops_when_it_is_withdrawn(client):
    assert ids(client.get("/v1/rules/fired")) == []
    post(client, report(id="big", magnitude=7.0))
    answer = client.get("/v1/rules/fired").json()
    line = (
        "Largest event of the last hour: M7.0 (the rule needs M6.8 or above). In such cases M3.5 "
        "or above followed in the next hour 6 times of 30 (normally 1%)."
    )
    firing = {"values": {"largest_1h": 7.0}, "line": line, "strongest": True}
    assert answer["rules"] == [RULES[0].model_dump(mode="json") | firing]
    assert answer["rules"] == client.get("/v1/forecast").json()["rules"]
    assert [r["id"] for r in client.get("/v1/rules").json()["rules"] if r["fired"]] == [RULES[0].id]
    assert ids(client.get("/v1/rules/fired", params={"at": report()["time"]})) == []
    client.delete("/v1/events/big").raise_for_status()
    assert ids(client.get("/v1/rules/fired")) == []


@sqlite_only
def test_no_fired_rule_after_a_long_silence_reads_as_stale(client, clock):
    clock.advance(20 * DAY_US)
    assert client.get("/v1/rules/fired").json()["data"]["status"] == "stale"


@sqlite_only
def test_rules_are_filtered_by_kind_and_class(client):
    assert ids(client.get("/v1/rules")) == [rule.id for rule in RULES]
    assert ids(client.get("/v1/rules?kind=next_hour")) == ["next_hour-1", "next_hour-2"]
    assert ids(client.get("/v1/rules?kind=next_hour&class=large")) == ["next_hour-2"]
    assert ids(client.get("/v1/rules?class=small")) == []


@sqlite_only
def test_past_firings_say_what_followed_each(client, clock):
    post(client, report(610, magnitude=7.0), report(590, magnitude=6.7))  # around 02:00
    post(client, report(10, magnitude=6.9), report(-2, magnitude=4.0))  # around 12:00
    clock.advance(HOUR_US // 2)
    answer = client.get("/v1/rules/next_hour-1").json()
    assert [tuple(firing.values()) for firing in answer["firings"]] == [
        ("2025-03-01T12:00:00Z", {"largest_1h": 6.9}, "pending", None, "since_fit"),
        ("2025-03-01T02:00:00Z", {"largest_1h": 7.0}, "hit", 6.7, "since_fit"),
    ]
    assert (answer["since_fit"]["hits"], answer["since_fit"]["misses"]) == (1, 0)

    clock.advance(HOUR_US)
    first = client.get("/v1/rules/next_hour-2?limit=1").json()
    second = client.get(
        "/v1/rules/next_hour-2", params={"limit": 1, "cursor": first["next"]}
    ).json()
    assert [f["outcome"] for f in first["firings"] + second["firings"]] == ["miss", "hit"]
    assert second["next"] is None


@sqlite_only
def test_the_years_without_a_record_do_not_lower_the_normal_rate(client, clock):
    clock.advance(5 * DAY_US)
    before = client.get("/v1/rules/next_hour-1").json()["since_fit"]
    clock.advance(1000 * DAY_US)
    assert client.get("/v1/rules/next_hour-1").json()["since_fit"] == before
    assert before["base_rate"] > 0


@sqlite_only
def test_a_next_event_firing_waits_for_the_next_mainshock(client, clock):
    clock.advance(3 * HOUR_US)
    post(
        client,
        report(-30, magnitude=7.0),
        report(-150, magnitude=3.1, latitude=38.2, longitude=15.6),
    )

    def outcomes(at_us):
        answer = client.get("/v1/rules/next_event-1", params={"at": to_iso(at_us)}).json()
        return [(firing["outcome"], firing["magnitude"]) for firing in answer["firings"]]

    assert outcomes(NOW_US + 2 * HOUR_US) == [("pending", None)]
    assert outcomes(NOW_US + 3 * HOUR_US) == [("hit", 3.1), ("hit", 3.1)]


@sqlite_only
def test_a_large_mainshock_matches_a_descriptive_rule_that_is_no_forecast(client):
    post(client, report(id="net/big", magnitude=7.0))
    answer = client.get("/v1/events/net/big/rules").json()
    assert [(rule["id"], rule["hit"]) for rule in answer["rules"]] == [("descriptive-1", True)]
    assert answer["is_forecast"] is False
    assert "not a forecast" in answer["note"]
    assert client.get("/v1/rules/descriptive-1").json()["firings"][0]["magnitude"] == 7.0


@sqlite_only
@pytest.mark.parametrize(
    ("changes", "cause"),
    [({}, "aftershock"), ({"magnitude": 0.5}, "below Mc"), ({"latitude": 0}, "outside the area")],
)
def test_an_event_that_no_rule_can_describe_is_told_why(client, changes, cause):
    post(client, report(5, magnitude=7.0), report(id="other", **changes))
    answer = client.get("/v1/events/other/rules").json()
    assert answer["rules"] == []
    assert cause in answer["note"]


@sqlite_only
def test_an_events_region_is_the_one_that_contains_it(client, service, ruled):
    activation.activate(service, "elsewhere", variant(ruled, outline=((0, 0), (1, 0), (1, 1))))
    post(client, report(id="big", magnitude=7.0))
    assert client.get("/v1/events/big/rules").json()["region"] == "italy"
    assert ids(client.get("/v1/events/big/rules?region=elsewhere")) == []


@sqlite_only
@pytest.mark.parametrize(
    ("url", "status", "cause"),
    [
        ("/v1/rules?kind=hourly", 422, "next_hour"),
        ("/v1/rules?class=huge", 422, "large"),
        ("/v1/rules/next_hour-99", 404, "next_hour-99"),
        ("/v1/rules/next_hour-1?cursor=x", 422, "cursor"),
        ("/v1/rules/fired?region=mars", 404, "mars"),
        ("/v1/events/nothing/rules", 404, "nothing"),
    ],
)
def test_a_bad_request_names_its_cause(client, url, status, cause):
    response = client.get(url)
    assert response.status_code == status
    assert cause in response.json()["detail"]


@sqlite_only
@pytest.mark.parametrize("id", [rule.id for rule in RULES])
def test_a_rule_has_no_firings_before_the_fitted_span(client, id):
    assert client.get(f"/v1/rules/{id}?at=0001-01-01T00:00Z").json()["firings"] == []


@sqlite_only
def test_a_firing_just_before_a_hole_in_the_record_is_no_miss(client, clock):
    post(client, report(10, magnitude=6.9))
    clock.advance(20 * DAY_US)
    answer = client.get("/v1/rules/next_hour-1").json()
    assert (answer["firings"], answer["since_fit"]["misses"]) == ([], 0)


@sqlite_only
def test_a_request_reads_only_so_far_back_and_the_next_page_goes_on(client, monkeypatch):
    post(client, *(report(days * 1440 + 10, id=f"d{days}", magnitude=7.0) for days in (1, 9, 25)))
    whole = client.get("/v1/rules/next_hour-1").json()
    assert (len(whole["firings"]), whole["next"]) == (3, None)
    monkeypatch.setattr(history, "PIECE_EVENTS", 50)
    monkeypatch.setattr(history, "MAX_PIECES", 1000)
    assert client.get("/v1/rules/next_hour-1?limit=99").json() == whole

    monkeypatch.setattr(history, "MAX_PIECES", 2)
    pages = [client.get("/v1/rules/next_hour-1?limit=98").json()]
    while cursor := pages[-1]["next"]:
        pages.append(client.get("/v1/rules/next_hour-1", params={"cursor": cursor}).json())
    assert len(pages) > 3
    assert [firing for page in pages for firing in page["firings"]] == whole["firings"]
    assert pages[0]["counted_from"] > whole["counted_from"]


@sqlite_only
def test_a_region_with_no_fit_reads_the_pretrained_rules_in_its_own_magnitudes(
    client, service, bundle
):
    activation.add(service, "new", bundle.manifest.area, 2.0)
    post(client, report(70, id="main", magnitude=6.5), report(10, id="after", magnitude=5.5))
    rules = client.get("/v1/rules/fired?region=new").json()["rules"]
    assert [rule["magnitude_from"] for rule in rules if rule["strongest"]] == [5, 4, 3]
    assert all("in other regions" in rule["line"] for rule in rules)
    own = client.get(f"/v1/rules/{rules[0]['id']}?region=new").json()["since_fit"]
    assert own["hits"] == 1
