"""Local times: by the header, the cell or the user's word, and never silently as UTC."""

import pytest

from app.errors import InvalidInput
from app.formats.tables import FDSN_COLUMNS
from tests.formats.samples import event, origin, quakeml, read, us

ASSUMED = "UTC was assumed"


def reading(header, text, timezone=None):
    return read(f"{header};lat;lon;mag\n{text};42;13;3\n", timezone=timezone)


@pytest.mark.parametrize(
    ("header", "text", "timezone", "utc"),
    [
        ("Time (Beijing)", "2016-08-24 09:36", None, "01:36"),
        ("Beijing time", "2016-08-24 09:36", None, "01:36"),
        ("Waktu (WIB)", "2016-08-24 08:36", None, "01:36"),
        ("time_jst", "2016-08-24 10:36", None, "01:36"),
        ("Date - Time (Philippine Time)", "24 August 2016 - 09:36 AM", None, "01:36"),
        ("Time (UTC+5:30)", "2016-08-24 07:06", None, "01:36"),
        ("Hora (UTC - 5)", "2016-08-23 20:36", None, "01:36"),
        ("Time (GMT-3)", "2016-08-23 22:36", None, "01:36"),
        ("Time (Kathmandu)", "2016-08-24 07:21", "Asia/Kathmandu", "01:36"),
        ("time", "2016-08-24 10:36", "asia/tokyo", "01:36"),
        ("time", "2016-08-24 09:36", "+08:00", "01:36"),
        ("time", "2016-08-24 09:36", "UTC 8", "01:36"),
        ("time", "2016-08-24 01:36", "UTC", "01:36"),
        ("year;month;day;hour;minute", "2016;8;23;22;36", "America/Argentina/Salta", "01:36"),
        ("time", "2016-08-24 07:06 IST", "Asia/Kolkata", "01:36"),
        ("time", "2016-08-24 02:36 IST", "Europe/Dublin", "01:36"),
        ("time", "24/08/2016 3:36 AM (MESZ)", "Europe/Berlin", "01:36"),
        ("time", "2016-08-24 08:36:00 WIB", None, "01:36"),
        ("time;Time zone", "2016-08-23 21:36;America/La_Paz", None, "01:36"),
        # What the file says goes before the option.
        ("Time (UTC)", "2016-08-24 01:36", "Asia/Tokyo", "01:36"),
        ("time", "2016-08-24T03:36+02:00", "Asia/Tokyo", "01:36"),
        ("time", "20160824T013600Z", "Asia/Tokyo", "01:36"),
        ("time", "24.08.2016 01.36.00 UTC", "Asia/Tokyo", "01:36"),
        ("time", "1472002560", "Asia/Tokyo", "01:36"),
    ],
)
def test_a_local_time_is_placed_and_draws_no_notice(header, text, timezone, utc):
    found = reading(header, text, timezone)
    assert found.events["time_us"].to_list() == [us(f"2016-08-24T{utc}")]
    assert ASSUMED not in found.notice


@pytest.mark.parametrize(("name", "utc"), [("CEST", "00:30"), ("CET", "01:30")])
def test_an_abbreviation_tells_the_two_runs_of_an_hour_apart(name, utc):
    found = reading("time", f"2016-10-30 02:30 {name}", "Europe/Rome")
    assert found.events["time_us"][0] == us(f"2016-10-30T{utc}")


@pytest.mark.parametrize(
    "header",
    ["time", "Origin time (hh:mm:ss.ss)", "Data (gg/mm/aaaa)", "time (YYYY-MM-DDThh:mm:ss)"],
)
def test_a_time_with_no_zone_draws_a_notice(header):
    assert ASSUMED in reading(header, "2016-08-24 01:36").notice


def test_formats_that_are_in_utc_by_definition_stay_so():
    fdsn = f"#{FDSN_COLUMNS}\na|2016-08-24T01:36:32|42|13|8|||||ML|3|||\n"
    for content in fdsn, quakeml(event(origin())).replace("32Z", "32"):
        assert ASSUMED not in read(content).notice
        found = read(content, timezone="Asia/Tokyo")
        assert found.events["time_us"][0] == us("2016-08-24T01:36:32")
        assert "not in the --timezone" in found.notice


def test_update_times_are_in_the_zone_of_the_origin_times():
    found = reading("time;updated", "2016-08-24 10:36;2016-08-24 11:00", "Asia/Tokyo")
    assert found.events["updated_us"][0] == us("2016-08-24T02:00")


@pytest.mark.parametrize(
    ("text", "timezone", "cause"),
    [
        ("2016-08-24 01:36", "Mars/Olympus", "--timezone takes a name"),
        ("2016-08-24 01:36", "IST", "--timezone takes a name"),
        ("2016-08-24 01:36 PST", "Europe/Rome", "names a zone"),
        ("2016-10-30 02:30", "Europe/Rome", "is not one moment in Europe/Rome"),
        ("2999-01-01 00:00", None, "in the future; if it is local, give --timezone"),
    ],
)
def test_a_zone_that_does_not_fit_is_refused(text, timezone, cause):
    with pytest.raises(InvalidInput, match=cause):
        reading("time", text, timezone)


def test_a_header_that_cannot_be_placed_is_refused_even_when_bad_rows_may_be_skipped():
    with pytest.raises(InvalidInput, match=r"(?s)cannot place.*--timezone ZONE"):
        read("Time (Almaty);lat;lon;mag\n2016-08-24 07:36;42;13;3", skip_bad_rows=True)


def test_a_city_in_the_name_of_a_chosen_column_is_a_zone():
    with pytest.raises(InvalidInput, match="cannot place"):
        read("time_lima;lat;lon;mag\n2016-08-24 07:36;42;13;3", "time=time_lima")
