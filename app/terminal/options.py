"""The arguments of every command that reads catalogs."""

from pathlib import Path
from typing import Annotated

import typer

_PANEL = "Reading files"

Files = Annotated[
    list[Path],
    typer.Argument(
        help="Catalogs: CSV, TSV, xlsx, FDSN text, QuakeML, SeisComP XML, JSON or ZMAP.",
        show_default=False,
    ),
]
Column = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=HEADER",
        help="The column that holds a field, such as magnitude=ML; id= ignores one. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
DayFirst = Annotated[
    bool | None,
    typer.Option(
        "--day-first/--month-first",
        help="Whether 01/02/2024 is 1 February or 2 January.",
        rich_help_panel=_PANEL,
    ),
]
Timezone = Annotated[
    str | None,
    typer.Option(
        "--timezone",
        metavar="ZONE",
        help="The zone of times that name none, such as Asia/Tokyo or UTC+8. Default: UTC.",
        rich_help_panel=_PANEL,
    ),
]
SkipBadRows = Annotated[
    bool,
    typer.Option(
        "--skip-bad-rows",
        help="Leave out rows that cannot be read, and count them.",
        rich_help_panel=_PANEL,
    ),
]
