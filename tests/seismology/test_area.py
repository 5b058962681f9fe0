import numpy as np

from app.seismology.area import Area


def test_an_area_around_epicentres_holds_them_all_and_no_far_point():
    latitude, longitude = np.random.default_rng(0).normal([[42], [13]], 1, (2, 500))
    area = Area.around(latitude, longitude)
    assert area.contains(latitude, longitude).all()
    assert not area.contains(np.array([42.0, 50.0]), np.array([20.0, 13.0])).any()


def test_an_area_across_the_date_line_does_not_span_the_globe():
    area = Area.around(np.array([-20.0, -25, -20, -25]), np.array([178.0, 178, -177, -177]))
    inside = area.contains(np.full(4, -22.0), np.array([180.0, -180, -179, 0]))
    assert inside.tolist() == [True, True, True, False]
