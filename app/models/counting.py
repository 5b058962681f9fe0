"""Which events a region counts, and on which magnitude scale."""

from functools import cached_property
from typing import Annotated

from pydantic import BaseModel, Field

from app.models.conversion import Conversion
from app.seismology.area import Area

CONVERSION_MARGIN = 1.0  # how far below Mc a magnitude may be, and still count once converted

Corner = tuple[Annotated[float, Field(ge=-540, le=540)], Annotated[float, Field(ge=-90, le=90)]]
Outline = Annotated[tuple[Corner, ...], Field(min_length=3, description="Longitude and latitude")]
Mc = Annotated[float, Field(ge=-5, le=10)]
BinWidth = Annotated[float, Field(gt=0, le=1)]


class Counting(BaseModel, frozen=True, allow_inf_nan=False):
    """Those inside the outline that reach Mc once converted. Equal ones count the same events."""

    outline: Outline
    mc: Mc
    bin_width: BinWidth
    magnitude_type: str | None = None
    conversion: Conversion | None = None

    @cached_property
    def area(self) -> Area:
        return Area(self.outline)

    @property
    def lowest_reported(self) -> float:
        """An event that is reported as smaller cannot count."""
        return self.mc - CONVERSION_MARGIN
