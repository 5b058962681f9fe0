"""Events on record: listing them, one event's history, and withdrawing it."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response

from app.events import ingestion, listing
from app.events.listing import EventAnswer, EventHistory, EventPage
from app.events.store import Selection
from app.formats.event import Withdrawal
from app.http.caching import CachedRoute
from app.http.dependencies import Cursor, End, EventId, KnownAt, Limit, Served, Start, as_json, us
from app.http.paging import DEFAULT_PAGE

router = APIRouter(tags=["Events"])


def _selection(
    service: Served,
    start: Start = None,
    end: End = None,
    min_magnitude: Annotated[float | None, Query(allow_inf_nan=False)] = None,
    region: Annotated[str | None, Query(description="Only events inside its area.")] = None,
    order: Literal["oldest", "newest"] = "oldest",
    known_at: KnownAt = None,
) -> Selection:
    selection = Selection(us(start), us(end), min_magnitude, newest_first=order == "newest")
    return listing.select(service, selection, region, us(known_at))


Selected = Annotated[Selection, Depends(_selection)]


def list_events(
    service: Served, selection: Selected, limit: Limit = DEFAULT_PAGE, cursor: Cursor = None
) -> Response:
    """Events in order of time, without those that were withdrawn or repeat another agency's."""
    revisions, following = listing.page(service, selection, cursor, limit)
    return as_json(EventPage(events=[*map(EventAnswer.of, revisions)], next=following))


router.add_api_route(
    "/v1/events", list_events, response_model=EventPage, route_class_override=CachedRoute
)


@router.get("/v1/events/{id:path}")
def get_event(service: Served, id: EventId, known_at: KnownAt = None) -> EventHistory:
    """An event with its revisions, by its id or an alias."""
    revisions = listing.history(service, id, us(known_at))
    return EventHistory.of(revisions[-1], revisions=[EventAnswer.of(r) for r in revisions])


@router.delete("/v1/events/{id:path}", status_code=204)
def withdraw_event(service: Served, id: EventId) -> None:
    """Withdraw an event. Its revisions stay on record, and a newer report restores it."""
    listing.history(service, id)
    with service.database.write(only_events=True) as write:
        ingestion.withdraw(write, [Withdrawal(id)])
