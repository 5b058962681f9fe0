"""Text whose cells are parted by blanks, where an empty cell shows only by its position."""

import re
from collections.abc import Sequence
from itertools import pairwise

import polars as pl

from app.formats.tables import JOINT

Spans = Sequence[tuple[int, int]]  # where each name of the header starts and ends

_NAME = re.compile(r"\S+( ([(\[]\S+|km\b|UTC\b))*")  # with its unit
_TWO_WORDS = re.compile(r"[^\W\d][.,]? \S")
# NOA writes 2021 JAN 1 00 38 24.3.
_SPACED_TIME = JOINT.join([r"^(\d{4})", "([A-Z]{3})", *[r"(\d\d?)"] * 4])


def records(lines: pl.Series, header: str) -> pl.Series:
    """Each word is a cell, unless the line's place under `header` shows otherwise."""
    by_word = lines.str.strip_chars().str.replace_all(r"\s+", JOINT)
    if by_word.str.contains(_SPACED_TIME).any():
        return by_word.str.replace(_SPACED_TIME, f"$1-$2-$3{JOINT}$4:$5:$6")
    if not (names := [name.span() for name in _NAME.finditer(header)]):
        return by_word
    doubtful = by_word.str.count_matches(JOINT) != len(names) - 1
    for start, end in names:
        doubtful |= lines.str.slice(start, end - start).str.strip_chars() == ""
    if not doubtful.any():
        return by_word
    rows = doubtful.arg_true()
    mended = [_by_position(line, names) or _by_word(line, names) for line in lines[rows]]
    return by_word.scatter(rows, mended)


def _by_position(line: str, names: Spans) -> str | None:
    """The record of a line whose cells each stand under one name; None for any other line."""
    cells: list[list[str]] = [[] for _ in names]
    column, last_end = 0, -2
    for word in re.finditer(r"\S+", line):
        start, end = word.span()
        above = [i for i, (left, right) in enumerate(names) if start < right and left < end]
        if len(above) == 1:
            column = above[0]
        elif above or start - last_end > 1:
            return None
        cells[column].append(word[0])
        last_end = end
    # A row that ends early may have been cut off, so it is left to be found too short.
    return JOINT.join(map(" ".join, cells)) if cells[-1] else None


def _by_word(line: str, names: Spans) -> str:
    """A cell for each word, and one too many where a text of several words hides an empty cell."""
    words = line.split()
    is_shifted = len(words) == len(names) and any(
        _is_column(*gap.span(), names) and _TWO_WORDS.search(line, gap.end())
        for gap in re.finditer(r"(?<=\S)\s{2,}", line)
    )
    return JOINT.join([*words, "?"] if is_shifted else words)


def _is_column(start: int, end: int, names: Spans) -> bool:
    """Whether this stretch of a line lies under a padded name, and is wider than its column."""
    return any(
        start <= left and right <= end and end - start > following - left > right - left + 1
        for (left, right), (following, _) in pairwise(names)
    )
