import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import InvalidInput
from app.formats import delimited
from app.formats.reader import read_events
from app.formats.tables import FDSN_COLUMNS
from tests.formats.samples import PLAIN, events, hypocentres, read, us

EXPECTED = [
    (us("2016-08-24T01:36:32.5"), 42.7, 13.23, 8.1, 6.0),
    (us("2016-09-03T10:18:51"), -42.86, -13.21, None, 4.3),
]
HEADER, FIRST, SECOND = PLAIN.splitlines(keepends=True)


def zipped(content, *names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name in "._events.csv", "events.csv":
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


SAVED = {
    "windows": PLAIN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": PLAIN.replace("\n", "\r"),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "semicolons": "sep=;\n" + PLAIN.replace(",", ";").replace(".", ","),
    "titles": f"Events by time lat lon and mag\nLatitude,-50 to 50\n\n{PLAIN}",
    "empty rows": f"{HEADER}\n{FIRST},,,,,\n  \n{SECOND}\n",
    "padded": PLAIN.replace(",", " ,\u00a0"),
    "quoted": "".join('"' + row.replace(",", '", "') + '"\n' for row in PLAIN.splitlines()),
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "joined files": f"{HEADER}{SECOND}\ufeff{HEADER}{FIRST}{FIRST}",
    "units": f"{HEADER}UTC,deg N,deg E,(km),-,\n{FIRST}# checked\n{SECOND}",
    "decomposed accents": PLAIN.replace("ì", "i\u0300"),
    "typographic minus": PLAIN.replace(",-", ",\u2212"),
    "hemispheres": PLAIN.replace("-42.86,-13.21", "42.86°S,13.21 W").replace("8.1", "8.1 km"),
    "longitudes to 360": PLAIN.replace("-13.21", "346.79"),
    "gzip": gzip.compress(PLAIN.encode()),
    "gzip twice": gzip.compress(gzip.compress(PLAIN.encode())),
    "bzip2": bz2.compress(PLAIN.encode()),
    "xz": lzma.compress(PLAIN.encode()),
    "zip": zipped(PLAIN, "events.csv", "__MACOSX/._events.csv"),
    "tar": tarred(PLAIN.encode()),
    "footer": PLAIN + "Total,,,,2,\n,,,Media,5.15,\n\n2 events\nSource: INGV, 2024\n",
    "averages": PLAIN + "Average,-0.08,0.01,8.1,5.15,\n",
    "rows quoted whole": HEADER + '"' + FIRST.replace("Forlì\n", '""Forlì"""\n') + SECOND,
    "one column of a workbook": workbook(events=[[line] for line in PLAIN.splitlines()]),
    "degrees and minutes": PLAIN.replace("42.7,13.23", "N 42°42',13°13'48\u2033e"),
    "hemisphere columns": """
        time,lat deg,lat min,N/S,lon,E/W,Depth below sea level,mag,mag (error),place
        2016-08-24T01:36:32.5Z,42,42,N,13.23,E,8.1,6.0,0.1,Forlì
        2016-09-03T10:18:51Z,42,51.6,S,13.21,W,,4.3,0.1,Cádiz""",
    "day numbers": workbook(
        events=[
            HEADER.split(","),
            [42606 + 5792.5 / 86400, 42.7, 13.23, 8.1, 6, "Forlì"],
            ["Totale", None, None, None, 1],
        ],
        apart=[
            ["date", *HEADER.split(",")],
            [42616, 37131 / 86400, -42.86, -13.21, None, 4.3, "Cádiz"],
        ],
        summary=[["Year", "Magnitude", "Count"], [2016, 6, 1]],
        stations=[["Name", "Lat", "Lon"], ["AQU", 42.35, 13.4]],
    ),
    "italian": """Magnitudo;Località;Data;Ora (UTC);LATITUDINE;Longitudine;Profondità (km)
        6;Forlì;24/08/2016;01.36.32,5;42,7;13,23;8,1
        4,3;Cádiz;03/09/2016;10.18.51;-42,86;-13,21;--""".encode("cp1252"),
    "spanish": """Año,Mes,Día,Hora,Minuto,Segundo,Latitud,Longitud,Prof,Magnitud,Lugar
        2016,8,24,1,36,"32,5","42,7","13,23","8,1",6,Forlì
        2016,9,3,10,18,51,"-42,86","-13,21",NaN,"4,3",Cádiz""",
    "metres": PLAIN.replace("depth_km", "Depth [m]").replace("8.1", '"8,100"'),
    "workbook": workbook(
        notes=[["About this file"]],
        events=[
            ["Earthquakes"],
            [],
            ["Date", "Time", "Lat", "Lon", "Mag", "Place", "Depth"],
            [date(2016, 8, 24), time(1, 36, 32, 500_000), 42.7, 13.23, 6, "Forlì", 8.1],
        ],
        more=[
            HEADER.split(","),
            [datetime.fromisoformat("2016-09-03T10:18:51"), -42.86, -13.21, None, "4,3", "Cádiz"],
        ],
    ),
}


def test_the_plain_file_gives_its_values():
    assert hypocentres(PLAIN) == EXPECTED


@pytest.mark.parametrize("way", SAVED)
def test_a_table_gives_the_same_events_and_ids_however_it_was_saved(way):
    assert events(SAVED[way]) == events(PLAIN)


def test_an_accent_far_down_a_windows_file_is_read():
    content = HEADER + FIRST.replace("ì", "i") * 20_000 + SECOND
    assert events(content.encode("cp1252"))[1].place == "Cádiz"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2016-01-01T00:00:00Z,95,13,5,3,", "the latitude '95' is not between -90 and 90"),
        ("2016-01-01T00:00:00Z,,13,5,3,", "the latitude is missing"),
        ("2016-01-01T00:00:00Z,42,400,5,3,", "the longitude '400' is not between"),
        ("2016-01-01T00:00:00Z,42,13,5,45,", "the magnitude '45' is not between"),
        ("2016-01-01T00:00:00Z,42,13,5,inf,", "the magnitude 'inf' is not between"),
        ("2016-01-01T00:00:00Z,42,13,5,{4x},", "the magnitude '{4x}' is not a number"),
        ("2016-01-01T00:00:00Z,42,13,8100,3,", "the depth '8100' is not between"),
        ("2016-01-01T00:00:00Z,42,13,5,3," + "x" * 501, "the place is over 500 characters"),
        ("2016-01-01T00:00:00Z,42,7,13,2,5,3,Here", "the header has 6 cells, but this row has 8"),
        ("2016-01-01T00:00:00Z,42,13,5", "the header has 6 cells, but this row has 4"),
        ("2999-01-01T00:00:00Z,42,13,5,3,", "the time .* is in the future"),
        (",42,13,5,3,", "the time is missing"),
    ],
)
def test_a_bad_row_is_refused_by_line_and_cause_or_skipped_and_counted(row, cause):
    two_lines = FIRST.replace("Forlì", '"a\nb"')
    content = f"Title\n{HEADER}\n{two_lines}{row}\n{SECOND}"
    with pytest.raises(InvalidInput, match=f"line 6: {cause}"):
        read(content)
    reading = read(content, skip_bad_rows=True)
    assert ([event[1:6] for event in reading], reading.skipped) == (EXPECTED, 1)
    assert "Skipped 1 bad row: line 6" in reading.notice


@pytest.mark.parametrize("place", ["Forlì", '"two\nlines"'])
def test_lines_are_counted_across_batches(place, monkeypatch):
    monkeypatch.setattr(delimited, "_BATCH_CHARACTERS", 500)
    content = HEADER + FIRST.replace("Forlì", place) * 50 + "x,1,2,3,4,\n" * 12
    first_bad = content[: content.index("x,1")].count("\n") + 1
    with pytest.raises(InvalidInput, match=rf"(?s)12 bad rows:\n  line {first_bad}:.*and 2 more"):
        read(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("Dear colleague,\nthe catalog follows.", "no header names the time"),
        (PLAIN.replace("magnitude", "strength"), "--column magnitude=NAME"),
        (PLAIN.replace("longitude", "longitude W"), "the longitudes have both signs"),
        (PLAIN.replace("depth_km", "depth (mi)"), "must be in km or metres"),
        (HEADER + FIRST.replace("8.1", "8100") * 3, "--column depth_m=depth_km"),
        (
            PLAIN + HEADER.replace("depth_km,magnitude", "magnitude,depth"),
            "line 4: a second header",
        ),
        ("id," + HEADER + "1.23457E+11," + FIRST, "line 2: the id .* was rounded by a spreadsheet"),
        (f"id,{HEADER}1,{FIRST}1,{FIRST.replace('T01', 'T09')}", "belongs to another event"),
        (PLAIN + "2016-10-30T06:4", "line 4: the header has 6 cells"),
        (f"id,{HEADER}a1,{FIRST}us7000ab", "line 3: the header has 7 cells"),
        (PLAIN + "not a date,42,13,5,3,", "line 4: the time 'not a date'"),
        (PLAIN + "not a date,north,east,deep,3,", "line 4: the time 'not a date'"),
        (f"id,{HEADER}a1,{FIRST}min-01,,42,13,5,3,", "line 3: the time is missing"),
        (f"#{FDSN_COLUMNS}\nError: the query timed out\n", "line 2: the header has 14 cells"),
        (PLAIN.replace("42.7", "42.7 12"), "line 2: the latitude '42.7 12' is not a number"),
        (f"{HEADER}Some words\n{FIRST}", "line 2: the header has 6 cells"),
        (
            workbook(
                half=[
                    ["date", "time", "lat", "lon", "mag"],
                    [date(2016, 3, 9), "10:18", 42, 13, 3],
                    ["24/08/2016", "01:36", 42, 13, 3],
                ]
            ),
            "row 3: .* Excel has swapped their days and months",
        ),
        (PLAIN.replace("latitude", "north"), "--column latitude=north"),
        ("time,lat,lon,ML,Mw\n", "the magnitude could be any of the columns 'Mw', 'ML'"),
        (PLAIN.replace("Forlì", '"Forlì'), "line 2: a quotation mark is never closed"),
        ("Local time,lat,lon,mag\n2016-08-24 03:36,42,13,3", "line 2: .* is local by its header"),
        (gzip.compress(PLAIN.encode())[:-20], "cannot be unpacked"),
        (zipped(PLAIN, "a.csv", "b.csv"), "the zip holds 2 files"),
        (zipped("broken", "xl/workbook.xml"), "the workbook cannot be read"),
        (
            workbook(days=[["date", "lat", "lon", "mag"], [date(2016, 8, 24), 42, 13, 3]]),
            "sheet 'days', row 2: .* no time of day",
        ),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as xlsx or CSV"),
        ("<html><body>Not found</body></html>", "<html> markup, not QuakeML"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "binary",
)
def test_a_file_that_cannot_be_read_in_one_way_is_refused_with_the_cause(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidInput, match=r"absent\.csv: cannot be opened"):
        read_events([tmp_path / "absent.csv"])


def test_a_header_alone_is_a_catalog_with_no_events():
    assert len(read(HEADER).catalog()) == 0


def test_columns_can_be_chosen_by_name_or_number():
    content = "when,y,x,z,ML,Mw\n2016-08-24T01:36:32.5Z,42.7,13.23,8100,5.8,6.0\n"
    chosen = ("time=When", "latitude=y", "longitude=3", "depth_m=z", "magnitude=Mw")
    assert hypocentres(content, *chosen) == EXPECTED[:1]
    assert events(content, *chosen)[0].magnitude_type == "Mw"
    numbered = ("time=1", "latitude=2", "longitude=3", "depth_km=4", "magnitude=5")
    assert hypocentres(FIRST + SECOND, *numbered) == EXPECTED


@pytest.mark.parametrize(("choice", "cause"), [("size=ML", "FIELD=HEADER"), ("mag=ML", "fits 0")])
def test_a_wrong_column_choice_is_refused(choice, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(PLAIN, choice)


def test_the_magnitude_goes_before_one_on_a_named_scale():
    assert events("time,lat,lon,mag_ML,mag\n2016-09-03 10:18,42,13,4.1,4.3")[0].magnitude == 4.3


@pytest.mark.parametrize("cell", ["ML 4.3", "4,3 ML", "ML4.3"])
def test_a_scale_beside_the_magnitude_becomes_its_type(cell):
    [event] = events(f"time;lat;lon;mag\n2016-09-03 10:18;42;13;{cell}")
    assert (event.magnitude, event.magnitude_type) == (4.3, "ML")


def test_degrees_counted_west_become_negative():
    content = "time,Lat (S),Lon (°W),mag\n2016-09-03T10:18:51Z,42.86,13.21,4.3"
    assert hypocentres(content) == EXPECTED[1:]


@given(st.lists(st.tuples(st.integers(0, len(PLAIN)), st.binary(max_size=3)), max_size=4))
def test_a_damaged_table_is_read_or_refused_but_never_crashes(damage):
    content = bytearray(PLAIN.encode())
    for position, noise in damage:
        content[position : position + 2] = noise
    try:
        found = events(bytes(content), skip_bad_rows=True)
    except InvalidInput:
        return
    assert all(abs(event.latitude) <= 90 and abs(event.longitude) <= 180 for event in found)


ALIGNED = """\
time                       lat     lon  depth (km)  mag  rms  place
2016-08-24 01:36:32.5    42.70   13.23    8.1       6.0  0.3  Forlì
2016-09-03T10:18:51     -42.86  -13.21              4.3  0.2  San Fernando
"""


def test_an_empty_cell_in_aligned_text_does_not_shift_the_next_ones():
    names = "time                  lat     lon     depth  mag  rms  place\n"
    row = "2016-09-03T10:18:51   -42.86  -13.21         4.3  0.2  San Fernando\n"
    assert hypocentres(names + row) == EXPECTED[1:]


def test_a_cell_of_aligned_text_may_hold_blanks():
    assert hypocentres(ALIGNED) == EXPECTED
    assert [event.place for event in events(ALIGNED)] == ["Forlì", "San Fernando"]


@pytest.mark.parametrize(
    "row", ["2016-09-03T10:18:51 -42.86 -13.21 4.3\n", ALIGNED.splitlines()[2][:-20]]
)
def test_a_short_row_of_aligned_text_is_refused_where_positions_do_not_explain_it(row):
    with pytest.raises(InvalidInput, match="line 4: the header has 7 cells"):
        read(ALIGNED + row)


def with_formulas(depth, note, saved=b""):
    """A workbook as a script writes it, but for `saved` in place of its formula `1+1`."""
    book = openpyxl.Workbook()
    book.active.append(["time", "latitude", "longitude", "depth", "magnitude", "note"])
    book.active.append(["2016-08-24T01:36:32.5", 42.7, 13.23, 8.1, 6.0])
    book.active.append(["2016-09-03T10:18:51", -42.86, -13.21, depth, 4.3, note])
    book.save(written := io.BytesIO())
    with zipfile.ZipFile(written) as old, zipfile.ZipFile(edited := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"><f>1\+1</f>(<v ?/>|<v></v>)", saved, old.read(name)))
    return edited.getvalue()


def test_a_formula_with_no_saved_value_is_refused_where_its_column_is_read():
    with pytest.raises(InvalidInput, match="row 3: a formula has no saved value"):
        read(with_formulas("=2*5", None))
    assert hypocentres(with_formulas(None, "=2*5")) == EXPECTED


@pytest.mark.parametrize(
    ("saved", "depth_km"),
    [(b"><f>1+1</f><v>2</v>", 2.0), (b' t="str"><f>""</f><v></v>', None)],
)
def test_a_formula_reads_as_its_saved_value(saved, depth_km):
    assert events(with_formulas("=1+1", None, saved))[1].depth_km == depth_km


@given(
    st.lists(
        st.tuples(
            st.sampled_from([None, 8.1, 123.45]),
            st.sampled_from([None, 4.0, -0.25]),
            st.sampled_from(["Norcia", "San Fernando", "5 km N of Forlì"]),
        ),
        min_size=1,
    ),
    st.sampled_from("<>"),
    st.sampled_from("<>"),
)
def test_aligned_text_reads_back_whichever_way_its_names_and_cells_lean(rows, names, cells):
    def line(side, time, *numbers, place):
        padded = (f"{'' if number is None else number:{side}9}" for number in numbers)
        return f"{time:20} {' '.join(padded)}  {place}\n"

    text = line(names, "time", "lat", "lon", "depth", "mag", "rms", place="place")
    for second, (depth, size, place) in enumerate(rows[:60]):
        text += line(
            cells, f"2016-08-24T01:36:{second:02}", 42.7, 13.2, depth, size, 0.3, place=place
        )
    try:
        found = [(event.depth_km, event.magnitude, event.place) for event in events(text)]
    except InvalidInput:
        assert names != cells  # a cell that stands under no name cannot be placed
    else:
        assert found == rows[:60]


def test_a_table_that_lost_its_line_ends_is_refused_and_not_read_as_empty():
    with pytest.raises(InvalidInput, match="--data-binary"):
        read_events(b"time,latitude,longitude,magnitude,id2024-05-01T12:30:00Z,42.8,13.1,1.8,a")
