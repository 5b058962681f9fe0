"""The choices of every command that reads or writes catalogs. Light, so that help is instant."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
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


class MissingOptions(InvalidInput):
    """A file can be read only with more options: pairs of a name and a likely value."""

    def __init__(self, reason: str, options: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(reason)
        self.options = options

    @property
    def words(self) -> list[str]:
        """The options as a command line has them."""
        return [word for name, value in self.options for word in (f"--{name}", value)]

    def advising(self, whole: str) -> InvalidInput:
        """The same refusal, with the `whole` command or request that has the options."""
        blanks = [word for word in ("NAME", "ZONE") if any(word in v for _, v in self.options)]
        check = f"Fill in {' and '.join(blanks)}" if blanks else "Check that this is what you mean"
        advice = f".\n{check}, and try again with:\n  {whole}" if self.options else ""
        return InvalidInput(f"{self.args[0]}{advice}")

    def __str__(self) -> str:
        return str(self.advising(shlex.join(self.words)))


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)  # field: header, or "" for none
    day_first: bool | None = None  # None: as the headers or the dates themselves show
    skip_bad_rows: bool = False
    timezone: str | None = None  # of times whose file names none

    @classmethod
    def of(
        cls,
        column: Iterable[str] | None,
        day_first: bool | None,
        skip_bad_rows: bool = False,
        timezone: str | None = None,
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
        return cls(columns, day_first, skip_bad_rows, timezone)
