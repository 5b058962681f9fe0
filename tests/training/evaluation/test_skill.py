import numpy as np
import pytest

from app.models.bundle import find_bundle
from app.models.counting import Counting
from app.models.forecaster import Forecaster
from app.seismology.times import DAY_US
from app.seismology.windows import Window
from tests.catalogs import APENNINES, START_US, events, simulated
from training.evaluation.skill import evaluate

FROM_US, TO_US = START_US + 300 * DAY_US, START_US + 500 * DAY_US
CATALOG = simulated(500).inside(APENNINES)


def forecaster(catalog):
    counting = Counting(outline=APENNINES.outline, mc=1.5, bin_width=0.1)
    return Forecaster(find_bundle("pretrained"), catalog, counting)


def scored(catalog, hours=1):
    return evaluate(forecaster(catalog), FROM_US, TO_US, hours, sample=40, cell_degrees=0.1)


def test_on_a_planted_etas_the_plain_one_is_calibrated_and_beats_constants_in_time_and_place():
    evaluation = scored(CATALOG)
    ours, plain = (evaluation.scores.models[name] for name in ("lstm", "plain_etas"))
    assert plain.gain_over_constant.low > 0
    assert plain.counts[0].forecast == pytest.approx(plain.counts[0].observed, rel=0.1)
    margin = evaluation.over_plain_etas["lstm"]
    gains = ours.gain_over_constant.value, plain.gain_over_constant.value
    assert (margin.gain.value, margin.ratio) == pytest.approx(
        (gains[0] - gains[1], gains[0] / gains[1])
    )
    # The constant's range for M3.5 is from 0 to 0, and fails in just the hours that had one.
    failed = evaluation.scores.models["lstm"].counts[4].observed / evaluation.scores.windows
    assert evaluation.event_counts["constant"][2].range_held == pytest.approx(1 - failed)
    place = evaluation.places[0]
    assert min(gain.value for gain in place.over_even_map.values()) > 0.3
    difference = place.over_even_map["lstm"].value - place.over_even_map["plain_etas"].value
    assert place.over_plain_etas["lstm"].value == pytest.approx(difference)


def test_counts_are_those_of_windows_that_do_not_overlap_at_any_horizon():
    evaluation, starts_us = scored(CATALOG, hours=240), range(FROM_US, TO_US, 10 * DAY_US)
    served = forecaster(CATALOG)
    expected = sum(served.forecast(Window(start, 240)).expected([2.5])[0] for start in starts_us)
    count = evaluation.event_counts["lstm"][1]
    assert (count.magnitude, count.expected) == (2.5, pytest.approx(expected, rel=1e-4))
    assert count.observed == len(CATALOG.between(FROM_US, TO_US).reaching(2.5))
    assert set(evaluation.event_counts) == {"lstm", "etas", "constant"}


def test_a_gap_is_left_out_and_magnitudes_reach_the_largest_that_occurred():
    days = (CATALOG.time_us - FROM_US) / DAY_US
    evaluation = scored(CATALOG[np.abs(days - 100) > 20] + events(TO_US - DAY_US, 7.7))
    assert evaluation.unobserved_windows == pytest.approx(40 * 24, abs=24)
    assert evaluation.scores.windows + evaluation.unobserved_windows == 200 * 24
    top = evaluation.scores.models["lstm"].counts[-1]
    assert (top.magnitude, top.observed) == (7.5, 1)


def test_with_no_earlier_events_there_is_no_plain_etas():
    evaluation = scored(CATALOG.between(FROM_US, None))
    assert set(evaluation.scores.models) == {"lstm", "etas"}
    assert evaluation.over_plain_etas == evaluation.places[0].over_plain_etas == {}
