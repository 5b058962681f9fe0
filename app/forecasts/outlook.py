"""What a region's models know at one moment. Every view of the forecast starts from it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.errors import InvalidInput
from app.forecasts import region_cache, status
from app.forecasts.region_cache import Region
from app.forecasts.schemas import Data
from app.models.bundle import Bundle
from app.models.forecaster import Reading
from app.models.process import Forecast
from app.regions.record import RegionRecord
from app.seismology.area import Circle
from app.seismology.catalog import MAGNITUDE_TOLERANCE
from app.seismology.outliers import LARGEST_KNOWN, outlier_note
from app.seismology.times import to_datetime, to_us
from app.seismology.windows import STEP, STEPS, Window
from app.service import Service

MAX_HOURS = 8760
RADII_KM = (0.1, 20_000)


@dataclass(frozen=True, eq=False)
class Outlook:
    """It does not change, so that answers can be made from it once the region is let go."""

    region: RegionRecord
    bundle: Bundle
    version: int
    known_us: int
    start_us: int
    forecasts: dict[str, Forecast]  # of the region's next hour, by model
    reading: Reading
    data: Data
    largest: float  # of the earlier events
    has_outlier: bool
    cut: float | None

    def forecast(
        self, hours: int = 1, model: str | None = None, circle: Circle | None = None
    ) -> Forecast:
        require_between("hours", hours, 1, MAX_HOURS)
        forecast = self.forecasts[self.bundle.model_name(model)]
        forecast = forecast if hours == 1 else forecast.over(hours)
        return forecast.within(circle) if circle else forecast

    @property
    def magnitudes(self) -> list[float]:
        """Half steps from Mc and the whole magnitudes between, to well above the record."""
        mc = self.region.mc
        steps = math.ceil(max(STEPS[-1], self.largest + 1 - mc) / STEP - MAGNITUDE_TOLERANCE)
        halves = (mc + STEP * np.arange(steps + 1)).round(6).tolist()
        wholes = map(float, range(math.ceil(mc), math.floor(halves[-1]) + 1))
        return sorted(m for m in {*halves, *wholes} if m <= max(LARGEST_KNOWN, mc))

    def about(self, model: str | None) -> dict[str, Any]:
        """The members of `schemas.About`."""
        return {
            "region": self.region.name,
            "region_name": self.region.display_name,
            "model": self.bundle.model_name(model),
            "bundle": self.bundle.id,
            "start": to_datetime(self.start_us),
        }


def outlook(
    service: Service, name: str | None = None, at_us: int | None = None, known_us: int | None = None
) -> Outlook:
    now_us = status.present(service, known_us)
    start_us = status.window_start(service, at_us, now_us)
    with region_cache.view(service, name, known_us) as region:
        return outlook_of(service, region, start_us, now_us)


def outlook_of(
    service: Service, region: Region, start_us: int, known_us: int | None = None
) -> Outlook:
    """Of a region in view. `known_us` is when the forecast is made, by default the region's now."""
    known_us = status.present(service, region.known_us if known_us is None else known_us)
    forecaster, earlier = region.forecaster, region.catalog.between(None, start_us)
    data = status.data(service, region, start_us, known_us)
    until_us = to_us(data.known_until) if data.known_until else None
    return Outlook(
        region=region.record,
        bundle=region.bundle,
        version=region.version,
        known_us=known_us,
        start_us=start_us,
        forecasts={
            model: forecaster.forecast(Window(start_us, 1), model, known_until_us=until_us)
            for model in forecaster.models
        },
        reading=forecaster.reading(start_us),
        data=data,
        largest=float(earlier.magnitude.max(initial=region.counting.mc)),
        has_outlier=outlier_note(earlier.time_us, earlier.magnitude) is not None,
        cut=forecaster.coverage.cut(start_us),
    )


def circle_of(
    latitude: float | None, longitude: float | None, radius_km: float | None
) -> Circle | None:
    """A circle as a user gave it, or none."""
    if latitude is None and longitude is None and radius_km is None:
        return None
    if latitude is None or longitude is None or radius_km is None:
        raise InvalidInput("a circle needs all three of latitude, longitude and radius_km")
    require_between("latitude", latitude, -90, 90)
    require_between("longitude", longitude, -180, 180)
    require_between("radius_km", radius_km, *RADII_KM)
    return Circle(latitude, longitude, radius_km)


def require_between(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise InvalidInput(f"{name}: must be from {lowest:,} to {highest:,} (got {value!r:.30})")
