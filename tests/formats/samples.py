"""Invented events, and ways to write and read them."""

from datetime import datetime

from app.formats.options import ReadOptions
from app.formats.reader import read_events
from app.seismology.times import to_us

PLAIN = """time,latitude,longitude,depth_km,magnitude,place
2016-08-24T01:36:32.5Z,42.7,13.23,8.1,6.0,Forlì
2016-09-03T10:18:51Z,-42.86,-13.21,,4.3,Cádiz
"""


def us(text):
    return to_us(datetime.fromisoformat(text))


def read(content, *column, day_first=None, skip_bad_rows=False, timezone=None):
    content = content.encode() if isinstance(content, str) else content
    return read_events(content, ReadOptions.of(column, day_first, skip_bad_rows, timezone))


def events(content, *column, **options):
    return list(read(content, *column, **options))


def hypocentres(content, *column, **options):
    """Time, latitude, longitude, depth and magnitude of each event."""
    return [event[1:6] for event in read(content, *column, **options)]


def quakeml(*events):
    return (
        '<q:quakeml xmlns="http://quakeml.org/xmlns/bed/1.2" '
        'xmlns:q="http://quakeml.org/xmlns/quakeml/1.2">\n'
        '<eventParameters publicID="smi:test/all">\n'
        + "\n".join(events)
        + "\n</eventParameters></q:quakeml>"
    )


def event(*parts, uri="smi:test/event/2016abc"):
    return f'<event publicID="{uri}">{"".join(parts)}</event>'


def origin(name="o", latitude=42.7, more=""):
    return (
        f'<origin publicID="smi:test/{name}"><time><value>2016-08-24T01:36:32Z</value></time>'
        f"<latitude><uncertainty>0.1</uncertainty><value>{latitude}</value></latitude>"
        f"<longitude><value>13.23</value></longitude>{more}</origin>"
    )


def magnitude(name, value, more=""):
    return (
        f'<magnitude publicID="smi:test/{name}"><mag><value>{value}</value></mag>{more}</magnitude>'
    )
