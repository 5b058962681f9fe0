"""Areas as users write them, checked so that an error names the value that is wrong."""

from collections.abc import Sequence

import shapely

from app.errors import InvalidInput
from app.seismology.area import Area

WORLD = ("world", "all")
USAGE = "SOUTH,NORTH,WEST,EAST in degrees, such as 36,47,6,19, or world"


def parse_area(text: str, option: str = "area") -> Area:
    """`option` is what the user called it, for messages."""
    if text.strip().lower() in WORLD:
        return checked_box(-90, 90, -180, 180)
    try:
        south, north, west, east = map(float, text.replace("\N{MINUS SIGN}", "-").split(","))
    except ValueError:
        raise InvalidInput(f"{option} takes {USAGE}, not {text[:80]!r}.") from None
    return checked_box(south, north, west, east, option)


def checked_box(south: float, north: float, west: float, east: float, option: str = "area") -> Area:
    """A box that runs eastward from `west`. Across the date line, `east` is -170 or else 190."""

    def refuse(cause: str) -> InvalidInput:
        return InvalidInput(f"{option}: {cause}. It takes {USAGE}.")

    for side, value in ("south", south), ("north", north):
        if not -90 <= value <= 90:
            raise refuse(f"{side} is {value:g}, but latitudes lie from -90 to 90")
    for side, value in ("west", west), ("east", east):
        if not -360 <= value <= 360:
            raise refuse(f"{side} is {value:g}, which is no longitude")
    if south >= north:
        raise refuse(f"south ({south:g}) must be less than north ({north:g})")
    width = east - west + 360 * (east < west)
    if not 0 < width <= 360:
        raise refuse(f"west ({west:g}) and east ({east:g}) must lie up to 360 degrees apart")
    if east < west and (width > 300 or (width > 180 and east * west >= 0)):
        raise refuse(
            f"west ({west:g}) and east ({east:g}) look swapped, as the box would run {width:g} "
            "degrees around the globe"
        )
    turn = 360 * ((west + 180) // 360)
    return Area.box(
        south=south, north=north, west=west - turn, east=east - turn + 360 * (east < west)
    )


def checked_polygon(corners: Sequence[tuple[float, float]], option: str = "area") -> Area:
    """Longitudes and latitudes. Past the date line, longitudes run over 180."""
    outline = tuple(corners[:-1] if len(corners) and corners[0] == corners[-1] else corners)
    for longitude, latitude in outline:
        if not (-360 <= longitude <= 540 and -90 <= latitude <= 90):
            raise InvalidInput(
                f"{option}: [{longitude:g}, {latitude:g}] is no [longitude, latitude]."
            )
    if len(outline) < 3 or not shapely.Polygon(outline).is_valid:
        raise InvalidInput(f"{option}: the outline needs three corners, and may not cross itself.")
    west, _, east, _ = Area(outline).bounds
    if east - west > 360:
        raise InvalidInput(f"{option}: the outline spans {east - west:g} degrees of longitude.")
    return Area(outline)
