"""Forecasts in the two layouts of the Collaboratory for the Study of Earthquake Predictability."""

import numpy as np
import polars as pl

from app.seismology.arrays import Floats, Ints
from app.seismology.catalog import Catalog

DEPTHS_KM = (0, 1000)  # the forecast is not divided by depth
TOP_MAGNITUDE = 10.0


def gridded(cells: Floats, magnitudes: Floats, exceeding: Floats) -> bytes:
    """A line for each cell and magnitude bin, with no header. The last bin is open above.

    `cells` holds west, east, south and north, `(cells, 4)`. `exceeding` is the mean number of
    events at or above each bin's lower edge, `(cells, magnitudes)`.
    """
    west, east, south, north = np.repeat(cells, len(magnitudes), axis=0).T
    lines = pl.DataFrame({"lon0": west, "lon1": east, "lat0": south, "lat1": north})
    lines = lines.with_columns(
        depth0=DEPTHS_KM[0],
        depth1=DEPTHS_KM[1],
        mag0=np.tile(magnitudes, len(cells)),
        mag1=np.tile(np.append(magnitudes[1:], TOP_MAGNITUDE), len(cells)),
        rate=np.abs(np.diff(exceeding, append=0)).astype(np.float32).ravel(),
        flag=1,
    )
    return lines.write_csv(include_header=False, separator=" ").encode()


def catalogs(count: int, catalog_ids: Ints, events: Catalog) -> bytes:
    """`count` catalogs as CSV with a header. An empty one is a row with only its `catalog_id`."""
    rows = pl.DataFrame(
        {
            "lon": events.longitude.round(4),
            "lat": events.latitude.round(4),
            "mag": events.magnitude.round(4),
            "time_string": pl.Series(events.time_us).cast(pl.Datetime("us")),
            "depth": pl.Series(events.depth_km.round(1)).fill_nan(None),
            "catalog_id": catalog_ids.astype(np.int64),
        }
    ).with_columns(event_id=pl.int_range(pl.len()))
    empty = pl.DataFrame({"catalog_id": np.setdiff1d(np.arange(count), catalog_ids)})
    rows = pl.concat([rows, empty], how="diagonal").sort("catalog_id", maintain_order=True)
    return rows.write_csv(datetime_format="%Y-%m-%dT%H:%M:%S%.6f").encode()
