import numpy as np
import pytest

from app.errors import InvalidInput
from app.seismology.boxes import checked_polygon, parse_area


@pytest.mark.parametrize("text", ["-25,-12,170,-170", "-25, -12, 170, 190", "-25,-12,-190,-170"])
def test_a_box_crosses_the_date_line_however_it_is_written(text):
    area = parse_area(text)
    assert area.bounds == (170, -25, 190, -12)
    inside = area.contains(np.full(4, -18.0), np.array([175, -175, 165, -165.0]))
    assert inside.tolist() == [True, True, False, False]


@pytest.mark.parametrize("text", ["world", "World", "all", "-90,90,-180,180"])
def test_the_world_holds_the_poles_and_the_date_line(text):
    assert parse_area(text).contains(np.array([90, -90, 0.0]), np.array([0, 180, -180.0])).all()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("greece", "not 'greece'"),
        ("34,42,19", "not '34,42,19'"),
        ("42,34,19,29", "south (42) must be less than north (34)"),
        ("129,146,30,46", "south is 129"),
        ("34,nan,19,29", "north is nan"),
        ("34,42,19,400", "east is 400"),
        ("34,42,19,19", "west (19) and east (19)"),
        ("34,42,29,19", "look swapped"),
        ("34,42,3,-10", "look swapped"),
    ],
)
def test_a_bad_box_is_named(text, named):
    with pytest.raises(InvalidInput) as refused:
        parse_area(text, "--area")
    assert named in str(refused.value)
    assert str(refused.value).startswith("--area")


@pytest.mark.parametrize(
    "corners",
    [[], [(0, 0), (1, 1), (0, 0)], [(0, 0), (1, 1), (1, 0), (0, 1)], [(0, 0), (1, 0), (1, 95)]],
)
def test_a_bad_outline_is_refused(corners):
    with pytest.raises(InvalidInput, match="area: "):
        checked_polygon(corners)
