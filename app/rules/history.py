"""When a rule's conditions held in a region's past, and what followed.

The past is read a piece at a time, and only so far back, so a long history costs no more memory or
time than a short one, and forecasts take their turn between the pieces.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from app.errors import NotFound
from app.forecasts import answers, region_cache
from app.http import paging
from app.models.forecaster import Forecaster
from app.models.manifest import Manifest
from app.models.rules import Rule, Tally
from app.models.trials import Trials
from app.seismology.times import HOUR_US, YEAR_US, to_datetime, to_us
from app.service import Service

PIECE_US = YEAR_US
PIECE_EVENTS = 30_000
MAX_PIECES = 10  # for the tally, and again for a page of firings
EVER_US = -(2**62)

Period = Literal["mined", "held_out", "since_fit"]


class Firing(BaseModel):
    """A whole hour at which the conditions held; for a descriptive rule, a mainshock."""

    time: datetime
    values: dict[str, float]
    outcome: Literal["hit", "miss", "pending"]
    magnitude: float | None = Field(description="What followed. Null if pending, or if no event.")
    period: Period


class RuleHistory(Rule):
    region: str
    bundle: str
    since_fit: Tally = Field(description="On the events stored here, from `counted_from` on.")
    counted_from: datetime = Field(
        description="The end of the fit, or the first event of a region that has had no fit. "
        "Later, if that is over about ten years or 300,000 events ago."
    )
    firings: list[Firing] = Field(description="Newest first, back to the start of the fit.")
    next: str | None = Field(
        description="The `cursor` of the next page; null on the last. A page can be short, or "
        "empty, and still have a next."
    )


def history(
    service: Service,
    rule_id: str,
    name: str | None,
    at_us: int | None,
    cursor: str | None,
    limit: int,
) -> RuleHistory:
    """A rule's firings before `at_us`, worked out afresh from the events as they now stand."""
    end_us, last = answers.window_start(service, at_us), paging.position(cursor)
    with region_cache.view(service, name) as region:
        name, bundle, rules = region.name, region.bundle, region.forecaster.rules
    rule = next((rule for rule in rules if rule.id == rule_id), None)
    if rule is None:
        raise NotFound(f"region {name!r} has no rule {rule_id!r}; /v1/rules lists them")
    past, span = _Past(service, name, rule, end_us), bundle.manifest.span
    tally, counted_us = past.tally(to_us(span.end) if span else EVER_US)
    firings, next_us = past.page(bundle.manifest, min(last[0], end_us) if last else end_us, limit)
    return RuleHistory(
        **vars(rule),
        region=name,
        bundle=bundle.id,
        since_fit=tally,
        counted_from=to_datetime(counted_us),
        firings=firings,
        next=None if next_us is None else paging.cursor_at(next_us, ""),
    )


@dataclass(frozen=True, eq=False)
class _Piece:
    trials: Trials
    start_us: int
    is_first: bool  # nothing that was asked for lies before it


@dataclass(frozen=True, eq=False)
class _Past:
    """A rule's trials in a region, as they were known at `known_us`."""

    service: Service
    region: str
    rule: Rule
    known_us: int

    def tally(self, since_us: int) -> tuple[Tally, int]:
        """With the time from which it counts."""
        rule, counts, start_us = self.rule, np.zeros(4, int), self.known_us
        for piece in self._pieces(since_us, self.known_us):
            settled = piece.trials[piece.trials.settled_us <= self.known_us]
            met = settled.meeting(rule.conditions)
            hit = settled.in_class(rule.magnitude_from, rule.magnitude_below)
            counts += (met & hit).sum(), met.sum(), hit.sum(), len(settled)
            start_us = piece.start_us
        return Tally.of_counts(*counts.tolist()), start_us

    def page(self, manifest: Manifest, end_us: int, limit: int) -> tuple[list[Firing], int | None]:
        """The last firings before `end_us`, and the time before which to look for more."""
        firings: list[Firing] = []
        next_us = None
        for piece in self._pieces(to_us(manifest.span.start) if manifest.span else EVER_US, end_us):
            met = piece.trials[piece.trials.meeting(self.rule.conditions)]
            hit = met.in_class(self.rule.magnitude_from, self.rule.magnitude_below)
            for row in reversed(range(len(met))):
                if len(firings) == limit:
                    return firings, to_us(firings[-1].time)
                time, magnitude = to_datetime(met.time_us[row]), met.magnitude[row]
                is_settled = met.settled_us[row] <= self.known_us
                firing = Firing(
                    time=time,
                    values=met.readings(row),
                    outcome="pending" if not is_settled else "hit" if hit[row] else "miss",
                    magnitude=magnitude if is_settled and not math.isnan(magnitude) else None,
                    period=_period(manifest, time),
                )
                firings.append(firing)
            next_us = None if piece.is_first else piece.start_us
        return firings, next_us

    def _pieces(self, start_us: int, end_us: int) -> Iterator[_Piece]:
        """Of `[start, end)`, from the latest back."""
        for _ in range(MAX_PIECES):
            with region_cache.view(self.service, self.region) as region:
                piece = self._last_piece(region.forecaster, start_us, end_us)
            yield piece
            if piece.is_first:
                return
            end_us = piece.start_us

    def _last_piece(self, forecaster: Forecaster, start_us: int, end_us: int) -> _Piece:
        time_us, coverage, kind = forecaster.catalog.time_us, forecaster.coverage, self.rule.kind
        seen = int(time_us.searchsorted(end_us))
        start_us = min(max(start_us, int(time_us[0])) if seen else end_us, end_us)
        # However long a gap is, it holds no trials and takes up no piece.
        end_us = min(end_us, int(coverage.heard_until_us(np.array([end_us]))[0]) + HOUR_US)
        crowded_us = int(time_us[seen - PIECE_EVENTS]) if seen > PIECE_EVENTS else start_us
        from_us = max(start_us, end_us - PIECE_US, crowded_us)
        names = [condition.indicator for condition in self.rule.conditions]
        trials = Trials.of(kind, forecaster.indicators, from_us, end_us, names)
        return _Piece(trials.observed(kind, coverage, self.known_us), from_us, from_us == start_us)


def _period(manifest: Manifest, time: datetime) -> Period:
    if not manifest.span or time >= manifest.span.end:
        return "since_fit"
    return "held_out" if manifest.held_out and time >= manifest.held_out.start else "mined"
