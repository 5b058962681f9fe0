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
    root = tree.getroot().tag.rpartition("}")[2]
    if root != "quakeml":
        raise InvalidInput(f"the file is <{root}> markup, not QuakeML")
    if tree.docinfo.doctype:
        raise InvalidInput(_NO_ENTITIES)


def _row(event: Element, tags: _Tags) -> tuple[Any, ...]:
    """The `line` and `_FIELDS`. Touching an element is the main cost, so each is touched once."""
    origins, magnitudes = [], []
    event_type = place = agency = None
    updated = ""
    for child in event[:]:
        tag = child.tag
        if tag == tags.origin:
            origins.append(child)
        elif tag == tags.magnitude:
            magnitudes.append(child)
        elif tag == tags.type:
            event_type = child.text
        elif tag == tags.description:
            if place is None or _text(child, tags.type) == "region name":
                place = _text(child, tags.text)
        elif tag == tags.creationInfo:
            agency, updated = _text(child, tags.agencyID), _text(child, tags.creationTime) or ""

    # A revision brings a new origin or magnitude to an old event: the latest creation counts.
    time = latitude = longitude = depth = status = magnitude = scale = None
    for child in _preferred(origins, event, tags.preferredOriginID, tags):
        tag = child.tag
        if tag == tags.time:
            time = _text(child, tags.value)
        elif tag == tags.latitude:
            latitude = _text(child, tags.value)
        elif tag == tags.longitude:
            longitude = _text(child, tags.value)
        elif tag == tags.depth:
            depth = _text(child, tags.value)
        elif tag == tags.evaluationStatus:
            status = child.text
        elif tag == tags.creationInfo:
            updated = max(updated, _text(child, tags.creationTime) or "")
    for child in _preferred(magnitudes, event, tags.preferredMagnitudeID, tags):
        tag = child.tag
        if tag == tags.mag:
            magnitude = _text(child, tags.value)
        elif tag == tags.type:
            scale = child.text
        elif tag == tags.evaluationStatus and child.text == "rejected":
            magnitude = scale = None
            break
        elif tag == tags.creationInfo:
            updated = max(updated, _text(child, tags.creationTime) or "")

    event_id, source = _identity(event.get("publicID", ""), agency)
    problem = None if origins else _NO_ORIGIN
    return (
        *(event.sourceline, event_id, time, latitude, longitude, depth, status, magnitude, scale),
        *(event_type, place, source, updated, problem),
    )


def _preferred(choices: list[Element], event: Element, pointer: str, tags: _Tags) -> Any:
    """The parts of the preferred choice; if none is named, of the first that was not rejected."""
    if len(choices) > 1:
        wanted = (_text(event, pointer) or "").strip()
        choices = [c for c in choices if c.get("publicID") == wanted] or sorted(
            choices, key=lambda choice: _text(choice, tags.evaluationStatus) == "rejected"
        )
    return choices[0][:] if choices else ()


def _text(parent: Element, tag: str) -> Any:
    """As `findtext`, in a fraction of its time."""
    for child in parent[:]:
        if child.tag == tag:
            return child.text
    return None


def _identity(uri: str, agency: str | None) -> tuple[str, str | None]:
    """The id and the source."""
    if uri.startswith(OUR_IDS):
        name = uri.removeprefix(OUR_IDS)
        return _ESCAPE.sub(lambda m: chr(int(m[1], 16)), name) if "~" in name else name, agency
    authority = uri.partition(":")[2].lstrip("/").partition("/")[0]
    return short_id(uri), publisher(authority) or (agency and agency.lower())
