"""SeismoStats is the oracle, on the real catalogs."""

import numpy as np
import pytest

from app.formats.reader import read_catalog
from app.seismology.declustering import gardner_knopoff
from app.seismology.magnitudes import b_positive, b_value, bin_width, maximum_curvature

pytestmark = pytest.mark.slow

CATALOGS = {  # where each is cut, and its rounding
    "iberia": (3.0, 0.1),
    "italy": (1.5, 0.01),
    "japan": (4.5, 0.1),
    "san-jacinto": (1.0, 0.01),
    "southern-california": (2.0, 0.01),
    "switzerland": (1.5, 0.1),
}


@pytest.fixture(scope="module")
def peer():
    return pytest.importorskip("benchmarks.peers.seismostats")


@pytest.fixture(scope="module", params=CATALOGS)
def case(request, real_data):
    catalog = read_catalog([real_data / "catalogs" / f"{request.param}.csv.gz"])
    return catalog, *CATALOGS[request.param]


@pytest.mark.parametrize("above", [0, 1])
def test_b_values_and_errors_agree(peer, case, above):
    catalog, cut, width = case
    assert bin_width(catalog.magnitude) == width
    arguments = np.round(catalog.magnitude / width) * width, cut + above, width
    assert b_value(*arguments) == pytest.approx(peer.b_value(*arguments), rel=1e-9)
    assert b_positive(*arguments) == pytest.approx(peer.b_positive(*arguments), rel=1e-9)


def test_maximum_curvature_agrees(peer, case):
    magnitudes = case[0].magnitude
    for part in [magnitudes, *np.array_split(magnitudes, 20)]:
        assert maximum_curvature(part) == pytest.approx(peer.maximum_curvature(part))


def test_mainshocks_agree_event_for_event(peer, case):
    catalog = case[0]
    largest = catalog.reaching(np.sort(catalog.magnitude)[-3000])  # the peer is slow
    np.testing.assert_array_equal(gardner_knopoff(largest), peer.gardner_knopoff(largest))
