"""How the forecasts on record have turned out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from app.errors import InvalidInput
from app.models.distribution import probability_of
from app.models.manifest import MODELS
from app.models.rules import Kind
from app.models.scoring import MIN_ACTIVE_WINDOWS, Gain, Scores, score
from app.regions import registry
from app.seismology.arrays import Floats, Ints
from app.seismology.times import HOUR_US, rounded_up, to_datetime, to_us
from app.service import Service
from app.track_record import forecast_log, outcomes, store
from app.track_record.issuing import GRACE_US, NUMBERS, Trigger
from app.track_record.outcomes import Outcomes
from app.track_record.store import Selection
from app.track_record.terms import Terms, terms

_COLUMNS = ("start_us", "bundle_id", "status", "rules", "numbers")


class LeftOut(BaseModel):
    """Records that are not scored, each under the first of these reasons that applies."""

    stale: int = Field(description="Issued on stale data.")
    other_mc: int = Field(description="Issued for another Mc than the period's last record.")
    pending: int = Field(description="Not over yet, or not yet read from a feed.")
    unobserved: int = Field(description="Empty, but within a silence too long to be believed.")


class RuleScore(BaseModel):
    id: str
    bundle: str
    kind: Kind
    text: str
    confidence: float | None = Field(description="Its share of hits before it was served.")
    hits: int
    misses: int
    pending: int


class Scoreboard(Scores, frozen=True):
    region: str
    start: datetime | None = Field(description="Of the first record in the period.")
    end: datetime | None = Field(description="Of the last record in the period.")
    trigger: Trigger
    summary: str
    left_out: LeftOut
    missing_hours: int = Field(description="Hours since the first record that have none.")
    in_sample: int = Field(description="Scored windows that their bundle was fitted on.")
    rules: list[RuleScore]


class Scoreboards(BaseModel):
    scores: list[Scoreboard]


def scoreboards(
    service: Service,
    name: str | None = None,
    start_us: int | None = None,
    end_us: int | None = None,
    trigger: Trigger = "hourly",
) -> Scoreboards:
    """Of one region or of all, over the records whose window starts in `[start, end)`."""
    if start_us is not None and end_us is not None and start_us >= end_us:
        raise InvalidInput("end: must be later than start")
    names = registry.active(service) if name is None else [forecast_log.region_name(service, name)]
    boards = [_scoreboard(service, each, start_us, end_us, trigger) for each in names]
    return Scoreboards(scores=boards)


def _scoreboard(
    service: Service, name: str, start_us: int | None, end_us: int | None, trigger: Trigger
) -> Scoreboard:
    selection = Selection(name, start_us, end_us, trigger)
    with service.database.read() as connection:
        starts, bundle_ids, statuses, fired, numbers = store.columns(
            connection, selection, _COLUMNS
        )
    starts_us = np.array(starts, np.int64)
    bundles = {terms(service, b): rows for b, rows in _rows_by_value(bundle_ids).items()}
    mc = terms(service, bundle_ids[-1]).manifest.mc if bundles else 0.0
    found = _outcomes(service, name, bundles, starts_us)

    stale = np.array(statuses, object) == "stale"
    other_mc, in_sample = np.zeros((2, len(starts_us)), bool)
    fired_ids, rules = pl.Series(fired, dtype=pl.String), list[RuleScore]()
    for bundle, rows in bundles.items():
        other_mc[rows] = bundle.manifest.mc != mc
        in_sample[rows] = starts_us[rows] < to_us(bundle.manifest.span.end)
        believed = rows[~stale[rows]]
        rules += _rule_scores(bundle, fired_ids[believed], found[believed])
    scored, left_out = np.ones(len(starts_us), bool), {}
    reasons = stale, other_mc, found["pending"], found["unobserved"]
    for reason, applies in zip(LeftOut.model_fields, reasons, strict=True):
        left_out[reason] = int(np.count_nonzero(scored & applies))
        scored &= ~applies

    hazard = np.frombuffer(b"".join(numbers), NUMBERS)["hazard"][scored].astype(float)
    exceedances: dict[str, Floats] = {m: probability_of(hazard[:, k]) for k, m in enumerate(MODELS)}
    scores = score(starts_us[scored], found["largest"][scored], exceedances, mc=mc)
    fitted_on = int(np.count_nonzero(in_sample & scored))
    return Scoreboard(
        **vars(scores),
        region=name,
        start=to_datetime(starts[0]) if starts else None,
        end=to_datetime(starts[-1] + HOUR_US) if starts else None,
        trigger=trigger,
        summary=_summary(scores, fitted_on, service.label),
        left_out=LeftOut(**left_out),
        missing_hours=_missing_hours(service, name, start_us, end_us),
        in_sample=fitted_on,
        rules=rules,
    )


def _rows_by_value(values: Sequence[str]) -> dict[str, Ints]:
    """The rows that hold each distinct value, in order of its first appearance."""
    groups = pl.DataFrame({"value": pl.Series(values, dtype=pl.String)}).with_row_index()
    found = groups.group_by("value", maintain_order=True).agg("index")
    return {value: rows.to_numpy().astype(np.int64) for value, rows in zip(*found, strict=True)}


def _outcomes(service: Service, name: str, bundles: dict[Terms, Ints], starts_us: Ints) -> Outcomes:
    """Each record is judged on the area and the magnitude scale that it was issued for."""
    groups = defaultdict(list)
    for bundle in bundles:
        groups[bundle.counting].append(bundle)
    found = np.zeros(len(starts_us), outcomes.OUTCOMES)
    for alike in groups.values():
        rows = np.concatenate([bundles[bundle] for bundle in alike])
        found[rows] = outcomes.outcomes(service, name, alike, starts_us[rows])
    return found


def _rule_scores(bundle: Terms, fired: pl.Series, found: Outcomes) -> Iterator[RuleScore]:
    fired_ids = fired.str.split(" ")
    for rule in bundle.rules:
        firings = found[fired_ids.list.contains(rule.id).to_numpy()]
        hits, misses = outcomes.hits_and_misses(rule, firings)
        yield RuleScore(
            **rule.model_dump(include={"id", "kind", "text", "confidence"}),
            bundle=bundle.bundle_id,
            hits=hits,
            misses=misses,
            pending=len(firings) - hits - misses,
        )


def _missing_hours(service: Service, name: str, start_us: int | None, end_us: int | None) -> int:
    """Whole hours with no record, from the region's first record to now.

    A replay, or a region that has been removed, ends with its last record.
    """
    with service.database.read() as connection:
        first = store.page(connection, Selection(name), limit=1)
        if not first:
            return 0
        until_us = service.clock() - GRACE_US
        if service.label == "replay" or name not in registry.active(service):
            (last,) = store.page(connection, Selection(name, newest_first=True), limit=1)
            until_us = last.start_us
        since_us = first[0].start_us if start_us is None else max(first[0].start_us, start_us)
        until_us = until_us if end_us is None else min(until_us, end_us)
        issued = store.count(connection, Selection(name, since_us, until_us, "hourly"))
    return len(range(rounded_up(since_us, HOUR_US), until_us, HOUR_US)) - issued


def _summary(scores: Scores, in_sample: int, label: str | None) -> str:
    origin = {"simulated": "Simulated data. ", "replay": "Replay. "}.get(label or "", "")
    if not scores.windows:
        return f"{origin}Too few windows to score: none on record has an outcome yet."
    if not scores.models:
        return (
            f"{origin}Too few windows to score: {scores.active_windows} of {scores.windows:,} "
            f"had an event, and {MIN_ACTIVE_WINDOWS} are needed."
        )
    lstm = scores.models["lstm"]
    constant, etas = _verdict(lstm.gain_over_constant), _verdict(lstm.gain_over_etas)
    caveat = f" {in_sample:,} of them were fitted on, which flatters the scores." * bool(in_sample)
    return (
        f"{origin}Over {scores.windows:,} windows, the LSTM {constant} a constant rate "
        f"and {etas} ETAS.{caveat}"
    )


def _verdict(gain: Gain | None) -> str:
    return f"did {gain.verdict} than" if gain and gain.verdict else "cannot yet be told apart from"
