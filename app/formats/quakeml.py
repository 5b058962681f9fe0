"""QuakeML 1.2, streamed: each event's preferred origin and magnitude."""

import re
from collections.abc import Iterator
from types import SimpleNamespace
from typing import IO, Any

from lxml import etree

from app.errors import InvalidInput, TooLarge
from app.formats.cells import Cells, in_batches
from app.formats.publishers import publisher, short_id

MAX_EVENT_BYTES = 32 << 20  # a great earthquake with all its picks takes about a third
OUR_IDS = "smi:quakecast/event/"
_CHUNK_BYTES = 1 << 16
_FIELDS = (
    *("id", "time", "latitude", "longitude", "depth_m", "status", "magnitude", "magnitude_type"),
    *("event_type", "place", "source", "updated_at", "problem"),
)
_NO_ENTITIES = "the XML has a DOCTYPE or entities; QuakeML needs neither, and they are refused"
_NO_ORIGIN = "the event has no origin"

_NAMES = (
    "event origin magnitude description preferredOriginID preferredMagnitudeID type text time "
    "latitude longitude depth mag value evaluationStatus creationInfo creationTime agencyID"
)
_ESCAPE = re.compile(r"~(10[0-9a-f]{4}|(?!d[89a-f]..~)[1-9a-f][0-9a-f]{0,4})~")  # of a character

_Tags = SimpleNamespace  # each of `_NAMES` in the document's namespace
Element = Any  # lxml's own type is private


def read_quakeml(file: IO[bytes]) -> Cells:
    return Cells(in_batches(_rows(file), _FIELDS))


def _rows(file: IO[bytes]) -> Iterator[tuple[Any, ...]]:
    # Leave collect_ids alone: turning it off makes libxml2 load an outside DTD.
    parser: Any = etree.XMLPullParser(
        tag="{*}event",
        resolve_entities=False,
        no_network=True,
        remove_blank_text=True,
        remove_comments=True,
    )
    tags, pending = None, 0
    try:
        while chunk := file.read(_CHUNK_BYTES):
            parser.feed(chunk if tags or pending else chunk.lstrip())
            pending += len(chunk)
            for _, event in parser.read_events():
                if tags is None:
                    _check_document(event.getroottree())
                    namespace = event.tag.removesuffix("event")
                    tags = _Tags(**{name: namespace + name for name in _NAMES.split()})
                if event.tag == tags.event:
                    yield _row(event, tags)
                    pending, last = 0, event
            if not pending:  # free what has been read
                del last.getparent()[: last.getparent().index(last)]
            if pending > MAX_EVENT_BYTES:
                raise TooLarge(f"the XML has over {MAX_EVENT_BYTES >> 20} MiB for one event")
        _check_document(parser.close().getroottree())
    except etree.XMLSyntaxError as error:
        if "depth in document" in error.msg:
            raise TooLarge("the XML is nested more than 256 deep") from None
        if re.search("(?i)entity (ampli|nest|ref.* loop)|external entity", error.msg):
            raise InvalidInput(_NO_ENTITIES) from None
        raise InvalidInput(f"the XML is broken or cut short: {error.msg}") from None


def _check_document(tree: Element) -> None:
    root = etree.QName(tree.getroot()).localname
    if root != "quakeml":
        raise InvalidInput(f"the file is <{root}> markup, not QuakeML")
    if tree.docinfo.doctype:
        raise InvalidInput(_NO_ENTITIES)


def _row(event: Element, tags: _Tags) -> tuple[Any, ...]:
    origins, magnitudes, others = [], [], {}
    place = None
    for child in event:
        tag = child.tag
        if tag == tags.origin:
            origins.append(child)
        elif tag == tags.magnitude:
            magnitudes.append(child)
        elif tag == tags.description:
            described = {part.tag: part.text for part in child}
            if place is None or described.get(tags.type) == "region name":
                place = described.get(tags.text)
        else:
            others[tag] = child
    origin = _preferred(origins, others.get(tags.preferredOriginID), tags)
    magnitude = _preferred(magnitudes, others.get(tags.preferredMagnitudeID), tags)
    uri = event.get("publicID", "")
    made = {part.tag: part.text for part in others.get(tags.creationInfo, ())}
    event_id, source = _identity(uri, made.get(tags.agencyID))
    return (
        event.sourceline,
        event_id,
        _value(origin.get(tags.time), tags),
        _value(origin.get(tags.latitude), tags),
        _value(origin.get(tags.longitude), tags),
        _value(origin.get(tags.depth), tags),
        _text(origin.get(tags.evaluationStatus)),
        _value(magnitude.get(tags.mag), tags),
        _text(magnitude.get(tags.type)),
        _text(others.get(tags.type)),
        place,
        source,
        _updated(made, (origin, magnitude), tags),
        None if origins else _NO_ORIGIN,
    )


def _preferred(choices: list[Element], named: Element, tags: _Tags) -> dict[str, Element]:
    """The parts of the preferred choice; if none is named, of the first that was not rejected."""
    if len(choices) > 1:
        wanted = (_text(named) or "").strip()
        choices = [c for c in choices if c.get("publicID") == wanted] or sorted(
            choices, key=lambda c: c.findtext(tags.evaluationStatus) == "rejected"
        )
    return {part.tag: part for part in choices[0]} if choices else {}


def _value(quantity: Element, tags: _Tags) -> Any:
    try:
        first = quantity[0]
    except (TypeError, IndexError):  # absent, or empty
        return None
    return first.text if first.tag == tags.value else quantity.findtext(tags.value)


def _text(element: Element) -> str | None:
    return None if element is None else element.text


def _updated(
    made: dict[str, str], chosen: tuple[dict[str, Element], ...], tags: _Tags
) -> str | None:
    """The latest creation time: a revision brings a new origin or magnitude to an old event."""
    latest = made.get(tags.creationTime) or ""
    for parts in chosen:
        if (info := parts.get(tags.creationInfo)) is not None:
            for time in info.iterchildren(tags.creationTime):
                latest = max(latest, time.text or "")
    return latest or None


def _identity(uri: str, agency: str | None) -> tuple[str, str | None]:
    """The id and the source."""
    if uri.startswith(OUR_IDS):
        name = uri.removeprefix(OUR_IDS)
        return _ESCAPE.sub(lambda m: chr(int(m[1], 16)), name) if "~" in name else name, agency
    authority = uri.partition(":")[2].lstrip("/").partition("/")[0]
    return short_id(uri), publisher(authority) or (agency and agency.lower())
