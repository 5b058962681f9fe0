"""Feeds. They are added on the command line, so that no request chooses where we connect."""

from fastapi import APIRouter
from pydantic import BaseModel

from app.feeds import following
from app.feeds.following import FeedHealth
from app.http.dependencies import Served
from app.regions import registry

router = APIRouter(tags=["Feeds"])


class Feeds(BaseModel):
    feeds: list[FeedHealth]


@router.get("/v1/feeds")
def list_feeds(service: Served, region: str | None = None) -> Feeds:
    """The event services that are followed, and how each is doing."""
    return Feeds(feeds=following.health(service, region and registry.find(service, region).name))


@router.delete("/v1/feeds/{id}", status_code=204)
def remove_feed(service: Served, id: int) -> None:
    """Stop following a service. The events that it brought stay."""
    following.remove(service, str(id))
