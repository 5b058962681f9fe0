"""A region as it is stored: its area, Mc and magnitude scale, and the bundle that it names."""

import re
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel

from app.errors import NotReady
from app.models.conversion import MAX_SHIFT, Conversion
from app.models.counting import BinWidth, Counting, Mc, Outline
from app.seismology.area import Area

USUAL_BIN_WIDTH = 0.1
EVENTS_FOR_MC = 50  # from so many, Mc and the rounding of magnitudes are found


class Definition(BaseModel, frozen=True, allow_inf_nan=False):
    """A null `mc` or `bin_width` is yet to be found from the region's events."""

    outline: Outline
    mc: Mc | None = None
    # The ids of the feeds that had read their history when Mc was found; null if it was stated.
    mc_found_with: tuple[int, ...] | None = None
    bin_width: BinWidth | None = None
    magnitude_type: str | None = None
    conversion: Conversion | None = None
    display_name: str | None = None

    @property
    def lowest_fetched(self) -> float | None:
        """The magnitude from which feeds ask for events; None for all of them.

        It lies below Mc, as a conversion may lift those events and their rate corrects it. Finding
        Mc does not change it, so that a feed need not read its history twice.
        """
        stated = self.mc if self.mc_found_with is None else None
        mc = lowest_mc(Area(self.outline)) if stated is None else stated
        return None if mc is None else mc - MAX_SHIFT


class Coming(BaseModel, frozen=True):
    """What a region is about to become."""

    bundle_id: str
    definition: Definition


@dataclass(frozen=True)
class RegionRecord:
    """One state of a region. Each change stores a new one, and the earlier ones stay."""

    sequence: int
    name: str
    bundle_id: str
    activated_us: int
    fallback: int | None  # the sequence of the state that a rollback returns to
    definition: Definition

    @property
    def display_name(self) -> str:
        """What sentences call the region."""
        words = (word[:1].upper() + word[1:] for word in re.split("[-_]", self.name))
        return self.definition.display_name or " ".join(words)

    @cached_property
    def area(self) -> Area:
        return Area(self.definition.outline)

    @property
    def has_mc(self) -> bool:
        return self.definition.mc is not None

    @property
    def mc(self) -> float:
        """Raises `NotReady` until it has been found."""
        if self.definition.mc is None:
            raise NotReady(
                f"region {self.name!r} is waiting for {EVENTS_FOR_MC} events to find its Mc from. "
                "Import a catalog, or add a feed and let it read its history; or state Mc with "
                f"`quakecast region add {self.name} --mc M`."
            )
        return self.definition.mc

    @cached_property
    def counting(self) -> Counting:
        """Raises `NotReady` until Mc has been found."""
        known = {"mc": self.mc, "bin_width": self.definition.bin_width or USUAL_BIN_WIDTH}
        return Counting(**vars(self.definition) | known)

    @property
    def lowest_fetched(self) -> float | None:
        return self.definition.lowest_fetched


def lowest_mc(area: Area) -> float | None:
    """For a continent or more, the M4.5 from which worldwide catalogs are complete.

    The magnitudes of so large an area would give the Mc of its densest network.
    """
    west, south, east, north = area.bounds
    return 4.5 if (east - west) * (north - south) > 2500 else None
