"""How the forecasts on record have turned out."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from app.errors import InvalidInput, NotReady, TooLarge
from app.models import scoring
from app.models.rules import Kind, Provenance
from app.models.scoring import CountScore, Gain, Scores
from app.regions import registry
from app.seismology.times import HOUR_US, rounded_up, to_datetime
from app.seismology.windows import thresholds
from app.service import Service
from app.track_record import figures, forecast_log, outcomes, places, records, store
from app.track_record.outcomes import Followed, Moment
from app.track_record.places import PlaceScore
from app.track_record.records import Trigger
from app.track_record.schedule import GRACE_US
from app.track_record.store import Selection
from app.track_record.terms import Terms, terms

NextHour = Literal["hourly", "event"]

MAX_RECORDS = 200_000  # of one region: over twenty years


class LeftOut(BaseModel):
    """Records that are not scored, each under the first of these reasons that applies."""

    stale: int = Field(description="Issued on stale data.")
    superseded: int = Field(description="Resting on an event later withdrawn or much revised.")
    other_mc: int = Field(description="Issued for another Mc than the period's last record.")
    pending: int = Field(description="Not over yet, or not yet read from a feed.")
    unobserved: int = Field(description="In a gap in the record of events.")


class RuleScore(BaseModel):
    id: str
    bundle: str
    kind: Kind
    text: str
    confidence: float | None = Field(description="Its share of hits before it was served.")
    record_from: Provenance = Field(description="Where `confidence` was counted.")
    hits: int
    misses: int
    pending: int


class Horizon(Scores, frozen=True):
    """The records of one trigger and one length of window."""

    trigger: Trigger
    hours: int
    model: str | None = Field(description="The one served in the last record.")
    summary: str
    scored_start: datetime | None = Field(description="Of the first window that is scored.")
    scored_end: datetime | None = Field(description="Of the last window that is scored.")
    left_out: LeftOut
    in_sample: int = Field(description="Scored windows that their bundle was fitted on.")
    events: dict[str, list[CountScore]] = Field(description="Each model's numbers of events.")
    place: PlaceScore | None = Field(description="Daily forecasts and advisories keep their maps.")


class Scoreboard(Horizon, frozen=True):
    """A region's forecasts for the next hour, with those for longer windows in `horizons`."""

    region: str
    as_of: datetime = Field(description="No later event is used.")
    start: datetime | None = Field(description="Of the first record in the period.")
    end: datetime | None = Field(description="Of the last record in the period.")
    missing_hours: int = Field(description="Hours since the first record that have none.")
    rules: list[RuleScore]
    horizons: list[Horizon]


class Scoreboards(BaseModel):
    scores: list[Scoreboard]


class Query(NamedTuple):
    """Records whose windows start in `[start, end)`, scored as of `at`, by default the end."""

    start_us: int | None = None
    end_us: int | None = None
    trigger: NextHour = "hourly"
    at_us: int | None = None
    known_us: int | None = None
    with_superseded: bool = False


def scoreboards(
    service: Service, name: str | None = None, query: Query | None = None
) -> Scoreboards:
    """Of one region, or of all."""
    query = query or Query()
    if query.start_us is not None and query.end_us is not None and query.start_us >= query.end_us:
        raise InvalidInput("end: must be later than start")
    names = registry.active(service) if name is None else [forecast_log.region_name(service, name)]
    return Scoreboards(scores=[_scoreboard(service, each, query) for each in names])


def _scoreboard(service: Service, name: str, query: Query) -> Scoreboard:
    asked_us = query.end_us if query.at_us is None else query.at_us
    at_us = min(us for us in (service.clock(), asked_us, query.known_us) if us is not None)
    end_us = at_us + 1 if query.end_us is None else min(query.end_us, at_us + 1)
    triggers = query.trigger, "daily", "advisory"
    selection = Selection(name, query.start_us, end_us, triggers, known_us=query.known_us)
    issued = _read(service, selection)
    followed = outcomes.follow(service, name, issued, Moment(at_us, query.known_us))
    issued = _with_reasons(service, issued, followed, selection, query.with_superseded)

    next_hour = issued.filter(trigger=query.trigger)
    longer = issued.filter(pl.col("trigger") != query.trigger).partition_by("trigger", "hours")
    longer.sort(key=lambda part: (triggers.index(part["trigger"][0]), part["hours"][0]))
    first = _horizon(service, next_hour, followed, query.trigger, 1)
    others = [_horizon(service, p, followed, p["trigger"][0], p["hours"][0]) for p in longer]
    starts_us = next_hour["start_us"]
    return Scoreboard(
        **vars(first),
        region=name,
        as_of=to_datetime(at_us),
        start=to_datetime(starts_us[0]) if len(starts_us) else None,
        end=to_datetime(starts_us[-1] + HOUR_US) if len(starts_us) else None,
        missing_hours=_missing_hours(service, selection),
        rules=list(_rule_scores(service, next_hour, followed)),
        horizons=[first, *others],
    )


def _read(service: Service, selection: Selection) -> pl.DataFrame:
    """The records in order of time, numbered by `row`."""
    frames, count = [], 0
    for rows in forecast_log.pages(service, selection):
        if (count := count + len(rows)) > MAX_RECORDS:
            raise TooLarge(f"start: at most {MAX_RECORDS:,} records are scored; give a later one")
        frames.append(figures.frame(rows))
    # A window that a fast clock issued early is issued again at its time.
    key = "trigger", "start_us", "hours", "event_id"
    return pl.concat(frames).unique(key, keep="last", maintain_order=True).with_row_index("row")


def _with_reasons(
    service: Service,
    issued: pl.DataFrame,
    followed: Followed,
    selection: Selection,
    with_superseded: bool,
) -> pl.DataFrame:
    """Adds `left_out`, which is null for a record that is scored."""
    with service.database.read() as connection:
        changed = {} if with_superseded else records.changes(connection, selection)
    applies: dict[str, pl.Expr | pl.Series] = {
        "stale": pl.col("status") == "stale",
        "superseded": pl.col("sequence").is_in([sequence for _, _, sequence in changed]),
        "other_mc": pl.col("mc") != pl.col("mc").last(),
        "pending": pl.Series(followed.outcomes["pending"]),
        "unobserved": pl.Series(followed.outcomes["unobserved"]),
    }
    reasons = (pl.when(holds).then(pl.lit(reason)) for reason, holds in applies.items())
    return issued.with_columns(left_out=pl.coalesce(reasons))


def _horizon(
    service: Service, issued: pl.DataFrame, followed: Followed, trigger: Trigger, hours: int
) -> Horizon:
    scored = issued.filter(pl.col("left_out").is_null())
    starts_us, found = scored["start_us"].to_numpy(), followed.outcomes[scored["row"].to_numpy()]
    mc, model = (scored["mc"][-1], scored["models"][-1].split()[0]) if len(scored) else (0.0, None)
    # Models are compared on the same windows, so one that some records lack is not scored.
    listed = [names.split() for names in scored["models"].unique(maintain_order=True)] or [[]]
    shared = [name for name in listed[-1] if all(name in names for names in listed)]
    numbers = {name: figures.of_model(scored, name) for name in shared}
    chances = {name: np.nan_to_num(own["probability"]) for name, own in numbers.items()}
    scores = scoring.score(starts_us, found["largest"], chances, mc=mc, hours=hours)
    in_sample = sum(
        int((part["start_us"] < issued_under.fitted_until_us).sum())
        for part, issued_under in _by_terms(service, scored, followed)
    )
    return Horizon(
        **vars(scores),
        trigger=trigger,
        hours=hours,
        model=model,
        summary=_summary(scores, model, in_sample, service.label),
        scored_start=to_datetime(starts_us[0]) if len(scored) else None,
        scored_end=to_datetime(starts_us[-1] + hours * HOUR_US) if len(scored) else None,
        left_out=LeftOut(
            **{why: (issued["left_out"] == why).sum() for why in LeftOut.model_fields}
        ),
        in_sample=in_sample,
        events={name: _count_scores(own, found, mc) for name, own in numbers.items()},
        place=places.score(service, scored, followed) if trigger in places.TRIGGERS else None,
    )


def _count_scores(
    numbers: figures.Numbers, found: outcomes.Outcomes, mc: float
) -> list[CountScore]:
    """Over the records that gave counts."""
    return [
        scoring.count_score(
            numbers["expected"][given, step],
            numbers["range"][given, step, 0],
            numbers["range"][given, step, 1],
            found["counts"][given, step],
            magnitude=magnitude,
        )
        for step, magnitude in enumerate(thresholds(mc).tolist())
        if (given := ~np.isnan(numbers["expected"][:, step])).any()
    ]


def _by_terms(
    service: Service, issued: pl.DataFrame, followed: Followed
) -> Iterator[tuple[pl.DataFrame, Terms]]:
    """The records of each bundle that can still be read, with the same Mc."""
    for part in issued.drop("numbers").partition_by("bundle_id", "mc"):
        with suppress(NotReady):
            yield part, terms(service, followed.states[followed.state[part["row"][0]]])


def _rule_scores(service: Service, issued: pl.DataFrame, followed: Followed) -> Iterator[RuleScore]:
    for part, issued_under in _by_terms(service, issued, followed):
        believed = part.filter(~pl.col("left_out").is_in(["stale", "superseded"]).fill_null(False))
        found, fired = (
            followed.outcomes[believed["row"].to_numpy()],
            believed["rules"].str.split(" "),
        )
        for rule in issued_under.rules:
            firings = found[fired.list.contains(rule.id).to_numpy()]
            bounds = rule.magnitude_from, rule.magnitude_below
            hits, misses = outcomes.hits_and_misses(firings, rule.kind, *bounds)
            yield RuleScore(
                **rule.model_dump(include={"id", "kind", "text", "confidence", "record_from"}),
                bundle=part["bundle_id"][0],
                hits=hits,
                misses=misses,
                pending=len(firings) - hits - misses,
            )


def _missing_hours(service: Service, period: Selection) -> int:
    """Whole hours with no record, from the region's first record on.

    A replay, or a region that has been removed, ends with its last record.
    """
    every, until_us = Selection(period.region), min(service.clock() - GRACE_US, period.end_us or 0)
    with service.database.read() as connection:
        if not (first := store.page(connection, every, limit=1)):
            return 0
        if service.label == "replay" or period.region not in registry.active(service):
            (last,) = store.page(connection, every._replace(newest_first=True), limit=1)
            until_us = min(until_us, last.start_us)
        since_us = max(first[0].start_us, period.start_us or first[0].start_us)
        issued = store.starts(connection, Selection(period.region, since_us, until_us, ["hourly"]))
    return len(range(rounded_up(since_us, HOUR_US), until_us, HOUR_US)) - issued


def _summary(scores: Scores, model: str | None, in_sample: int, label: str | None) -> str:
    origin = {"simulated": "Simulated data. ", "replay": "Replay. "}.get(label or "", "")
    if not scores.windows:
        return f"{origin}Too few windows to score: none on record has an outcome yet."
    if scores.active_windows < scoring.MIN_ACTIVE_WINDOWS:
        return (
            f"{origin}Too few windows to score: {scores.active_windows} of {scores.windows:,} "
            f"had an event, and {scoring.MIN_ACTIVE_WINDOWS} are needed."
        )
    if model not in scores.models:
        return (
            f"{origin}Too few windows to score: the {scores.windows:,} on record overlap too much."
        )
    own, gains = scores.models[model], dict[str, Gain]()
    gains["a constant rate"] = own.gain_over_constant
    if own.gain_over_etas and model != scoring.BASELINE:
        gains["ETAS"] = own.gain_over_etas
    said = [f"did {gain.verdict} than {name}" for name, gain in gains.items() if gain.verdict]
    if undecided := [name for name, gain in gains.items() if not gain.verdict]:
        said.append(f"cannot yet be ranked against {' or '.join(undecided)}")
    caveat = f" {in_sample:,} of them were fitted on, which flatters the scores." * bool(in_sample)
    return (
        f"{origin}Over {scores.windows:,} windows, the {model.upper()} forecast "
        f"{' and '.join(said)}.{caveat}"
    )
