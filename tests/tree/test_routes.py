import pytest

from app.models.bundle import read_bundle, write_bundle
from app.models.tree import ModelTree
from app.regions import activation
from app.seismology.indicators import NAMES
from app.seismology.times import HOUR_US, to_iso
from tests.service import NOW_US, report, sqlite_only

pytestmark = sqlite_only

QUIET = {"intercept": 1.0, "coefficients": {"largest_1h": 0.5}, "rows": 90}
BUSY = {"intercept": 2.0, "coefficients": {"largest_1h": 1.5}, "rows": 10}
ROOT = {"feature": "events_1h", "threshold": 0.5, "left": QUIET, "right": BUSY}


@pytest.fixture
def planted(service, bundle):
    ranges = [(0, 6.29)] * len(NAMES) + [(1.5, 5.5)]
    tree = ModelTree(features=NAMES, means=[2.2] * len(NAMES), ranges=ranges, root=ROOT)
    content = write_bundle(bundle.manifest, bundle.processes, bundle.rules, tree)
    activation.activate(service, "italy", read_bundle(content))


@pytest.mark.usefixtures("planted")
def test_an_event_moves_the_path_to_another_leaf_and_not_that_of_an_earlier_time(client):
    before = client.get("/v1/tree").json()
    assert before["tree"] == ROOT
    assert (before["path"][0]["operator"], before["leaf"]) == ("<=", QUIET)
    assert "largest_1h" in before["missing"]
    assert (before["values"], before["magnitude"]) == ({"largest_1h": 2.2}, 2.1)

    client.post("/v1/events", json=report(magnitude=2.0)).raise_for_status()
    after = client.get("/v1/tree").json()
    (step,) = after["path"]
    assert [step[key] for key in ("feature", "value", "operator")] == ["events_1h", 1, ">"]
    assert (after["equation"], after["magnitude"]) == ("M = 2 + 1.5 * largest_1h", 5)
    assert client.get("/v1/tree", params={"at": to_iso(NOW_US - HOUR_US)}).json()["leaf"] == QUIET


@pytest.mark.usefixtures("planted")
def test_the_magnitude_is_the_forecasts_and_stops_at_the_largest_fitted(client):
    client.post("/v1/events", json=report(magnitude=6.0)).raise_for_status()
    magnitude = client.get("/v1/tree").json()["magnitude"]
    assert magnitude == client.get("/v1/forecast").json()["models"]["tree"]
    assert magnitude == 5.5


@pytest.mark.usefixtures("planted")
def test_the_path_and_the_equation_give_the_values_used_in_words(client):
    (term,) = client.get("/v1/tree").json()["terms"]
    assert term["text"] == "Largest event of the last hour: none, so it counts as M2.2"
    client.post("/v1/events", json=report(magnitude=6.61)).raise_for_status()
    answer = client.get("/v1/tree").json()
    assert answer["path"][0]["text"] == "Events in the last hour: 1, which is above 0.5"
    (term,) = answer["terms"]
    assert (term["coefficient"], term["value"]) == (1.5, 6.29)
    assert term["text"].endswith("M6.61, past the tree's range, so it counts as M6.29")
    assert answer["summary"].startswith("If any event comes in the next hour")


def test_an_unknown_region_has_no_tree(client):
    assert client.get("/v1/tree", params={"region": "nowhere"}).status_code == 404
