"""Events out, a batch at a time. Each batch is a frame with the columns of `Event`."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import polars as pl

from app.formats.checks import SCHEMA
from app.formats.event import Event
from app.formats.event_types import STANDARD_TYPES, is_earthquake, standard_type
from app.formats.options import Format
from app.formats.publishers import CONTRIBUTOR
from app.formats.quakeml import OUR_IDS
from app.formats.tables import FDSN_COLUMNS

BATCH_EVENTS = 10_000
_APART = "\0"  # which no id holds; a list of lists is slow to convert
Batches = Iterable[pl.DataFrame]


def batched(events: Iterable[Event]) -> Iterator[pl.DataFrame]:
    events = iter(events)
    while batch := [*islice(events, BATCH_EVENTS)]:
        *columns, aliases = zip(*batch, strict=True)
        joined = pl.Series([_APART.join(names) or None for names in aliases], dtype=pl.String)
        yield pl.DataFrame([*columns, joined.str.split(_APART).fill_null([])], SCHEMA, orient="col")


def iso_time(time_us: str) -> pl.Expr:
    """A column of microseconds as ISO 8601 ending in `Z`, with a fraction where there is one."""
    return pl.col(time_us).cast(pl.Datetime("us")).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")


def safe_csv(frames: Batches) -> Iterator[bytes]:
    """Any table as CSV. Text that a spreadsheet would run as a formula gets an apostrophe."""
    for i, frame in enumerate(frames):
        safe = frame.with_columns(_defused(pl.col(pl.String)))
        yield safe.write_csv(include_header=i == 0).encode()


def _defused(text: pl.Expr) -> pl.Expr:
    return text.str.replace(r"^('*\s*[=+\-@]|[\t\r])", "'$1")


def _plain(batch: pl.DataFrame) -> pl.DataFrame:
    return batch.select(
        iso_time("time_us").alias("time"),
        *("latitude", "longitude", "depth_km", "magnitude", "id", "magnitude_type", "event_type"),
        *("place", "source", iso_time("updated_us").alias("updated_at"), "aliases"),
    )


def plain_csv(batches: Batches) -> Iterator[bytes]:
    aliases = pl.col("aliases").list.join(",").replace("", None)
    batches = chain([SCHEMA.to_frame()], batches)  # a header even with no events
    return safe_csv(_plain(batch).with_columns(aliases) for batch in batches)


def geojson(batches: Batches) -> Iterator[bytes]:
    """RFC 7946. Its third coordinate is a height, so the depth is among the properties."""
    feature = pl.struct(
        type=pl.lit("Feature"),
        id="id",
        geometry=pl.struct(
            type=pl.lit("Point"), coordinates=pl.concat_list("longitude", "latitude")
        ),
        properties=pl.struct(pl.exclude("latitude", "longitude")),
    )
    yield b'{"type":"FeatureCollection","features":['
    for i, batch in enumerate(batch for batch in batches if len(batch)):
        yield (b",\n" if i else b"\n") + _joined(_plain(batch), feature.struct.json_encode(), ",\n")
    yield b"\n]}\n"


def fdsn_text(batches: Batches) -> Iterator[bytes]:
    """Version 1.2. The format has no quoting, so bars and line breaks in text become spaces."""

    def text(name: str) -> pl.Expr:
        return _defused(pl.col(name).str.replace_all(r"[|\p{Cc}]", " ").str.replace(r'^\s*"', "'"))

    cells = [
        *(
            text("id"),
            iso_time("time_us").str.strip_suffix("Z"),
            *map(pl.col, ("latitude", "longitude", "depth_km")),
        ),
        *(text("source"), text("source"), pl.lit(CONTRIBUTOR), text("id"), text("magnitude_type")),
        *(pl.col("magnitude"), pl.lit(""), text("place"), text("event_type")),
    ]
    line = pl.concat_str([cell.cast(pl.String).fill_null("") for cell in cells], separator="|")
    yield f"#{FDSN_COLUMNS}\n".encode()
    for batch in batches:
        yield _joined(batch, line + "\n")


def quakeml(batches: Batches) -> Iterator[bytes]:
    """QuakeML 1.2, valid by its schema."""
    yield (
        b'<?xml version="1.0" encoding="UTF-8"?>\n<q:quakeml xmlns="http://quakeml.org/xmlns/bed/1.2"'
        b' xmlns:q="http://quakeml.org/xmlns/quakeml/1.2">\n'
        b'<eventParameters publicID="smi:quakecast/events">\n'
    )
    for batch in batches:
        types = {name: _listed_type(name) for name in batch["event_type"].drop_nulls().unique()}
        keys = pl.Series([_escaped_id(name) for name in batch["id"]], dtype=pl.String)
        yield _joined(batch.with_columns(pl.col("event_type").replace(types), id=keys), _event())
    yield b"</eventParameters>\n</q:quakeml>\n"


WRITERS = {
    Format.CSV: plain_csv,
    Format.GEOJSON: geojson,
    Format.QUAKEML: quakeml,
    Format.TEXT: fdsn_text,
}


def _event() -> pl.Expr:
    def optional(template: str, *values: pl.Expr | str) -> pl.Expr:
        return pl.format(template, *values).fill_null("")

    def text(name: str, limit: int | None = None) -> pl.Expr:
        legal = pl.col(name).str.slice(0, limit).str.replace_all(r"[\p{Cc}\ufffe\uffff]", " ")
        return legal.str.replace_many(["&", "<", ">"], ["&amp;", "&lt;", "&gt;"])

    return pl.concat_str(
        pl.format(f'<event publicID="{OUR_IDS}{{}}">', "id"),
        optional("<type>{}</type>", "event_type"),
        optional(
            "<description><text>{}</text><type>region name</type></description>", text("place")
        ),
        pl.lit("<creationInfo>"),
        optional("<agencyID>{}</agencyID>", text("source", 64)),
        optional("<creationTime>{}</creationTime>", iso_time("updated_us")),
        pl.format(
            "</creationInfo><preferredOriginID>smi:quakecast/origin/{}</preferredOriginID>"
            '<origin publicID="smi:quakecast/origin/{}"><time><value>{}</value></time>'
            "<latitude><value>{}</value></latitude><longitude><value>{}</value></longitude>",
            *("id", "id", iso_time("time_us"), "latitude", "longitude"),
        ),
        optional("<depth><value>{}</value></depth>", (pl.col("depth_km") * 1000).round(6)),
        pl.lit("</origin>"),
        optional(
            "<preferredMagnitudeID>smi:quakecast/magnitude/{}</preferredMagnitudeID>"
            '<magnitude publicID="smi:quakecast/magnitude/{}">'
            "<mag><value>{}</value></mag>{}</magnitude>",
            *("id", "id", "magnitude", optional("<type>{}</type>", text("magnitude_type", 32))),
        ),
        pl.lit("</event>\n"),
    )


def _listed_type(event_type: str) -> str:
    """The nearest type on the standard's list that is used, or left out, in the same way."""
    if (name := standard_type(event_type)) in STANDARD_TYPES:
        return name
    return "not reported" if is_earthquake(name) else "other event"


def _escaped_id(event_id: str) -> str:
    """A resource identifier allows few characters, and no percent sign."""
    return re.sub(r"[^A-Za-z0-9_.-]", lambda found: f"~{ord(found[0]):x}~", event_id)


def _joined(batch: pl.DataFrame, text: pl.Expr, separator: str = "") -> bytes:
    return str(batch.select(text.str.join(separator)).item()).encode()
