"""What a reproduction prints and saves."""

import csv
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import orjson
import rich.box
import rich.table
from matplotlib.figure import Figure
from rich.console import Console

from training.plots import styled


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    text_columns: int = 1  # the others hold numbers


@dataclass(frozen=True)
class Report:
    """`tables` and `drawings` are keyed by the stem of their file, `files` by its name."""

    figures: dict[str, dict[str, float]]
    tables: dict[str, Table]
    drawings: Mapping[str, Callable[[], Figure]]
    files: Mapping[str, bytes] = field(default_factory=dict)

    def json(self) -> str:
        return orjson.dumps(self.figures, option=orjson.OPT_INDENT_2).decode()

    def show(self) -> None:
        console = Console(markup=False, highlight=False)
        for table in self.tables.values():
            console.print(table.title, style="bold")
            grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
            for column, name in enumerate(table.header):
                is_text = column < table.text_columns
                grid.add_column(name, justify="left" if is_text else "right", overflow="fold")
            for row in table.rows:
                grid.add_row(*row)
            console.print(grid)
            console.print(f"{table.note}\n" if table.note else "", style="dim")

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "results.json").write_text(self.json() + "\n")
        for name, table in self.tables.items():
            with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([table.header, *table.rows])
        for name, content in self.files.items():
            (folder / name).write_bytes(content)
        with styled():
            for name, draw in self.drawings.items():
                draw().savefig(folder / f"{name}.png")


def cell(value: float | None, style: str) -> str:
    """A formatted number; empty where there is none."""
    return "" if value is None or math.isnan(value) else format(value, style)
