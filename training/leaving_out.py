"""Areas and periods that pretraining may not read, so that they stay a fair test."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from app.errors import InvalidInput
from app.seismology.area import Area
from app.seismology.boxes import WORLD, parse_area
from app.seismology.catalog import Catalog
from app.seismology.times import to_us

OPTION = "--leave-out"


@dataclass(frozen=True)
class LeftOut:
    area: Area
    from_us: int | None  # None is at all times

    @classmethod
    def parse(cls, text: str) -> Self:
        """`SOUTH,NORTH,WEST,EAST` or `world`, and then perhaps `,FROM`."""
        parts = text.split(",")
        if len(parts) != (2 if parts[0].strip().lower() in WORLD else 5):
            return cls(parse_area(text, OPTION), None)
        try:
            from_us = to_us(datetime.fromisoformat(parts[-1].strip()))
        except ValueError:
            raise InvalidInput(
                f"{OPTION}: {parts[-1]!r} is not a date such as 2011-01-01."
            ) from None
        return cls(parse_area(",".join(parts[:-1]), OPTION), from_us)

    def taken_from(self, catalog: Catalog) -> Catalog:
        """What remains of a catalog.

        One that lies mostly in the area ends there and then: its fringe alone would read as a
        region that had fallen quiet.
        """
        dropped = self.area.contains(catalog.latitude, catalog.longitude)
        dropped |= 2 * dropped.sum() > len(catalog)
        if self.from_us is not None:
            dropped &= catalog.time_us >= self.from_us
        return catalog[~dropped]
