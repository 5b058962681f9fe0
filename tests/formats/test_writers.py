import csv
import io
import json
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from app.formats.event import Event, why_unfit
from app.formats.event_types import is_earthquake
from app.formats.options import Format
from app.formats.reader import read_events
from app.formats.writers import WRITERS, batched, safe_csv
from tests.formats.samples import events, us

AWKWARD = [
    Event("old", us("1693-01-11T13:30"), 37.14, 15.01, None, 7.3),
    Event(
        "a b/c%d~é#",
        us("2016-08-24T01:36:32.123456"),
        -37.5,
        -179.9,
        -1.3,
        -0.4,
        "ML",
        "quarry blast",
        'A & B, <"Forlì">',
        "ingv",
        us("2016-08-25"),
    ),
    Event("=1+1", us("2016-08-25"), 0.0, 180.0, 8.1, None, None, "earthquake", "@SUM(A1)", "usgs"),
    Event(
        "ci02",
        us("2016-08-26"),
        1e-7,
        13.0,
        0.0,
        4.3,
        "mww",
        None,
        "+39 km",
        "usgs",
        None,
        ("us01",),
    ),
]
LOST = {Format.QUAKEML: {"aliases": ()}, Format.TEXT: {"aliases": (), "updated_us": None}}


def written(format, some):
    return b"".join(WRITERS[format](batched(some)))


@pytest.mark.parametrize("format", Format)
@pytest.mark.parametrize("some", [AWKWARD, []], ids=["awkward", "none"])
def test_an_export_is_read_back_to_the_same_events(format, some):
    assert events(written(format, some)) == [e._replace(**LOST.get(format, {})) for e in some]


names = (
    st.text("ab1é'\"=-@,;<&~ /", min_size=3, max_size=12)
    .map(str.strip)
    .filter(lambda n: len(n) > 2)
)


@given(
    st.builds(
        lambda **fields: Event(**fields),
        id=names.filter(lambda name: not why_unfit(name)),
        time_us=st.integers(us("0001-01-01"), us("2020-01-01")),
        latitude=st.floats(-90, 90),
        longitude=st.floats(-180, 180),
        depth_km=st.none() | st.integers(-10_000, 1_000_000).map(lambda metres: metres / 1000),
        magnitude=st.none() | st.floats(-5, 10),
        place=st.none() | names,
    ),
    st.sampled_from([Format.CSV, Format.GEOJSON, Format.QUAKEML]),
)
def test_any_event_survives_an_export(event, format):
    assert events(written(format, [event])) == [event]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@A1", "\t=1", "\r=1", " =1", "'=1"])
def test_text_never_starts_a_formula_and_numbers_stay_numbers(text):
    content = b"".join(safe_csv([pl.DataFrame({"text": [text], "number": [-1.5]})])).decode()
    assert list(csv.reader(io.StringIO(content, newline=""))) == [
        ["text", "number"],
        [f"'{text}", "-1.5"],
    ]


def test_text_cannot_add_a_cell_a_row_or_a_formula_to_fdsn_text():
    event = AWKWARD[0]._replace(place='"=1|=2\n=3')
    _, row = written(Format.TEXT, [event]).decode().splitlines()
    assert row.split("|")[12:] == ["''=1 =2 =3", ""]


def test_geojson_is_valid_json_with_longitude_first_and_null_for_unknown():
    feature = json.loads(written(Format.GEOJSON, AWKWARD))["features"][2]
    assert feature["geometry"] == {"type": "Point", "coordinates": [180.0, 0.0]}
    assert feature["properties"]["magnitude"] is None


@pytest.mark.parametrize("name", ["quarry_blast", "volcano-tectonic", "lahar", "unknown"])
def test_a_type_outside_quakemls_list_still_counts_or_not_as_before(name):
    (back,) = events(written(Format.QUAKEML, [AWKWARD[0]._replace(event_type=name)]))
    assert is_earthquake(back.event_type) == is_earthquake(name)


@pytest.fixture(params=["awkward", "usgs_feed_all_day_2019.geojson", "geonet_quakesearch.csv"])
def exported(request):
    if request.param == "awkward":
        return AWKWARD
    return list(read_events([request.getfixturevalue("real_data") / "formats" / request.param]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("format", "name"), [(Format.QUAKEML, "QUAKEML"), (Format.TEXT, "EVENTTXT")]
)
def test_obspy_reads_an_export_back_to_the_same_events(exported, format, name, tmp_path):
    obspy = pytest.importorskip("obspy")
    (path := tmp_path / "events").write_bytes(written(format, exported))
    theirs = obspy.read_events(str(path))
    assert {event._format for event in theirs} == {name}
    for ours, their in zip(exported, theirs, strict=True):
        origin, size = their.origins[0], next(iter(their.magnitudes), None)
        assert origin.time.ns // 1000 == ours.time_us
        depth_km = None if origin.depth is None else origin.depth / 1000
        assert (origin.latitude, origin.longitude, depth_km, size and size.mag) == pytest.approx(
            ours[2:6]
        )
        assert size is None or (size.magnitude_type or None) == ours.magnitude_type


@pytest.mark.slow
def test_the_quakeml_is_valid_by_both_of_the_standards_schemas(exported, tmp_path):
    core = pytest.importorskip("obspy.io.quakeml.core")
    long = AWKWARD[0]._replace(id="long", magnitude_type="M" * 99, source="S" * 99, place="\x01")
    (path := tmp_path / "events.xml").write_bytes(written(Format.QUAKEML, [*exported, long]))
    assert core._validate(str(path), verbose=True)
    xsd = Path(core.__file__).parent / "data/QuakeML-1.2.xsd"
    etree.XMLSchema(file=str(xsd)).assertValid(etree.parse(path))
