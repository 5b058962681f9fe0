"""The choices of every command that reads or writes catalogs. Light, so that help is instant."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from app.errors import InvalidInput

CLOCK_FIELDS = ("year", "month", "day", "hour", "minute", "second")
FIELDS = (
    *("time", "date", *CLOCK_FIELDS, "latitude", "longitude", "depth_km", "depth_m", "magnitude"),
    *("id", "magnitude_type", "event_type", "place", "source", "updated_at", "aliases", "status"),
)


class Format(StrEnum):
    """What events can be written as."""

    CSV = "csv"
    GEOJSON = "geojson"
    QUAKEML = "quakeml"
    TEXT = "text"  # FDSN's


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)  # field: header, or "" for none
    day_first: bool | None = None  # None: as the headers or the dates themselves show
    skip_bad_rows: bool = False

    @classmethod
    def of(
        cls, column: Iterable[str] | None, day_first: bool | None, skip_bad_rows: bool = False
    ) -> Self:
        """From what a user typed; each `column` is FIELD=HEADER."""
        columns = {}
        for choice in column or ():
            name, equals, header = choice.partition("=")
            name = name.strip().lower()
            name = {"depth": "depth_km", "mag": "magnitude"}.get(name, name)
            if not equals or name not in FIELDS:
                raise InvalidInput(
                    f"--column takes FIELD=HEADER, such as magnitude=ML, not {choice!r}. "
                    f"The fields are {', '.join(FIELDS)}."
                )
            columns[name] = header.strip()
        return cls(columns, day_first, skip_bad_rows)
