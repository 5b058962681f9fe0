from collections import Counter, namedtuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.models.conversion import Conversion, Line
from app.models.counting import Counting
from app.models.intake import COLUMNS, Intake
from app.models.profile import Profile
from app.seismology.area import Area
from app.seismology.catalog import Catalog
from app.seismology.times import DAY_US

AREA = Area.box(south=36, north=48, west=6, east=19)
END_US = 700 * DAY_US
MC = 1.5


def line(magnitude_type, intercept, slope=1.0):
    fit = {"lowest": 3.0, "highest": 6.0, "pairs": 500, "mean_difference": 0.1, "scatter": 0.1}
    return Line(magnitude_type=magnitude_type, intercept=intercept, slope=slope, **fit)


def poisson(seed, per_day=150, lowest=0.5):
    """Times and magnitudes with b = 1; a tenth of the events from M0.5 reach Mc."""
    rng = np.random.default_rng(seed)
    size = int(700 * per_day)
    return np.sort(rng.integers(0, END_US, size)), lowest + rng.exponential(1 / np.log(10), size)


def rows(times, magnitudes, magnitude_type="ML", source="ingv"):
    pairs = zip(np.asarray(times).tolist(), np.asarray(magnitudes).tolist(), strict=True)
    return [(t, 42.0, 13.0, None, m, magnitude_type, source) for t, m in pairs if m >= 0.7]


CONVERSION = Conversion(
    agency="ingv",
    lines=(line("ML", -0.05, 1.05), line("Mw", 0.2)),
    edge=1.495,
    pivot=3.05,
    count_ratio=10 ** (3.05 - 1.495),
)
FITTED = Catalog.of(*list(zip(*rows(*poisson(1)), strict=True))[:5]).reaching(MC)
PROFILE = Profile.of(FITTED, mc=MC)
COUNTING = Counting(
    outline=AREA.outline, mc=MC, bin_width=0.01, magnitude_type="Mw", conversion=CONVERSION
)


def taken(sent, start_us=END_US):
    intake = Intake(COUNTING)
    counted = intake.revise(sent)[0].reaching(MC)
    return counted, intake.notes(counted, start_us) + PROFILE.notes(
        counted, mc=MC, start_us=start_us
    )


@pytest.mark.parametrize(
    ("magnitude", "magnitude_type", "source", "expected"),
    [
        (4.0, "ML", "ingv", 4.15),
        (4.0, "ml", None, 4.15),
        (7.0, "ML", "ingv", 7.25),  # the difference at ML 6, the top of the measured range
        (4.0, "Mw", "INGV", 4.2),
        (4.0, "Mw", "usgs", 4.0),
        (4.0, "Mw", None, 4.0),
        (4.0, "mb", "ingv", 4.0),
        (4.0, None, "ingv", 4.0),
    ],
)
def test_only_what_was_measured_is_converted(magnitude, magnitude_type, source, expected):
    counted, _ = taken(rows([0], [magnitude], magnitude_type, source))
    assert counted.magnitude == pytest.approx([expected])


def test_a_catalog_like_the_bundles_own_passes_untouched_and_without_a_note():
    times, magnitudes = poisson(2)
    counted, notes = taken(rows(times, magnitudes, None))
    assert np.array_equal(counted.magnitude, magnitudes[magnitudes >= MC - 1e-6])
    assert notes == []


@pytest.mark.parametrize("error", [-0.3, 0, 0.3])
def test_the_observed_rate_mends_an_extrapolation_that_is_off(error):
    times, true = poisson(3)
    local = (true + 0.05) / 1.05
    local = np.round(local + error * np.maximum(3 - local, 0) / 1.5, 1)
    counted, notes = taken(rows(times, local))
    late = times >= 365 * DAY_US
    found = counted.between(365 * DAY_US, None)
    # An error of 0.3 alone would double or halve the count. Steps of 0.1 leave up to 12%, and
    # the 150 events a year that anchor the rate 8% more.
    assert len(found) == pytest.approx(np.sum(late & (true >= MC)), rel=0.2)
    assert found.reaching(3.05).magnitude == pytest.approx(local[late & (local >= 3)] * 1.05 - 0.05)
    [note] = notes
    assert "ML 3.0 to 6.0" in note
    assert "extrapolated" in note


def test_history_from_a_file_cut_at_m3_does_not_distort_the_feed_that_follows():
    times, true = poisson(4)
    kept = (true >= 3.05) | (times >= 600 * DAY_US)
    counted, _ = taken(rows(times[kept], np.round((true[kept] + 0.05) / 1.05, 1)))
    expected = np.sum((times >= 630 * DAY_US) & (true >= MC))
    assert len(counted.between(630 * DAY_US, None)) == pytest.approx(expected, rel=0.3)


def test_later_events_change_no_earlier_magnitude_or_note():
    times, magnitudes = poisson(5, per_day=40)
    start_us = 403 * DAY_US
    whole, notes = taken(rows(times, np.where(times < start_us, magnitudes, 3.5)), start_us)
    past, past_notes = taken(rows(times[times < start_us], magnitudes[times < start_us]), start_us)
    assert np.array_equal(whole.between(None, start_us).magnitude, past.magnitude)
    assert notes == past_notes


@pytest.mark.parametrize(
    ("sent", "subjects"),
    [
        (rows(*poisson(6), "mb"), ["The magnitude scale differs: most recent events have mb"]),
        (rows(*poisson(6), "mww", "usgs"), []),
        (rows(*poisson(6, per_day=15, lowest=2.0), None), ["Completeness differs: 0% of"]),
        (rows(*poisson(6, per_day=40), None), ["The long-run rate differs"]),
    ],
    ids=["scale", "same scale", "completeness", "rate"],
)
def test_a_plain_difference_is_named(sent, subjects):
    notes = taken(sent)[1]
    assert len(notes) == len(subjects)
    assert all(map(str.startswith, notes, subjects))


@given(st.integers(0, 2**32))
def test_any_order_of_arrivals_and_removals_equals_a_rebuild(seed):
    rng = np.random.default_rng(seed)
    times, magnitudes = rng.integers(0, 60, 400) * DAY_US, np.round(rng.uniform(0.8, 3.4, 400), 1)
    pool = [
        row
        for n, magnitude_type in enumerate(("ML", "ML", "Mw", None))
        for row in rows(times[n::4], magnitudes[n::4], magnitude_type)
    ]
    intake, present, served = Intake(COUNTING), np.zeros(len(pool), bool), Counter()
    for share in (0.7, 0.01, 0.2, 0.005):
        flip = np.flatnonzero(rng.random(len(pool)) < share)
        came, went = intake.revise(
            [pool[n] for n in flip if not present[n]], [pool[n] for n in flip if present[n]]
        )
        present[flip] ^= True
        assert tally(went) <= served
        served = served - tally(went) + tally(came)
    rebuilt = Intake(COUNTING).revise([pool[n] for n in np.flatnonzero(present)])[0]
    assert served == tally(rebuilt)


def tally(catalog):
    return Counter(zip(catalog.time_us.tolist(), catalog.magnitude.tolist(), strict=True))


def test_a_late_event_reaches_the_forecaster_without_the_events_after_it():
    times, magnitudes = poisson(7, per_day=40)
    intake = Intake(COUNTING)
    intake.revise(rows(times, np.round(magnitudes, 1)))
    late = rows([100 * DAY_US], [0.8])  # too small to move a correction
    assert [len(part) for part in intake.revise(late)] == [1, 0]
    assert [len(part) for part in intake.revise([], late)] == [0, 1]


def test_an_event_counts_as_the_same_magnitude_wherever_it_is_asked_about():
    times, magnitudes = poisson(7, per_day=40)
    sent = rows(times, np.round(magnitudes + 0.2 * (magnitudes < 2.5), 1))
    intake = Intake(COUNTING)
    served = intake.revise(sent)[0].magnitude[-500:]
    asked = intake.magnitudes([*map(namedtuple("Row", COLUMNS)._make, sent[-500:])])
    assert asked == pytest.approx(served)
    assert abs(asked - [1.05 * row[4] - 0.05 for row in sent[-500:]]).max() > 0.05  # shifted
