"""Judging each subscription on the present forecast, and queuing an alert for each crossing."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

from app.alerts import deliveries, store, subscriptions
from app.alerts.crossings import Cause, Crossing, Phase
from app.alerts.store import Subscription
from app.alerts.subscriptions import Condition
from app.events import arrivals
from app.events import store as event_store
from app.forecasts import answers, region_cache
from app.models.bundle import Bundle
from app.models.forecaster import Forecast
from app.regions import registry
from app.regions.record import RegionRecord
from app.service import Service
from app.track_record import issuing

BULK_REVISIONS = 2000  # more than this at once are taken for history without being read


def watch(service: Service) -> None:
    active, by_region = registry.ready(service), defaultdict(list)
    for subscription in subscriptions.every(service):
        if subscription.enabled and subscription.region in active:
            by_region[subscription.region].append(subscription)
    for name, watching in by_region.items():
        _watch_region(service, name, watching)


def _watch_region(service: Service, name: str, watching: list[Subscription]) -> None:
    with region_cache.view(service, name) as region:
        forecast = region.forecaster.forecast(answers.window_start(service))
        answer = answers.forecast_answer(service, region, forecast)
        bundle, version = region.bundle, region.version
        record = region.record

    def news(since: int) -> tuple[Cause, int]:
        """What has happened since a version, and the version up to which that is dealt with."""
        if recent := _recent_events(service, record, since, version):
            # An event stamped by a fast clock stays news until the forecast has taken it in.
            early = [event.sequence - 1 for event in recent if event.time_us >= forecast.start_us]
            return Cause.RECENT_EVENT, min(early, default=version)
        if record.sequence > since or _has_history_changed(service, record, since, version):
            return Cause.HISTORY, version
        return Cause.TIME, version

    news_since = {since: news(since) for since in {each.version for each in watching}}
    changed = []
    for subscription in watching:
        condition = Condition.model_validate_json(subscription.condition)
        holds, probability, level = _reading(condition, forecast, bundle)
        cause, judged = news_since[subscription.version]
        before = Crossing(
            Phase(subscription.phase), subscription.rearm_below, subscription.false_since_us
        )
        after = before.step(
            holds=holds,
            probability=probability,
            level=level,
            cause=Cause.HISTORY if cause is Cause.TIME and answer.data.status == "stale" else cause,
            now_us=service.clock(),
        )
        if after != before or (cause is not Cause.TIME and judged != subscription.version):
            fires = after.phase is Phase.FIRED and before.phase is not Phase.FIRED
            alert = _alert(subscription, condition, probability, answer) if fires else None
            changed.append((subscription, asdict(after) | {"version": judged}, alert))
    if changed:
        with service.database.write(only_events=True) as write:
            for subscription, state, alert in changed:
                if store.update_subscription(write, subscription, **state) and alert:
                    deliveries.enqueue(
                        write, subscription, "forecast.alert", alert, service.clock()
                    )


def _alert(
    to: Subscription, condition: Condition, probability: float, answer: answers.ForecastAnswer
) -> dict[str, Any]:
    return {
        "subscription": to.id,
        "region": to.region,
        "condition": condition.model_dump(exclude_none=True),
        **({} if condition.rule else {"probability": probability}),
        "forecast": answer.model_dump(mode="json"),
    }


def _reading(condition: Condition, forecast: Forecast, bundle: Bundle) -> tuple[bool, float, float]:
    """Whether the condition holds, the probability that it follows, and that one's level.

    A rule follows the chance of a large event, and its level is that chance when it fires.
    """
    manifest = bundle.manifest
    distribution = forecast.distributions[manifest.default_model]
    if condition.magnitude is None or condition.probability is None:
        probability = distribution.probability(manifest.mc + issuing.LARGE)
        return any(map(condition.names, forecast.fired)), probability, probability
    probability = distribution.probability(condition.magnitude)
    return probability > condition.probability, probability, condition.probability


def _recent_events(service: Service, region: RegionRecord, since: int, until: int) -> list[Any]:
    """The region's events of the last hour that were stored between two versions."""
    recent_us = service.clock() - issuing.RECENT_US
    with service.database.read() as connection:
        came = arrivals.recent(connection, recent_us, region.counting.lowest_reported, since)
    with region_cache.view(service, region.name) as viewed:
        return viewed.intake.reaching([e for e in came if e.sequence <= until], region.mc)


def _has_history_changed(service: Service, region: RegionRecord, since: int, until: int) -> bool:
    """Whether older events in or near the region came or went between two versions."""
    with service.database.read() as connection:
        if arrivals.more_than(connection, BULK_REVISIONS, since):
            return True
        lowest = region.counting.lowest_reported
        came, went = event_store.changes(connection, since, until, region.area, lowest)
    return any(time_us < service.clock() - issuing.RECENT_US for time_us, *_ in came + went)
