"""Agencies' layouts around an invented event, and their real files where those are on hand."""

import json

import pytest
from typer.testing import CliRunner

from app.cli import commands
from app.errors import InvalidInput
from app.formats.event_types import is_earthquake
from app.formats.reader import read_events
from app.seismology.times import SECOND_US
from tests.formats.samples import event, events, hypocentres, magnitude, origin, quakeml, read, us

FDSN = (
    "#EventID|Time|Latitude|Longitude|Depth/km|Author|Catalog|Contributor|ContributorID|MagType"
    "|Magnitude|MagAuthor|EventLocationName\n"
)
HYPOCENTRE = (us("2016-08-24T01:36:32"), 42.7, 13.23, 8.1, 6.0)
TIME = "2016-08-24T01:36:32"


def feature(coordinates, id=None, **properties):
    return json.dumps(
        {
            "type": "Feature",
            "id": id,
            "geometry": {"coordinates": coordinates},
            "properties": properties,
        }
    )


# Each with the id, the magnitude type and the source that it should give.
LAYOUTS = {
    "INGV": (
        f'{FDSN}7001|{TIME}|42.7|13.23|8.1|BULLETIN-VAX||||Mw|6.0|--|"Old, town',
        "7001 Mw ingv",
    ),
    "USGS text": (
        f"{FDSN}ci12345678|{TIME}|42.7|13.23|8.1|ci|ci|ci|x|mw|6|ci|Here",
        "ci12345678 mw usgs",
    ),
    "GEOFON": (
        f"{FDSN}gfz2016a|{TIME}|42.7|13.23|8.1|||GFZ|x|Mw|6||Here\n# Agencies:",
        "gfz2016a Mw gfz",
    ),
    "SED text": (
        f"{FDSN}smi:ch.ethz.sed/sc/Event/2016abc|{TIME}|42.7|13.23|8.1|SED||SED|x|MLh|6||",
        "2016abc MLh sed",
    ),
    "FDSN text with no header": (
        f"7001|{TIME}|42.7|13.23|8.1|A|EMSC-RTS|A|1|ml|6|A|Here",
        "7001 ml emsc",
    ),
    "NRCan": (
        "#EventID|Time|Latitude|Longitude|Depth/km|MagType|Magnitude|EventLocationName\n"
        f"20160824.0136001|{TIME}Z|42.7|13.23|8.1|Mw|6|Here, BC",
        "20160824.0136001 Mw None",
    ),
    "ISC": (
        "DATA_TYPE EVENT_CATALOGUE\n--EVENT--|---ORIGIN (PRIME HYPOCENTRE)---|---MAGNITUDES\n"
        "  EVENTID,TYPE,AUTHOR ,DATE ,TIME ,LAT ,LON ,DEPTH,DEPFIX,AUTHOR ,TYPE ,MAG\n"
        "  7001,ke,ISC ,2016-08-24,01:36:32.00, 42.7, 13.23, 8.1, ,GCMT ,MW , 6.0,ISC ,mb , 5.8\n"
        "STOP\nAgencies whose data contributed:\n",
        "7001 MW isc",
    ),
    "SCEDC": (
        "# A catalog\n#YYY/MM/DD HH:mm:SS.ss ET GT MAG  M  LAT  LON  DEPTH Q  EVID NPH NGRM\n"
        "2016/08/24 01:36:32.00  eq l  6.00 w 42.700 13.230  8.1 A 7001  30  161\n### 1 row\n",
        "7001 None None",
    ),
    "NCEDC": (
        "DateTime,Latitude,Longitude,Depth,Magnitude,MagType,NbStations,Gap,Source,EventID\n"
        "2016/08/24 01:36:32.00,42.7,13.23,8.100,6.00,Mw,10,92,NCSN,7001\n",
        "7001 Mw NCSN",
    ),
    "AFAD": (
        "Date,Longitude,Latitude,Depth,Rms,Type,Magnitude,Location,EventID\n"
        "24/08/2016 01:36:32,13.23,42.7,8.1,0.2,MW,6.0,Tuşba (Van),7001\n",
        "7001 MW None",
    ),
    "NOA": (
        "   DATE    TIME   LAT.  LONG.  DEPTH  MAGNITUDE\n  (GMT)  (N)  (E)  (km)  (Local)\n"
        " 2016 AUG 24   01 36 32.0 42.7000 13.2300  8.1   6.0\n",
        "derived None None",
    ),
    "ZMAP": (
        "% lon lat\n13.23  42.7  2016.6450  8 24  6.0  8.1  1 36 32.0 0.5 NaN 0.1\n",
        "derived None None",
    ),
    "CSEP with no header": (f"13.23,42.7,6.0,{TIME}.000000,8.1,0,7001\n", "7001 None None"),
    "USGS GeoJSON": (
        feature([13.23, 42.7, 8.1], "us01", time=1472002592000, mag=6, magType="mww", net="us"),
        "us01 mww usgs",
    ),
    "EMSC JSON": (
        feature(
            [13.23, 42.7, -8.1], unid="e1", time=TIME, depth=8.1, mag=6, magtype="mw", auth="X"
        ),
        "e1 mw emsc",
    ),
    "GeoNet GeoJSON": (
        feature([13.23, 42.7], publicID="2016p1", time=f"{TIME}Z", depth=8.1, magnitude=6),
        "2016p1 None geonet",
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_event_with_its_id_scale_and_source(name):
    content, expected = LAYOUTS[name]
    (found,) = events(content)
    assert found[1:6] == HYPOCENTRE
    event_id = "derived" if found.id.startswith("qc") else found.id
    assert f"{event_id} {found.magnitude_type} {found.source}" == expected


def test_a_zmap_year_that_was_rounded_up_stays_in_its_december():
    content = (
        "13 42 2016.50 7 1 3 5 0 0\n13 42 2017.00 12 31 3 5 23 59\n13 42 2017.00 1 1 3 5 0 1\n"
    )
    expected = ["2016-07-01T00:00", "2016-12-31T23:59", "2017-01-01T00:01"]
    assert [found.time_us for found in events(content)] == [us(time) for time in expected]


def test_a_rejected_magnitude_is_no_magnitude():
    rejected = magnitude("m", 5.4, "<evaluationStatus>rejected</evaluationStatus>")
    assert events(quakeml(event(origin(), rejected)))[0].magnitude is None


def test_a_whole_zmap_year_among_decimal_ones_is_not_taken_for_rounded():
    found = hypocentres("13 42 2016.5 7 1 6 8 0 6 32\n13 42 2016 12 15 5 8 23 56 32")
    assert found[1][0] == us("2016-12-15T23:56:32")


def test_json_properties_are_named_and_chosen_as_columns_are():
    content = '[{"Date": "2016-08-24T01:36:32", "LAT": "42.7", "Long": 13.2, "size": 6}]'
    with pytest.raises(InvalidInput, match="--column magnitude=size"):
        read(content)
    assert hypocentres(content, "mag=size") == [(us("2016-08-24T01:36:32"), 42.7, 13.2, None, 6)]


def test_a_bad_first_row_of_a_file_with_no_header_is_not_taken_for_a_title():
    with pytest.raises(InvalidInput, match="line 1: the longitude 'x'"):
        read("x 42 2016 7 1 3 5 0 0\n13 42 2016 7 2 3 5 0 0\n")


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ({"time": 1472002592}, "2016-08-24T01:36:32"),
        ({"time": 864_000_000, "updated": 1472002592000}, "1970-01-11"),
        ({"time": -864_000_000}, "1969-12-22"),
    ],
)
def test_json_times_in_seconds_and_in_milliseconds_are_told_apart(times, expected):
    assert events(feature([13, 42], mag=3, **times))[0].time_us == us(expected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"features": [', "broken or cut short"),
        ('{"error": "busy"}', "no catalog"),
        ('{"features": [7]}', "is known as the time"),
        (feature([13, 42], time=TIME, mag={"value": 3}), "event 1: the magnitude .* not a number"),
        (quakeml(event(origin()))[:-30], "broken or cut short"),
        (quakeml(event(origin()), event(uri="smi:test/other")), "line 4: the event has no origin"),
        (quakeml(event(origin(latitude="north"))), "line 3: the latitude 'north'"),
    ],
    ids=range(7),
)
def test_faulty_json_and_quakeml_are_refused_with_the_place_and_cause(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("uri", "event_id", "source"),
    [
        ("smi:webservices.ingv.it/fdsnws/event/1/query?eventId=7001", "7001", "ingv"),
        ("quakeml:earthquake.usgs.gov/query?eventid=us01&amp;format=quakeml", "us01", "usgs"),
        ("quakeml:eu.emsc/event/20160824_0000006", "20160824_0000006", "emsc"),
        ("smi:nz.org.geonet/2016p858000", "2016p858000", "geonet"),
        ("smi:ISC/evid=7001", "7001", None),
        ("smi:local/ndk/C2016A/event", "smi:local/ndk/C2016A/event", None),
    ],
)
def test_quakeml_gives_the_id_that_the_publishers_text_does(uri, event_id, source):
    (found,) = events(quakeml(event(origin(), uri=uri)))
    assert (found.id, found.source, found.depth_km, found.magnitude) == (
        event_id,
        source,
        None,
        None,
    )


def test_quakeml_takes_the_preferred_origin_or_else_the_first_that_stands():
    rejected = origin("a", 1, "<evaluationStatus>rejected</evaluationStatus>")
    origins = rejected, origin("b", 2, "<depth><value>8100</value></depth>"), origin("c", 3)
    preferred = "<preferredOriginID> smi:test/c </preferredOriginID>"
    assert events(quakeml(event(*origins, preferred)))[0].latitude == 3
    assert events(quakeml(event(*origins, magnitude("m", 6))))[0][2:6] == (2, 13.23, 8.1, 6)


@pytest.mark.parametrize(
    "content",
    [
        quakeml(event("<type>not existing</type>")),
        quakeml(event(origin(more="<evaluationStatus>rejected</evaluationStatus>"))),
        feature(None, "2016abc", status="deleted", time=None, mag=None),
        "time,lat,lon,mag,id,status\n,,,,2016abc,deleted\n",
    ],
    ids=["not existing", "rejected", "GeoJSON", "CSV"],
)
def test_a_retraction_is_a_withdrawal_and_no_event(content):
    reading = read(content)
    assert (len(reading), [gone.id for gone in reading.withdrawals]) == (0, ["2016abc"])


def test_only_known_other_kinds_of_event_are_not_earthquakes():
    counted = [
        None,
        "earthquake",
        "ke",
        "unknown",
        "volcano-tectonic",
        "induced or triggered event",
    ]
    others = ["quarry_blast", "Quarry Blast", "qb", "km", "explosion", "ice quake", "landslide"]
    assert [name for name in counted + others if is_earthquake(name)] == counted


def test_every_real_file_gives_what_is_expected_of_it(real_data):
    expected = json.loads((real_data / "formats/expected.json").read_text())
    assert len(expected) >= 14
    for name, facts in expected.items():
        found = list(read_events([real_data / "formats" / name]))
        time, *numbers = facts["largest"].values()
        largest = [e for e in found if e.time_us // SECOND_US * SECOND_US == us(time)]
        assert len(found) == facts["events"], name
        assert pytest.approx(numbers, abs=1e-4) in [list(e[2:6]) for e in largest], name
        assert max(e.magnitude or 0 for e in found) == pytest.approx(numbers[-1], abs=1e-4), name


def test_the_real_file_that_excel_damaged_is_refused_with_that_cause(real_data):
    with pytest.raises(InvalidInput, match=r"line 2: .* lost its date.* Excel"):
        read_events([real_data / "formats/damaged_by_excel_kaggle_italy_2016.csv"])


def test_ingvs_catalog_is_read_as_served_and_its_landslide_is_left_out(real_data):
    reading = read_events([real_data / "catalogs/italy-ingv-m3.txt.gz"])
    assert (len(reading), len(reading.catalog())) == (8443, 8442)


def test_every_file_that_was_once_misread_gives_what_is_expected_of_it(real_data):
    expected = json.loads((real_data / "reported/expected.json").read_text())
    assert len(expected) >= 16
    for name, facts in expected.items():
        words = ["convert", str(real_data / "reported" / name), *facts.get("options", ())]
        found = events(CliRunner().invoke(commands, words, catch_exceptions=False).stdout)
        largest = max(found, key=lambda e: e.magnitude or 0)
        time, *numbers = facts["largest"].values()
        assert len(found) == facts["events"], name
        assert largest.time_us // SECOND_US * SECOND_US == us(time), name
        assert list(largest[2:6]) == pytest.approx(numbers, abs=1e-4), name
