import numpy as np
import pytest

from app.errors import InvalidInput
from app.formats.reader import read_catalog, read_events
from app.models.bundle import read_bundle, shipped_bundle
from app.seismology.catalog import Catalog
from app.seismology.times import HOUR_US, SECOND_US, to_us
from tests.feeds.stand_ins import quake
from training.conversion import measure_conversion


def two_catalogs(size):
    """Ours is 1.1 ML - 0.2 with noise, and one pair in fifty is 0.5 further off."""
    rng = np.random.default_rng(5)
    local = np.round(1.5 + rng.exponential(1 / np.log(10), size), 1)
    ours = 1.1 * local - 0.2 + rng.normal(0, 0.05, size) + 0.5 * (rng.random(size) < 0.02)
    times = np.arange(size) * HOUR_US
    catalog = Catalog.of(times, *np.full((3, size), [[42.8], [13.1], [9.0]]), ours)
    shared = np.flatnonzero(local >= 2.5)
    return catalog, [quake(n, times[n] + SECOND_US, local[n], source="A") for n in shared]


def test_a_planted_line_is_recovered_despite_outliers():
    catalog, other = two_catalogs(20_000)
    conversion = measure_conversion(catalog, other, mc=1.4, bin_width=0.01)
    [line] = conversion.lines
    # With 2,000 pairs the slope's standard error is 0.003.
    assert (line.slope, line.intercept) == pytest.approx((1.1, -0.2), abs=0.02)
    assert (line.magnitude_type, line.lowest, conversion.agency) == ("ML", 2.5, "a")
    assert conversion.pivot == pytest.approx(1.1 * 2.45 - 0.2, abs=0.01)
    assert conversion.count_ratio == pytest.approx(10 ** (2.45 - 1.5), rel=0.1)


def test_too_few_shared_events_are_refused_with_their_number():
    catalog, other = two_catalogs(2000)
    with pytest.raises(InvalidInput, match="share 20 earthquakes"):
        measure_conversion(catalog, other[:20], mc=1.4, bin_width=0.01)


def test_the_shipped_conversion_is_what_the_two_italian_files_give(real_data):
    manifest = read_bundle(shipped_bundle("italy")).manifest
    ours = read_catalog([real_data / "catalogs/italy.csv.gz"])
    ours = ours.between(to_us(manifest.span.start), to_us(manifest.span.end))
    theirs = read_events(real_data / "catalogs/italy-ingv-m3.txt.gz")
    measured = measure_conversion(
        ours, theirs, mc=manifest.mc, bin_width=manifest.counting.bin_width
    )
    shipped, again = (c.line("ML", "ingv") for c in (manifest.counting.conversion, measured))
    assert (shipped.slope, shipped.intercept) == pytest.approx(
        (again.slope, again.intercept), abs=0.002
    )
    assert manifest.counting.conversion.agency == "ingv"
