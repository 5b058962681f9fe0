"""Columns in other languages and spellings, marks for missing values, and what the user is told."""

import json
import shlex

import pytest

from app.errors import InvalidInput
from app.formats.options import MissingOptions
from tests.formats.samples import PLAIN, events, hypocentres, read, us

QUAKE = (us("2016-08-03T01:36:32"), -8.5, 116.25, 101.0, 5.1)
WHEN = "2016-08-03 01:36:32"
TABLES = {
    "turkish": "Oluş tarihi;Oluş zaman\u0131;Enlem;Boylam;Der(km);Büyüklük\n"
    "03.08.2016;01:36:32;-8,5;116,25;101;5,1",
    "indonesian": "Tanggal,Jam,Lintang,Bujur,Kedalaman,Magnitudo\n"
    "03 Agu 2016,08:36:32 WIB,8.5 LS,116.25 BT,101 Km.,5.1 SR",
    "japanese": "発生日時,緯度,経度,深さ\uff08km\uff09,マグニチュード\n"
    "2016年8月3日 1時36分32秒,南緯8.5度,116°15.0\u2032E,約101km,M5.1",
    "chinese": "发震时刻(北京时间),震级(M),纬度(°),经度(°),深度(千米)\n"
    "2016-08-03 09:36:32,5.1,-8.5,116.25,101",
    "german": "Datum;Uhrzeit;Breite;Länge;Tiefe;Stärke\n03.08.2016;01:36:32;-8,5;116,25;101;5,1",
    "initials": "y,m,d,h,m,s,lat,lon,depth,m\n2016,8,3,1,36,32,-8.5,116.25,101,5.1",
    "day first": "lat,lon,dep,M,D,M,Y,H,Min,S\n-8.5,116.25,101,5.1,3,8,2016,1,36,32",
    "scattered": "s,lat,d,month,lon,y,depth,minute,h,mag\n32,-8.5,3,8,116.25,2016,101,36,1,5.1",
    "typeset": "time;lat;lon;dep;mag\n3\xa0August 2016 \u2013 1:36:32\u202fAM;-8.5;116.25;101;5.1",
    "pyCSEP": json.dumps({"catalog": [["a", QUAKE[0] // 1000, *QUAKE[1:]]], "name": None}),
    "pandas": json.dumps(
        {"columns": ["time", "lat", "lon", "depth", "mag"], "data": [[WHEN, *QUAKE[1:]]]}
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_ordinary_tables_are_read(name):
    assert hypocentres(TABLES[name]) == [QUAKE]


def test_h_and_m_apart_from_a_date_are_no_time_of_day():
    assert hypocentres(f"time,lat,lon,h,m\n{WHEN},-8.5,116.25,101,5.1", "depth=h") == [QUAKE]


@pytest.mark.parametrize(
    "note",
    [
        '"www.example.org | head office | 0000 0000 ext. 100, 101"',
        "www.example.org",
        "1. Times are as the stations gave them",
        "2016-09-04 is the day of this download",
        "Source: a network, a town, a country, 2024, all rights, reserved",
        "出典は気象庁",
        "© 2024",
    ],
)
def test_a_note_below_the_last_event_is_passed_over(note):
    assert events(f"{PLAIN}{note}\n") == events(PLAIN)


@pytest.mark.parametrize("mark", ["-9.9", "9.99", "9.9", "-9", "-999", "99.9", "不明", "-.-", "?"])
def test_a_mark_is_no_magnitude_and_the_user_is_told(mark):
    reading = read(PLAIN.replace("4.3", mark))
    assert reading.events["magnitude"].to_list() == [6.0, None]
    assert f"Took {mark!r} to mean no magnitude" in reading.notice


@pytest.mark.parametrize(
    ("text", "depth_km"), [("-999", None), ("shallow", None), ("9.9", 9.9), ("99", 99)]
)
def test_only_a_depth_that_no_earthquake_has_is_a_mark(text, depth_km):
    assert events(PLAIN.replace("8.1", text))[0].depth_km == depth_km


def test_a_column_of_magnitude_types_is_not_taken_for_marks():
    with pytest.raises(InvalidInput, match="the magnitudes are types"):
        read("time,lat,lon,mag\n" + f"{WHEN},1,2,ML\n" * 3)


def test_the_notes_say_what_was_taken_and_what_was_not_found():
    assert read(f"Origin,Lat,Lon,Below,Mag\n{WHEN}Z,1,2,7,3").notes == [
        "Took the time from 'Origin', latitude from 'Lat', longitude from 'Lon', "
        "magnitude from 'Mag'.",
        "Not used: 'Below'.",
        "Found no column for the id, magnitude type, event type.",
        "Found no depth column, so every depth is unknown. If there is one, name it with "
        "--column depth_km=NAME.",
        "Without a depth: 1 of 1.",
    ]


LONG = "Depth of the hypocentre in kilometres below the mean level of the sea"


@pytest.mark.parametrize(
    "content",
    [
        f"Start,latX,lonX,zdep,magX\n{WHEN},-8.5,116.25,101,5.1",
        "Dag,Klockan,lat,lon,depth,mag\n2016-08-03,01:36:32,-8.5,116.25,101,5.1",
        f"time,lat,lon,{LONG},Depth below ground,ML,Mw\n{WHEN},-8.5,116.25,101,102,5.1,",
        f"time,lat,lon,depth,mb,Mw\n{WHEN},-8.5,116.25,101,5,5.1",
        f"time,lat,lon,depth,mag,mag\n{WHEN},-8.5,116.25,101,5.1,5",
    ],
)
def test_a_refusal_gives_all_the_options_that_make_the_file_readable(content):
    with pytest.raises(MissingOptions) as refusal:
        read(content)
    words = shlex.split(str(refusal.value).splitlines()[-1])
    assert set(words[::2]) == {"--column"}
    assert hypocentres(content, *words[1::2]) == [QUAKE]


def test_a_refusal_names_every_field_that_it_cannot_guess():
    with pytest.raises(InvalidInput, match=r"latitude=NAME .*longitude=NAME .*magnitude=NAME"):
        read(f"Hetki,Leveys,Pituus,Voimakkuus\n{WHEN},1,2,3")
