"""Events with several origins and magnitudes: QuakeML, QuakeML-RT, SeisComP XML and ISC's CSV."""

import re
from importlib.resources import files

import pytest

from app.errors import InvalidInput
from app.formats import quakeml as reader
from app.formats.event_types import is_earthquake
from app.formats.reader import read_events
from tests.formats.samples import event, events, magnitude, origin, quakeml, read, us

PREFERRED = "<preferredOriginID>smi:test/b</preferredOriginID>"
SEISCOMP = """<?xml version="1.0" encoding="UTF-8"?>
<seiscomp xmlns="http://geofon.gfz.de/ns/seiscomp-schema/0.14" version="0.14"><EventParameters>
<pick publicID="p"><time><value>2016-08-24T01:36:35Z</value></time></pick>
<origin publicID="Origin/1"><time><value>2016-08-24T01:36:30Z</value></time>
<latitude><value>42</value></latitude><longitude><value>13</value></longitude></origin>
<origin publicID="Origin/2"><time><value>2016-08-24T01:36:32Z</value></time>
<latitude><value>42.7</value></latitude><longitude><value>13.23</value></longitude>
<depth><value>8.1</value></depth>
<stationMagnitude publicID="s"><magnitude><value>6.4</value></magnitude></stationMagnitude>
<magnitude publicID="M/1"><magnitude><value>5.8</value></magnitude><type>MLv</type></magnitude>
<magnitude publicID="M/2"><magnitude><value>6.0</value></magnitude><type>Mw</type></magnitude>
</origin>
<event publicID="net2016qnzx"><preferredOriginID>Origin/2</preferredOriginID>
<preferredMagnitudeID>M/1</preferredMagnitudeID><type>earthquake</type>
<creationInfo><agencyID>NET</agencyID><creationTime>2016-08-24T01:37:00Z</creationTime>
<modificationTime>2016-08-24T02:00:00Z</modificationTime></creationInfo>
<description><text>Central Italy</text><type>region name</type></description>
<originReference>Origin/1</originReference><originReference>Origin/2</originReference></event>
</EventParameters></seiscomp>"""


def sized(number, value, scale, of):
    return magnitude(number, value, f"<type>{scale}</type><originID>smi:test/{of}</originID>")


@pytest.mark.parametrize(
    ("magnitudes", "expected"),
    [
        ([(4.3, "M", "a"), (5.1, "mb", "b")], 5.1),
        ([(5.4, "Mw", "a"), (5.1, "mb", "b")], 5.1),
        ([(5.1, "mb", "b"), (5.3, "Mwp", "b"), (4.9, "Mww", "b")], 4.9),
        ([(7.0, "mb", "b"), (8.8, "MS", "b"), (9.0, "MW", "a")], 9.0),
        ([(6.3, "mb", "b"), (7.7, "Ms", "b")], 7.7),
        ([(5.0, "mb", "b"), (4.6, "Ms", "b")], 5.0),
        ([(4.3, "ML", "a"), (9.99, "Mw", "b")], 4.3),
    ],
)
def test_with_none_preferred_the_origins_own_and_unsaturated_magnitude_wins(magnitudes, expected):
    listed = [sized(n, *values) for n, values in enumerate(magnitudes)]
    nested = quakeml(event(origin("a"), origin("b"), *listed, PREFERRED))
    referring = event(PREFERRED, "<originReference>smi:test/a</originReference>")
    real_time = quakeml(origin("a"), referring, *listed, origin("b")).replace("/bed/", "/bed-rt/")
    assert [found.magnitude for found in events(nested)] == [expected]
    assert events(real_time) == events(nested)


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ("ISC,mb,7.0,ISC,MS,8.9,NEIC,Mw,8.2,HRVD,MW,9.0", (9.0, "MW")),
        ("ISC,mb,4.6,IDC,mb,4.4,ISC,MS,4.0", (4.6, "mb")),
        (",,", (None, None)),
    ],
)
def test_a_row_of_isc_gives_its_moment_magnitude(listed, expected):
    header = "EVENTID,AUTHOR,DATE,TIME,LAT,LON,DEPTH,DEPFIX" + ",AUTHOR,TYPE,MAG" * 2
    [found] = events(f"{header}\n7,ISC,2004-12-26,00:58:52,3.4,95.9,26,,{listed}\n")
    assert (found.magnitude, found.magnitude_type) == expected


@pytest.mark.parametrize("chunk_bytes", [7, 1 << 16])
def test_seiscomp_xml_gives_the_preferred_solution_in_kilometres(chunk_bytes, monkeypatch):
    monkeypatch.setattr(reader, "_CHUNK_BYTES", chunk_bytes)
    assert events(SEISCOMP) == [
        (
            *("net2016qnzx", us("2016-08-24T01:36:32"), 42.7, 13.23, 8.1, 5.8, "MLv"),
            *("earthquake", "Central Italy", "net", us("2016-08-24T02:00"), ()),
        )
    ]


def test_seiscomp_withdraws_an_event_and_needs_one():
    assert len(read(SEISCOMP.replace(">earthquake<", ">not existing<")).withdrawals) == 1
    with pytest.raises(InvalidInput, match="origins, but no event"):
        read(re.sub(r"(?s)<event .*</event>", "", SEISCOMP))


def test_seiscomp_xml_reads_as_the_quakeml_that_it_was_converted_from():
    folder = files(pytest.importorskip("obspy")) / "io/seiscomp/tests/data"
    ours, theirs = (read_events(folder / f"iris_events.{end}") for end in ("sc3ml", "xml"))
    assert [found[1:7] for found in ours] == [found[1:7] for found in theirs] != []


def test_of_all_the_types_in_the_two_schemas_only_earthquakes_count():
    names = set()
    for schema in "seiscomp/data/scml_0.14.xsd", "quakeml/data/QuakeML-BED-1.2.xsd":
        text = (files(pytest.importorskip("obspy")) / "io" / schema).read_text()
        listed = re.search(r'(?s)simpleType name="EventType">.*?simpleType>', text)[0]
        names |= set(re.findall(r'value="(.*?)"', listed))
    assert len(names) == 69
    assert set(filter(is_earthquake, names)) == {
        *("earthquake", "not reported", "induced earthquake", "induced or triggered event"),
        *("rock burst", "reservoir loading", "fluid injection", "fluid extraction"),
        "volcano-tectonic",
    }


def test_of_the_codes_of_isc_and_emsc_only_earthquakes_count():
    counted = ["ke", "se", "fe", "de", "ue", "uk", "ki", "si", "kr", "sr", "kw", "kk", "kq"]
    others = [
        "km",
        "sm",
        "um",
        "kh",
        "kx",
        "sx",
        "kn",
        "ls",
        "kl",
        "kv",
        "kz",
        "ky",
        "kt",
        "kc",
        "ko",
        "test",
        "Test.",
        "\uff53\uff4d",
    ]
    assert [code for code in counted + others if is_earthquake(code)] == counted
