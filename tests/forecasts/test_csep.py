"""pyCSEP reads both exports, and its tests tell what the forecast would give from what not."""

import numpy as np
import pytest

from tests.forecasts.asking import column, forecast, mainshock
from tests.service import sqlite_only, store

pytestmark = [pytest.mark.slow, sqlite_only]

QUERY = {"hours": 24, "magnitude": 3}


@pytest.fixture
def csep():
    return pytest.importorskip("csep")


@pytest.fixture
def gridded(csep, italy, client, tmp_path):
    store(italy, [mainshock()])
    answer = client.get("/v1/forecast/map", params={**QUERY, "format": "csep", "cell_degrees": 0.5})
    (tmp_path / "map.dat").write_bytes(answer.content)
    return csep.load_gridded_forecast(str(tmp_path / "map.dat"))


@pytest.fixture
def catalogs(csep, gridded, client, tmp_path):
    def load(count, seed):
        query = {**QUERY, "count": count, "seed": seed}
        path = tmp_path / f"catalogs{seed}.csv"
        path.write_bytes(client.get("/v1/forecast/catalogs", params=query).content)
        return csep.load_catalog_forecast(str(path), region=gridded.region, n_cat=count)

    return load


def outcomes(csep, catalogs):
    """A simulated day of the median size; and one with many more events, larger and elsewhere."""
    likely = sorted(catalogs(21, seed=2), key=lambda each: each.event_count)[10]
    rows = np.repeat(likely.catalog, 30)
    rows["latitude"] += 2
    rows["longitude"] -= 3
    rows["magnitude"] += 1
    wrong = csep.core.catalogs.CSEPCatalog(data=rows, region=likely.region)
    return likely, wrong.filter_spatial(likely.region)


def test_the_gridded_forecast_goes_through_the_n_s_and_m_tests(csep, gridded, catalogs, client):
    expected = column(forecast(client, hours=24), "expected")[3]
    assert gridded.event_count == pytest.approx(expected, rel=1e-4)
    tests = csep.core.poisson_evaluations

    def quantiles(observed):
        number = min(tests.number_test(gridded, observed).quantile)
        others = tests.spatial_test, tests.magnitude_test
        return number, *(test(gridded, observed, 200, seed=1).quantile for test in others)

    likely, wrong = map(quantiles, outcomes(csep, catalogs))
    assert max(wrong) < 0.001 < min(likely)


def test_the_catalogs_go_through_the_n_s_and_m_tests(csep, catalogs):
    tests, simulated = csep.core.catalog_evaluations, catalogs(300, seed=1)
    likely, wrong = outcomes(csep, catalogs)
    assert len(tests.number_test(simulated, likely).test_distribution) == 300
    for test in tests.number_test, tests.spatial_test, tests.magnitude_test:
        assert min(test(simulated, likely).quantile) > 0.001
    for test in tests.number_test, tests.magnitude_test:
        assert min(test(simulated, wrong).quantile) < 0.025
