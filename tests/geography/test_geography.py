import pytest
import shapely

from app import geography

ITALY, FIJI, WORLD = (6, 36, 19, 47), (176, -20, 190, -12), (-180, -90, 180, 90)


def covers(rings, points):
    return [any(shapely.contains_xy(shapely.Polygon(r), *p) for r in rings) for p in points]


@pytest.mark.parametrize(
    ("box", "on_land", "at_sea"),
    [
        (ITALY, [(12.5, 41.9), (9.0, 40.1)], (12.0, 40.0)),  # Rome, Sardinia
        (FIJI, [(178.0, -17.8), (187.6, -13.6)], (183, -15)),  # Viti Levu, Savai'i
        (WORLD, [(100, 60), (-60, -10), (0, -85)], (-140, 0)),
        ((14.0, 40.7, 14.3, 40.9), [(14.14, 40.84)], (14.12, 40.80)),  # Campi Flegrei
    ],
)
def test_land_lies_where_it_should(box, on_land, at_sea):
    assert covers(geography.land(box), [*on_land, at_sea]) == [True] * len(on_land) + [False]


def test_a_continent_has_no_shore_along_greenwich():
    shores = shapely.MultiLineString(geography.land((-5, 42, 5, 52)))
    assert shores.distance(shapely.Point(0, 46)) > 0.5


def test_lake_geneva_is_a_lake_and_mont_blanc_is_on_a_border():
    assert covers(geography.lakes(ITALY), [(6.55, 46.45)]) == [True]
    borders = shapely.MultiLineString(geography.borders(ITALY))
    assert borders.distance(shapely.Point(6.865, 45.833)) < 0.05


def test_an_empty_ocean_has_nothing():
    box = (-121, -51, -120, -50)
    assert geography.land(box) == geography.borders(box) == geography.towns(box, 9) == []
    assert geography.nearest_town(-50.5, -120.5) is None


@pytest.mark.parametrize(
    ("place", "text"),
    [
        ((42.83, 13.11), "4 km N of Norcia"),
        ((38.3, 142.37), "131 km E of Sendai"),
        ((-17.0, -179.9), "101 km SE of Labasa"),  # across the date line
    ],
)
def test_a_place_is_named_from_a_town(place, text):
    assert geography.nearest_town(*place).text == text


def test_a_map_gets_the_largest_towns_with_its_own_longitudes():
    assert [town.name for town in geography.towns((8, 38, 19, 46), 2)] == ["Rome", "Milan"]
    apia = next(town for town in geography.towns(FIJI, 20) if town.name == "Apia")
    assert apia.longitude == pytest.approx(360 - 171.77, abs=0.02)


def test_a_name_is_found_whatever_its_case_and_accents():
    assert geography.towns_named(" l aquila")[0].name == "L'Aquila"
    assert geography.towns_named("REYKJAVIK")[0].name == "Reykjavík"
    assert geography.towns_named("Naples")[0].latitude == pytest.approx(40.85, abs=0.01)
    assert geography.towns_named("Norc") == []
