"""QuakeML 1.2, QuakeML-RT and SeisComP XML, streamed: each event's preferred origin and magnitude.

QuakeML nests origins and magnitudes in their event. The other two list them beside the events,
which refer to them by id.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from types import SimpleNamespace
from typing import IO, Any, NamedTuple

from lxml import etree

from app.errors import InvalidInput, TooLarge
from app.formats import scales
from app.formats.cells import Cells, in_batches
from app.formats.publishers import publisher, short_id

MAX_EVENT_BYTES = 32 << 20  # a great earthquake with all its picks takes about a third
OUR_IDS = "smi:quakecast/event/"
_CHUNK_BYTES = 1 << 16
_FIELDS = (
    *("id", "time", "latitude", "longitude", "depth", "status", "magnitude", "magnitude_type"),
    *("event_type", "place", "source", "updated_at", "problem"),
)
_NO_ENTITIES = "the XML has a DOCTYPE or entities; QuakeML needs neither, and they are refused"
_NO_ORIGIN = "the event has no origin"

_NAMES = (
    "event origin magnitude description preferredOriginID preferredMagnitudeID type text time "
    "latitude longitude depth mag value evaluationStatus creationInfo creationTime agencyID "
    "modificationTime originID originReference magnitudeReference"
)
_ESCAPE = re.compile(r"~(10[0-9a-f]{4}|(?!d[89a-f]..~)[1-9a-f][0-9a-f]{0,4})~")  # of a character

_Tags = SimpleNamespace  # each of `_NAMES` in the document's namespace
Element = Any  # lxml's own type is private


class _Magnitude(NamedTuple):
    id: str
    value: str | None
    scale: str | None
    origin_id: str | None
    status: str | None
    updated: str


class _Origin(NamedTuple):
    id: str
    hypocentre: tuple[str | None, ...]  # time, latitude, longitude, depth
    status: str | None
    updated: str
    magnitudes: list[_Magnitude]  # SeisComP keeps them here


class _Event(NamedTuple):
    line: int
    identity: tuple[str, str | None]  # id and source
    event_type: str | None
    place: str | None
    updated: str
    preferred_origin: str
    preferred_magnitude: str
    origins: list[_Origin]
    magnitudes: list[_Magnitude]
    references: list[str]


def read_quakeml(file: IO[bytes]) -> Cells:
    entries = _entries(file)
    first = [*islice(entries, 1)]
    is_seiscomp = any(e.getparent().tag.endswith("EventParameters") for e, _ in first)
    depth = {"depth": "depth_km" if is_seiscomp else "depth_m"}
    batches = (batch.rename(depth) for batch in in_batches(_rows(chain(first, entries)), _FIELDS))
    return Cells(batches, standard="SeisComP XML" if is_seiscomp else "QuakeML")


def _rows(entries: Iterator[tuple[Element, _Tags]]) -> Iterator[tuple[Any, ...]]:
    """The `line` and `_FIELDS` of each event."""
    origins: dict[str, _Origin] = {}
    magnitudes: dict[str, _Magnitude] = {}
    waiting: list[_Event] = []  # their origins may be anywhere in the file
    for element, tags in entries:
        tag = element.tag
        if tag == tags.event:
            if (event := _event(element, tags)).origins:
                yield _row(event)
            else:
                waiting.append(event)
        elif tag == tags.origin:
            origin = _origin(element, tags)
            origins[origin.id] = origin
            magnitudes.update((magnitude.id, magnitude) for magnitude in origin.magnitudes)
        elif tag == tags.magnitude:
            magnitude = _magnitude(element, tags)
            magnitudes[magnitude.id] = magnitude
    if origins and not waiting:
        raise InvalidInput("the XML has origins, but no event that refers to them")
    measured = defaultdict(list)
    for magnitude in magnitudes.values():
        measured[magnitude.origin_id].append(magnitude)
    for event in waiting:
        ids = dict.fromkeys((event.preferred_origin, event.preferred_magnitude, *event.references))
        ids.pop("", None)
        event.origins.extend(origins[name] for name in ids if name in origins)
        event.magnitudes.extend(magnitudes[name] for name in ids if name in magnitudes)
        event.magnitudes.extend(found for name in ids for found in measured.get(name, ()))
        yield _row(event)


def _entries(file: IO[bytes]) -> Iterator[tuple[Element, _Tags]]:
    """Each child of the event parameters, which is freed once it has been read."""
    # Leave collect_ids alone: turning it off makes libxml2 load an outside DTD.
    parser: Any = etree.XMLPullParser(
        events=("start",),
        tag=("{*}eventParameters", "{*}EventParameters"),
        resolve_entities=False,
        no_network=True,
        remove_blank_text=True,
        remove_comments=True,
    )
    lists: list[Element] = []

    def finished(end: int | None) -> Iterator[tuple[Element, _Tags]]:
        for parameters in lists:
            tags = _tags(parameters.tag[: -len("eventParameters")])
            yield from ((entry, tags) for entry in parameters[:end])
            del parameters[:end]

    pending = 0
    try:
        while chunk := file.read(_CHUNK_BYTES):
            parser.feed(chunk if lists or pending else chunk.lstrip())
            for _, parameters in parser.read_events():
                _check_document(parameters.getroottree())
                if parameters.getparent().getparent() is None:
                    yield from finished(None)
                    lists = [parameters]
            pending = 0 if lists and len(lists[0]) > 1 else pending + len(chunk)
            yield from finished(-1)  # the parser may be in the midst of the last
            if pending > MAX_EVENT_BYTES:
                raise TooLarge(f"the XML has over {MAX_EVENT_BYTES >> 20} MiB for one event")
        _check_document(parser.close().getroottree())
        yield from finished(None)
    except etree.XMLSyntaxError as error:
        if "depth in document" in error.msg:
            raise TooLarge("the XML is nested more than 256 deep") from None
        if re.search("(?i)entity (ampli|nest|ref.* loop)|external entity", error.msg):
            raise InvalidInput(_NO_ENTITIES) from None
        raise InvalidInput(f"the XML is broken or cut short: {error.msg}") from None


@lru_cache(maxsize=16)
def _tags(namespace: str) -> _Tags:
    return _Tags(**{name: namespace + name for name in _NAMES.split()})


def _check_document(tree: Element) -> None:
    root = tree.getroot().tag.rpartition("}")[2]
    if root not in ("quakeml", "seiscomp"):
        raise InvalidInput(f"the file is <{root}> markup, not QuakeML or SeisComP XML")
    if tree.docinfo.doctype:
        raise InvalidInput(_NO_ENTITIES)


def _event(element: Element, tags: _Tags) -> _Event:
    """Touching an element is the main cost, so each is touched once, here and below."""
    origins, magnitudes, references = [], [], []
    event_type = place = agency = None
    updated = origin_id = magnitude_id = ""
    for child in element[:]:
        tag = child.tag
        if tag == tags.origin:
            origins.append(_origin(child, tags))
        elif tag == tags.magnitude:
            magnitudes.append(_magnitude(child, tags))
        elif tag == tags.preferredOriginID:
            origin_id = (child.text or "").strip()
        elif tag == tags.preferredMagnitudeID:
            magnitude_id = (child.text or "").strip()
        elif tag == tags.type:
            event_type = child.text
        elif tag == tags.description:
            if place is None or _text(child, tags.type) == "region name":
                place = _text(child, tags.text)
        elif tag == tags.creationInfo:
            agency, updated = _text(child, tags.agencyID), _changed(child, tags)
        elif tag in (tags.originReference, tags.magnitudeReference):
            references.append((child.text or "").strip())
    identity = _identity(element.get("publicID", ""), agency)
    return _Event(
        *(element.sourceline, identity, event_type, place, updated),
        *(origin_id, magnitude_id, origins, magnitudes, references),
    )


def _origin(element: Element, tags: _Tags) -> _Origin:
    time = latitude = longitude = depth = status = None
    name, updated, magnitudes = element.get("publicID", ""), "", []
    for child in element[:]:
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
            updated = _changed(child, tags)
        elif tag == tags.magnitude:
            magnitudes.append(_magnitude(child, tags)._replace(origin_id=name))
    return _Origin(name, (time, latitude, longitude, depth), status, updated, magnitudes)


def _magnitude(element: Element, tags: _Tags) -> _Magnitude:
    value = scale = origin_id = status = None
    updated = ""
    for child in element[:]:
        tag = child.tag
        if tag in (tags.mag, tags.magnitude):
            value = _text(child, tags.value)
        elif tag == tags.type:
            scale = child.text
        elif tag == tags.originID:
            origin_id = (child.text or "").strip()
        elif tag == tags.evaluationStatus:
            status = child.text
        elif tag == tags.creationInfo:
            updated = _changed(child, tags)
    return _Magnitude(element.get("publicID", ""), value, scale, origin_id, status, updated)


def _changed(creation: Element, tags: _Tags) -> str:
    times = (
        c.text or "" for c in creation[:] if c.tag in (tags.creationTime, tags.modificationTime)
    )
    return max(times, default="")


def _row(event: _Event) -> tuple[Any, ...]:
    origin = _preferred_origin(event)
    magnitude = _preferred_magnitude(event, origin.id)
    # A revision brings a new origin or magnitude to an old event: the latest change counts.
    updated = max(event.updated, origin.updated, magnitude.updated)
    size = (None, None) if magnitude.status == "rejected" else (magnitude.value, magnitude.scale)
    event_id, source = event.identity
    return (
        *(event.line, event_id, *origin.hypocentre, origin.status, *size),
        *(event.event_type, event.place, source, updated, None if event.origins else _NO_ORIGIN),
    )


def _preferred_origin(event: _Event) -> _Origin:
    """If none is named, the first that was not rejected."""
    if len(event.origins) == 1:
        return event.origins[0]
    return min(
        event.origins,
        key=lambda origin: (origin.id != event.preferred_origin, origin.status == "rejected"),
        default=_Origin("", (None,) * 4, None, "", []),
    )


def _preferred_magnitude(event: _Event, origin_id: str) -> _Magnitude:
    """If none is named, the best of those that were not rejected."""
    for magnitude in event.magnitudes:
        if magnitude.id == event.preferred_magnitude != "" or len(event.magnitudes) == 1:
            return magnitude
    standing = [magnitude for magnitude in event.magnitudes if magnitude.status != "rejected"]
    if not standing:
        return _Magnitude("", None, None, None, None, "")
    standing.sort(key=lambda magnitude: magnitude.origin_id != origin_id)
    own = (origin_id, None)
    choices = [scales.Magnitude(m.value, m.scale, m.origin_id in own) for m in standing]
    return standing[scales.best(choices)]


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
