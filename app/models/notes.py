"""What the models lack at a moment, in sentences."""

from app.models import format_1
from app.models.forecaster import Forecaster
from app.seismology.times import DAY_US

FULL_STRENGTH_DAYS = 360  # a year, but for the quiet days before a feed's first event


def notes(forecaster: Forecaster, start_us: int) -> list[str]:
    bundle, mc = forecaster.bundle, forecaster.counting.mc
    found = [format_1.NOTE] if bundle.is_converted else []
    if cut := forecaster.coverage.cut(start_us):
        found.append(
            f"The record is cut at M{cut:g}: it holds no smaller events. The forecast allows for "
            f"that, but it is less sure below M{cut:g}."
        )
    elif profile := bundle.manifest.profile:
        found += profile.notes(forecaster.catalog, mc=mc, start_us=start_us)
    if (
        bundle.is_pretrained
        and (days := forecaster.coverage.observed_us(start_us) / DAY_US) < FULL_STRENGTH_DAYS
    ):
        history = f"{days:.0f} days" if days >= 1.5 else "a day or less"
        found.append(
            f"The pretrained model has {history} of this region's history, and is at full strength "
            "with a year. It forecasts aftershocks and swarms from the events that it has, but is "
            "less sure of the background rate, its map, the b-value and what is normal here."
        )
    return found
