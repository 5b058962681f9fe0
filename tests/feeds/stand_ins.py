"""Loopback stand-ins for FDSN event services, each with the quirks of its provider."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from app.formats.event import Event
from app.seismology.times import SECOND_US, to_datetime, to_iso, to_us

HEADER = (
    "#EventID|Time|Latitude|Longitude|Depth/km|Author|Catalog|Contributor|ContributorID"
    "|MagType|Magnitude|MagAuthor|EventLocationName"
)
EMSC_TYPES = {"earthquake": "ke", "quarry blast": "km"}


def quake(id, time_us, magnitude=2.5, latitude=42.8, longitude=13.1, **others):
    others = {"magnitude_type": "ML", "event_type": "earthquake"} | others
    return Event(str(id), time_us, latitude, longitude, 9.0, magnitude, **others)


@dataclass
class Reply:
    status: int = 200
    body: str = ""
    headers: dict = field(default_factory=dict)  # a Content-Length of None leaves it out


class Service:
    """Offers only what the FDSN specification makes mandatory: QuakeML, with no `limit`."""

    formats = ("xml",)
    takes_limit = False
    cap = 10_000
    max_longitude = 180
    typed_text = True

    def __init__(self, events=()):
        self.events = {event.id: event for event in events}
        self.queries = []
        self.fault = None  # turns the proper reply into another one

    def answer(self, query):
        format = query.get("format", "xml")
        longitudes = [float(query.get(key, 0)) for key in ("minlongitude", "maxlongitude")]
        if format not in self.formats or ("limit" in query and not self.takes_limit):
            return Reply(400, "Error 400: parameter is not supported")
        if max(map(abs, longitudes)) > self.max_longitude or len(query["starttime"]) != 19:
            return Reply(400, "Error 400: bad value")
        start, end = (to_us(datetime.fromisoformat(query[k])) for k in ("starttime", "endtime"))
        found = [e for e in list(self.events.values()) if start <= e.time_us <= end]
        found = [event for event in found if self.matches(event, query)]
        found.sort(key=lambda event: -event.time_us)
        return self.reply(found[: int(query.get("limit", 10**9))], getattr(self, format), query)

    def reply(self, found, write, query):
        if len(found) > self.cap:
            return Reply(413, "too much")
        return Reply(200, write(found)) if found else Reply(204)

    def matches(self, event, query):
        return (
            float(query["minlatitude"]) <= event.latitude <= float(query["maxlatitude"])
            and self.reaches(event.magnitude, float(query.get("minmagnitude", "-inf")))
            and self.between(
                event.longitude,
                float(query.get("minlongitude", "-inf")),
                float(query.get("maxlongitude", "inf")),
            )
        )

    def reaches(self, magnitude, minimum):
        return magnitude >= minimum

    def between(self, longitude, west, east):
        return west <= longitude <= east

    def clock(self, time_us):
        return to_datetime(time_us).strftime("%Y-%m-%dT%H:%M:%S.%f")

    def text(self, events):
        lines = [HEADER + "|EventType" * self.typed_text]
        for e in events:
            line = f"{e.id}|{self.clock(e.time_us)}|{e.latitude}|{e.longitude}|{e.depth_km}|A||||"
            line += f"{e.magnitude_type}|{e.magnitude}|--|Somewhere"
            lines.append(line + f"|{e.event_type}" * self.typed_text)
        return "\n".join(lines) + "\n"

    def xml(self, events):
        rows = "".join(
            f'<event publicID="smi:test/query?eventId={e.id}"><type>{e.event_type}</type>'
            f'<origin publicID="smi:test/o{e.id}"><time><value>{to_iso(e.time_us)}</value></time>'
            f"<latitude><value>{e.latitude}</value></latitude>"
            f"<longitude><value>{e.longitude}</value></longitude>"
            f"<depth><value>{e.depth_km * 1000}</value></depth></origin>"
            f'<magnitude publicID="smi:test/m{e.id}"><mag><value>{e.magnitude}</value></mag>'
            f"<type>{e.magnitude_type}</type></magnitude></event>"
            for e in events
        )
        return (
            '<?xml version="1.0"?><q:quakeml xmlns:q="http://quakeml.org/xmlns/quakeml/1.2" '
            'xmlns="http://quakeml.org/xmlns/bed/1.2"><eventParameters publicID="smi:test/all">'
            f"{rows}</eventParameters></q:quakeml>"
        )


class Ingv(Service):
    """Cuts an answer without a word: at 100 rows with no `limit`, and at `cap` with one."""

    formats = ("xml", "text")
    takes_limit = True

    def reply(self, found, write, query):
        return super().reply(found[: self.cap if "limit" in query else 100], write, query)


class Usgs(Service):
    """Says 400 for too much, answers an empty feed for nothing, and lists an event's aliases."""

    formats = ("xml", "text", "geojson")
    takes_limit = True
    cap = 20_000
    max_longitude = 360
    typed_text = False

    def reply(self, found, write, query):
        if len(found) > self.cap:
            return Reply(400, f"{len(found)} matching events exceeds search limit of {self.cap}.")
        return Reply(200, write(found)) if found or "format" in query else Reply(204)

    def geojson(self, events):
        return _collection(
            (
                e,
                e.depth_km,
                {
                    "time": e.time_us // 1000,
                    "updated": (e.updated_us or e.time_us) // 1000,
                    "mag": e.magnitude,
                    "magType": e.magnitude_type,
                    "type": e.event_type,
                    "ids": f",{','.join((*e.aliases, e.id))},",
                },
            )
            for e in events
        )


class Emsc(Service):
    """Its JSON has minus the depth as the third coordinate, and codes for event types."""

    formats = ("xml", "text", "json")
    takes_limit = True
    max_longitude = 360
    typed_text = False

    def json(self, events):
        return _collection(
            (
                e,
                -e.depth_km,
                {
                    "time": to_iso(e.time_us),
                    "lastupdate": to_iso(e.updated_us or e.time_us),
                    "lat": e.latitude,
                    "lon": e.longitude,
                    "depth": e.depth_km,
                    "mag": e.magnitude,
                    "magtype": e.magnitude_type.lower(),
                    "evtype": EMSC_TYPES[e.event_type],
                    "unid": e.id,
                },
            )
            for e in events
        )


class Geonet(Service):
    """No `limit`, an exclusive magnitude bound, whole seconds, and longitudes from 0 to 360."""

    formats = ("xml", "text")

    def reaches(self, magnitude, minimum):
        return magnitude > minimum

    def between(self, longitude, west, east):
        west, longitude, east = (x + 360 * (x < 0) for x in (west, longitude, east))
        return west <= longitude <= east

    def clock(self, time_us):
        return super().clock(time_us - time_us % SECOND_US)[:19]


PROVIDERS = {"ingv": Ingv, "usgs": Usgs, "emsc": Emsc, "geonet": Geonet}


def _collection(rows):
    features = [
        {
            "type": "Feature",
            "id": event.id,
            "geometry": {"type": "Point", "coordinates": [event.longitude, event.latitude, third]},
            "properties": properties,
        }
        for event, third, properties in rows
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


@contextmanager
def serving(service):
    """Serve on a free loopback port, which `service.url` then names."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            service.queries.append(query := dict(parse_qsl(url.query)))
            known = url.path.endswith("/fdsnws/event/1/query")
            reply = service.answer(query) if known else Reply(404, "<h1>Not Found</h1>")
            reply = service.fault(reply) if service.fault else reply
            body = reply.body.encode()
            self.send_response(reply.status)
            for name, value in ({"Content-Length": len(body)} | reply.headers).items():
                if value is not None:
                    self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        service.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield service
        finally:
            server.shutdown()
