import pytest
from fastapi.testclient import TestClient

from app.forecasts import answers as forecast_answers
from app.formats.event import Event
from app.http import caching
from app.main import create_app
from app.regions import activation
from app.seismology.times import DAY_US, HOUR_US, SECOND_US, to_iso
from app.service import open_service
from tests.forecasts.asking import chances, forecast
from tests.service import NOW_US, report, simulated_events, sqlite_only, store, variant


def test_the_forecast_covers_the_hour_from_the_next_second(italy, client, bundle):
    answer = forecast(client)
    assert (answer["region"], answer["bundle"]) == ("italy", bundle.id)
    assert (answer["start"], answer["end"]) == ("2025-03-01T12:00:01Z", "2025-03-01T13:00:01Z")
    assert list(chances(answer))[:10] == [1.5 + step / 2 for step in range(10)]
    assert list(chances(answer).values()) == sorted(chances(answer).values(), reverse=True)
    size = answer["magnitude"]
    assert 1.5 <= size["p05"] < size["median"] < size["p95"]
    assert answer["models"].keys() == {"lstm", "etas", "tree"}
    assert answer["models"][answer["model"]] == size["median"]
    assert (answer["data"]["status"], answer["data"]["origin"]) == ("current", "live")


def test_a_write_shows_in_the_next_read_of_any_replica(italy, client, settings, clock):
    with open_service(settings, clock) as other, TestClient(create_app(other, jobs=[])) as replica:
        before = forecast(replica)
        client.post("/v1/events", json=report(0, id="big", magnitude=5.5))
        after = forecast(replica)
        assert chances(after)[4] > 3 * chances(before)[4]
        assert after["rules"]
        features = replica.get("/v1/features").json()["features"]
        assert features["largest_1h"] == 5.5
        for rule in after["rules"]:
            assert rule["values"].items() <= features.items()
            assert rule.keys() >= {"text", "hits", "misses", "lift", "confidence"}
        client.delete("/v1/events/big")
        assert forecast(replica) == before


def test_known_at_leaves_out_what_came_later(italy, client, clock, bundle):
    clock.advance(HOUR_US)
    known_at, then = to_iso(clock()), forecast(client)
    clock.advance(HOUR_US)
    client.post("/v1/events", json=report(magnitude=5.5))
    activation.activate(italy, "italy", variant(bundle, credit="later"))
    assert forecast(client, known_at=known_at) == then
    assert chances(forecast(client, at=then["start"]))[4] > chances(then)[4]
    assert "did not exist yet" in client.get("/v1/forecast?known_at=2020-01-01").json()["detail"]


@sqlite_only
def test_a_longer_window_has_higher_chances_by_either_model(italy, client):
    for model in "lstm", "etas":
        answers = [forecast(client, hours=hours, model=model) for hours in (1, 3, 5, 24, 168)]
        of_m4 = [chances(answer)[4] for answer in answers]
        assert of_m4 == sorted(set(of_m4))
        assert answers[-1]["end"] == "2025-03-08T12:00:01Z"
        assert (answers[-1]["model"], answers[-1]["models"]["tree"]) == (model, None)


@sqlite_only
def test_whole_magnitudes_are_given_between_the_half_steps(service, client, bundle):
    activation.activate(service, "italy", variant(bundle, mc=2.3))
    assert list(chances(forecast(client)))[:5] == [2.3, 2.8, 3.0, 3.3, 3.8]


@sqlite_only
def test_neither_silence_nor_a_hole_in_the_record_reads_as_a_quiet_hour(
    service, client, clock, bundle
):
    activation.activate(service, "italy", bundle)
    assert forecast(client)["data"]["status"] == "short_history"
    seen = client.get("/v1/features").json()
    assert seen["features"]["b_value"] is None
    store(service, simulated_events(bundle, days=2))
    assert forecast(client)["data"]["status"] == "short_history"
    store(service, simulated_events(bundle, seed=1))
    assert forecast(client)["data"]["status"] == "current"
    clock.advance(30 * DAY_US)
    assert forecast(client)["data"]["status"] == "stale"
    assert forecast(client)["summary"].startswith("The data are stale")
    store(service, [Event("again", clock(), 42.8, 13.1, None, 2.0)])
    assert forecast(client)["data"]["status"] == "short_history"


@sqlite_only
def test_without_a_bundle_events_are_taken_and_the_forecast_says_what_to_do(client):
    assert client.post("/v1/events", json=report()).status_code == 200
    answer = client.get("/v1/forecast")
    assert answer.status_code == 404
    assert "quakecast activate italy --region italy" in answer.json()["detail"]


@sqlite_only
def test_a_bad_question_is_refused_with_its_cause(italy, client, bundle):
    activation.activate(italy, "alps", bundle)
    for query, status, cause in [
        ("", 422, "region: name one of alps, italy"),
        ("region=mars", 404, "no region 'mars'; the regions are alps, italy"),
        ("region=italy&hours=0", 422, "hours"),
        ("region=italy&model=tree", 422, "model: 'tree' is not one of lstm, etas"),
        ("region=italy&at=2026-01-01", 422, "is in the future"),
    ]:
        answer = client.get(f"/v1/forecast?{query}")
        assert answer.status_code == status
        assert cause in answer.json()["detail"]


@sqlite_only
def test_an_answer_is_worked_out_once_for_a_second_and_few_are_kept(
    italy, client, clock, monkeypatch
):
    asked, work = [], forecast_answers.forecast
    monkeypatch.setattr(
        forecast_answers, "forecast", lambda *given: asked.append(given) or work(*given)
    )
    assert forecast(client) == forecast(client)
    assert len(asked) == 1
    clock.advance(SECOND_US)
    assert forecast(client)["start"] == "2025-03-01T12:00:02Z"

    monkeypatch.setattr(caching, "MAX_ANSWERS", 5)
    for seconds in range(20):
        forecast(client, at=to_iso(NOW_US - seconds * SECOND_US))
    assert len(client.app.state.answers._kept) <= 5


@pytest.mark.parametrize("label", ["simulated", "replay"])
@sqlite_only
def test_a_labelled_database_says_so_in_every_answer(italy, settings, clock, label):
    with open_service(settings, clock, label):
        pass
    with open_service(settings, clock) as later, TestClient(create_app(later, jobs=[])) as client:
        for path in "forecast", "features", "events?limit=1", "regions", "rules/fired", "nothing":
            answer = client.get(f"/v1/{path}")
            assert answer.json()["origin"] == answer.headers["quakecast-origin"] == label
            assert int(answer.headers["content-length"]) == len(answer.content)
        assert label in forecast(client)["summary"]
