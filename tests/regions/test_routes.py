import threading
from concurrent.futures import ThreadPoolExecutor

from fastapi.testclient import TestClient

from app.main import create_app
from app.regions import activation, store
from app.service import open_service
from app.track_record import issuing
from tests.service import HEADERS, report, sqlite_only, variant


def put(client, content, name="italy"):
    return client.put(f"/v1/regions/{name}/bundle", content=content)


def serving_bundle(client):
    return client.get("/v1/forecast").raise_for_status().json()["bundle"]


def test_a_region_shows_its_area_bundle_and_scores(client, bundle):
    answer = put(client, bundle.content).json()
    assert (answer["name"], answer["mc"], answer["bundle"]["id"]) == ("italy", 1.5, bundle.id)
    (ring,) = answer["area"]["coordinates"]
    assert ring[0] == ring[-1]
    assert answer["bundle"]["scores"]["scores"]["models"].keys() >= {"lstm", "etas"}
    assert client.get("/v1/regions").json()["regions"] == [answer]


def test_each_rollback_goes_one_bundle_back(client, bundle):
    second, third = variant(bundle, credit="second"), variant(bundle, credit="third")
    for each in bundle, second, third, third:
        put(client, each.content)
    assert client.get("/v1/regions/italy").json()["bundle"]["previous"] == second.id
    for earlier in second, bundle:
        assert client.post("/v1/regions/italy/rollback").json()["bundle"]["id"] == earlier.id
        assert serving_bundle(client) == earlier.id
    assert client.post("/v1/regions/italy/rollback").status_code == 409


@sqlite_only
def test_a_refused_bundle_leaves_the_old_one_serving(italy, client, bundle):
    for content in b"", b"not a zip", bundle.content[:-100]:
        answer = put(client, content)
        assert answer.status_code == 422
        assert "bundle" in answer.json()["detail"]
    assert "cannot name a region" in put(client, bundle.content, "a b").json()["detail"]
    assert serving_bundle(client) == bundle.id


def test_a_removed_region_is_gone_and_its_events_stay(italy, client, bundle):
    before = client.get("/v1/forecast").json()
    assert client.delete("/v1/regions/italy").status_code == 204
    assert client.get("/v1/forecast").status_code == 404
    assert client.delete("/v1/regions/italy").status_code == 404
    assert client.get("/v1/regions").json()["regions"] == []
    put(client, bundle.content)
    assert client.get("/v1/forecast").json() == before


def test_bundles_change_under_load_with_no_failed_request(italy, client, bundle):
    other, done = variant(bundle, mc=2.0), threading.Event()

    def keep_asking(number):
        seen = set()
        while not done.is_set():
            client.post("/v1/events", json=report(number + len(seen))).raise_for_status()
            answer = client.get("/v1/forecast").raise_for_status().json()
            seen.add((answer["bundle"], answer["probabilities"][0]["magnitude"]))
        return seen

    with ThreadPoolExecutor(4) as pool:
        asking = pool.map(keep_asking, range(4))
        try:
            for _ in range(5):
                put(client, other.content).raise_for_status()
                assert serving_bundle(client) == other.id
                client.post("/v1/regions/italy/rollback").raise_for_status()
                assert serving_bundle(client) == bundle.id
        finally:
            done.set()
        assert {(bundle.id, 1.5), (other.id, 2.0)} >= set().union(*asking) > set()


def test_an_unreadable_bundle_stops_its_own_region_alone(italy, settings, clock, bundle):
    other = variant(bundle, credit="other")
    activation.activate(italy, "broken", other)
    with italy.database.write() as write:
        damage = store.bundles.update().where(store.bundles.c.id == other.id)
        write.connection.execute(damage.values(content=b"damaged"))
    with (
        open_service(settings, clock) as service,
        TestClient(create_app(service, jobs=[]), headers=HEADERS) as client,
    ):
        issuing.issue_due(service)
        assert len(client.get("/v1/forecasts?region=italy").json()["forecasts"]) == 1
        broken, sound = client.get("/v1/regions").json()["regions"]
        assert (sound["problem"], sound["data"]["status"]) == (None, "current")
        assert f"bundle {other.id} cannot be read" in broken["problem"]
        assert 'quakecast_data_current{region="broken"} 0.0' in client.get("/metrics").text
        assert client.get("/v1/scores").status_code == 200
        refused = client.get("/v1/forecast?region=broken")
        assert refused.status_code == 409
        assert "Activate another bundle" in refused.json()["detail"]
        assert put(client, bundle.content, "broken").json()["problem"] is None
