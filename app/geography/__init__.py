"""Shores, borders and towns: what a reader finds their way by."""

from app.geography.outlines import Box, borders, lakes, land, surroundings
from app.geography.places import Nearby, Town, nearest_town, towns, towns_named

__all__ = [
    "Box",
    "Nearby",
    "Town",
    "borders",
    "lakes",
    "land",
    "nearest_town",
    "surroundings",
    "towns",
    "towns_named",
]
