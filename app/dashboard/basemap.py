"""The ground under a map, and the place that a reader has typed."""

import difflib
import re
from functools import lru_cache

import numpy as np
from pydantic import BaseModel, Field

from app import geography
from app.errors import InvalidInput, NotFound
from app.geography import Box, Town
from app.geography.outlines import Lines
from app.seismology.area import Area

TOWNS = 250  # more than a wall screen has room to name

_DEGREES = r"([-+]?\d+(?:\.\d+)?)\s*°?\s*"
_COORDINATES = re.compile(rf"{_DEGREES}([NS]?)(?:\s*[,;]\s*|\s+){_DEGREES}([EW]?)", re.IGNORECASE)


class Land(BaseModel):
    """GeoJSON. Past the date line, longitudes run over 180."""

    type: str = "MultiPolygon"
    coordinates: list[Lines]


class Basemap(BaseModel):
    """Rings and lines are lists of [longitude, latitude], with the longitudes of the request."""

    land: Lines
    lakes: Lines
    borders: Lines
    towns: list[Town] = Field(description="Spread over the box, the largest first.")


class Place(BaseModel):
    name: str | None = Field(description="Null for coordinates that are far from any town.")
    latitude: float
    longitude: float


@lru_cache(maxsize=32)
def land_around(area: Area) -> Land:
    rings = geography.land(geography.surroundings(area.bounds))
    return Land(coordinates=[[ring] for ring in rings])


def basemap(box: Box) -> Basemap:
    west, south, east, north = box
    if west >= east or south >= north:
        raise InvalidInput("east must be greater than west, and north greater than south")
    return Basemap(
        land=geography.land(box),
        lakes=geography.lakes(box),
        borders=geography.borders(box),
        towns=geography.towns(box, TOWNS),
    )


def place(text: str, area: Area) -> Place:
    """Coordinates, or the largest town of that name in the area."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if found := _COORDINATES.fullmatch(text):
        latitude = float(found[1]) * (-1 if found[2].upper() == "S" else 1)
        longitude = float(found[3]) * (-1 if found[4].upper() == "W" else 1)
        if abs(latitude) > 90 or not -180 <= longitude <= 360:
            raise InvalidInput(f"“{text}” is not on Earth. Give the latitude, then the longitude.")
        longitude = round(longitude - 360 * (longitude > 180), 6)
        nearby = geography.nearest_town(latitude, longitude)
        return Place(name=nearby.text if nearby else None, latitude=latitude, longitude=longitude)
    for town in geography.towns_named(text):
        if area.contains(np.array([town.latitude]), np.array([town.longitude]))[0]:
            return Place(name=town.name, latitude=town.latitude, longitude=town.longitude)
    names = [town.name for town in geography.towns(area.bounds, TOWNS)]
    alike = difflib.get_close_matches(text.title(), names, 1, cutoff=0.65)
    raise NotFound(
        f"No town in the region is listed as “{text}”. {f'Is it {alike[0]}? ' if alike else ''}"
        "Spell it as the map does, or give a latitude and a longitude such as 42.79, 13.09."
    )
