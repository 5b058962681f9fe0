"""Feeds. They are added on the command line, so that no request chooses where we connect."""

from fastapi import APIRouter
from pydantic import BaseModel

from app.api.dependencies import Served
from app.services import feeds
from app.services.feeds import FeedHealth

router = APIRouter(tags=["Feeds"])


class Feeds(BaseModel):
    feeds: list[FeedHealth]


@router.get("/v1/feeds")
def list_feeds(service: Served, region: str | None = None) -> Feeds:
    """The event services that are followed, and how each is doing."""
    return Feeds(feeds=feeds.health(service, region and service.regions.find(region).region))


@router.delete("/v1/feeds/{id}", status_code=204)
def remove_feed(service: Served, id: int) -> None:
    """Stop following a service. The events that it brought stay."""
    feeds.remove(service, str(id))
