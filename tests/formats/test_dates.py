from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import InvalidInput
from app.formats import delimited
from app.seismology.times import to_us
from tests.formats.samples import read, us


def times(*texts, header="time", **options):
    content = "".join(f"{text};42;13;3\n" for text in texts)
    return read(f"{header};lat;lon;mag\n{content}", **options).events["time_us"].to_list()


@pytest.mark.parametrize(
    "text",
    [
        "2016-08-24T13:36:30",
        "2016-08-24 13:36:30.000000000 UTC",
        "2016-08-24t15:36:30+02:00",
        "2016-08-24T08:06:30-0530",
        "2016/8/24 13:36:30,0",
        "24.08.2016 13.36.30",
        "8/24/2016 1:36:30 PM",
        "24-ago-2016 13:36:30",
        "August 24, 2016 13:36:30",
        "20160824T133630Z",
        "20160824133630",
        "1472045790",
        "1472045790000.0",
        "Wed, 24 Aug 2016 13:36:30 GMT",
        "24 de agosto de 2016 13:36:30",
        "2016-08-24 133630.0",
        "20160824 13:36:30",
        "1472045790000",
    ],
)
def test_each_way_to_write_a_time_gives_the_same_instant(text):
    assert times(text) == [us("2016-08-24T13:36:30")]


@pytest.mark.parametrize(
    ("header", "text", "expected"),
    [
        ("time", "2016-12-31T23:59:60.5Z", "2017-01-01T00:00:00.5"),
        ("time", "2016/12/31 24:00:00", "2017-01-01T00:00:00"),
        ("time", "12/31/2016 12:05 AM", "2016-12-31T00:05:00"),
        ("time", "0801-04-29T20:00:00Z", "0801-04-29T20:00:00"),
        ("date;time", "2016-12-31 00:00:00;1899-12-30 10:05:00", "2016-12-31T10:05:00"),
        ("date;time", "2016-12-31;2016-12-31T10:05:00Z", "2016-12-31T10:05:00"),
        ("date;hour;minute;second", "2016-12-31;10;5;7.5", "2016-12-31T10:05:07.5"),
        ("YYYY;MM;DD;HH;MM;SS", "2016;12;31;10;60;64.25", "2016-12-31T11:01:04.25"),
        ("year;month;day;time", "2016;1;2;10:05", "2016-01-02T10:05:00"),
        ("Fecha;Hora;Fecha UTC;Hora UTC", "2016-12-31;20:00;2017-01-01;02:00", "2017-01-01T02:00"),
        ("Data e Ora (Italia)", "2016-08-24 03:36:32", "2016-08-24T01:36:32"),
        ("Time (America/Lima)", "2016-12-31 10:05", "2016-12-31T15:05"),
        ("Time (UTC+02:00)", "2016-12-31 10:05", "2016-12-31T08:05"),
        ("Time (origin time)", "2016-12-31 10:05", "2016-12-31T10:05"),
        ("date;time;UTC offset", "2016-12-31;10:05;-03:00", "2016-12-31T13:05"),
        ("time;timezone", "2016-12-31T10:05:00Z;Europe/Rome", "2016-12-31T10:05"),
        ("year;month;day;hour;minute;AM/PM", "2016;dic;31;1;05;PM", "2016-12-31T13:05"),
        ("year;month;day;hour;minute;second", "1915;1;13;6;52;", "1915-01-13T06:52"),
        ("time", "935458592000", "1999-08-24T01:36:32"),
        ("Local time", "2016-12-31T10:05:00+01:00", "2016-12-31T09:05:00"),
    ],
)
def test_times_in_parts_and_at_the_edges(header, text, expected):
    assert times(text, header=header) == [us(expected)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("36:32.0", "lost its date"),
        ("2016-08-24 12:32.0", "lost its date"),
        ("2016-08-24", "no time of day"),
        ("13:36:30", "has no date"),
        ("16-08-24 13:36:30", "two-digit year"),
        ("42606.567", "spreadsheet's day number"),
        ("2016-08-24 13:36:30 CEST", "names a zone"),
        ("2015-02-29T13:36:30Z", "not a possible date"),
        ("2016-08-24T13:61:30Z", "not a possible date"),
        ("0000-01-01T00:00:00Z", "not a possible date"),
        ("01/02/2016 10:00", "could have the day or the month first"),
    ],
)
def test_a_time_that_is_damaged_or_ambiguous_is_refused_with_the_cause(text, cause):
    with pytest.raises(InvalidInput, match=f"line 2: .*{cause}"):
        times(text)


@pytest.mark.parametrize(
    ("header", "text", "cause"),
    [
        ("Time (IST)", "2016-08-24 08:36", "is local by its header"),
        ("Time (Kathmandu)", "2016-08-24 08:36", "is local by its header"),
        ("Date - Time (Chile Time)", "24 August 2016 - 09:36 AM", "is local by its header"),
        ("Time (GST)", "2016-08-24 08:36", "is local by its header"),
        ("time_pst", "2016-08-24 08:36", "is local by its header"),
        ("time", "2016-08-24 08:36 IST", "names a zone .* --timezone"),
        ("Ora italiana;Data", "02:30;30/10/2016", "is not one moment in Europe/Rome"),
        ("time;Time zone", "2016-08-24 03:36;CET", "names a zone"),
    ],
)
def test_a_local_time_is_never_taken_for_utc(header, text, cause):
    with pytest.raises(InvalidInput, match=f"line 2: .*{cause}"):
        times(text, header=header)


@pytest.mark.parametrize(
    ("options", "month"),
    [
        ({"day_first": True}, "02-01"),
        ({"day_first": False}, "01-02"),
        ({"header": "Fecha y hora"}, "02-01"),
        ({"header": "Data"}, "02-01"),
        ({"header": "Date (mm/dd/yyyy)"}, "01-02"),
        ({"header": "Data", "day_first": False}, "01-02"),
    ],
)
def test_the_option_or_the_header_settles_the_order(options, month):
    assert times("01/02/2016 10:00", **options) == [us(f"2016-{month}T10:00")]


def test_a_date_many_batches_down_settles_the_order_for_the_whole_file(monkeypatch):
    monkeypatch.setattr(delimited, "_BATCH_CHARACTERS", 100)
    found = times(*["01/02/2016 10:00"] * 30, "13/02/2016 10:00")
    assert found == [us("2016-02-01T10:00"), us("2016-02-13T10:00")]


@pytest.mark.parametrize(("header", "first"), [("time", "13/02/2016"), ("Fecha", "01/02/2016")])
def test_dates_in_both_orders_are_refused_even_when_bad_rows_may_be_skipped(header, first):
    with pytest.raises(InvalidInput, match=r"line 3: .* has the month first"):
        times(f"{first} 10:00", "02/14/2016 10:00", header=header, skip_bad_rows=True)


@given(
    st.datetimes(datetime.fromisoformat("1000-01-01"), datetime.fromisoformat("2020-01-01")),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S.%fZ", "%d/%m/%Y %I:%M:%S.%f %p", "%d %b %Y %H.%M.%S,%f"]),
)
def test_any_instant_is_read_back_to_the_microsecond(moment, pattern):
    assert times(moment.strftime(pattern), day_first=True) == [to_us(moment)]
