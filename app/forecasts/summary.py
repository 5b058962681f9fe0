"""A forecast in a few sentences, with whatever limits it."""

import math

from app.forecasts import wording
from app.forecasts.languages import ENGLISH, Language
from app.forecasts.outlook import Outlook
from app.forecasts.schemas import Driver, Magnitudes
from app.models.process import Forecast

DAMAGING, TOP = (5, 6), 9
UNLIKE = " differs: "  # in each note that sets the recent events against those of the fit


def summary(outlook: Outlook, forecast: Forecast, driver: Driver | None, size: Magnitudes) -> str:
    sentences = origin(outlook)
    if driver:
        sentences.append(f"The forecast is driven by the sequence of {wording.earthquake(driver)}.")
    sentences += [*doubts(outlook, forecast), _chances(outlook, forecast, driver)]
    largest = f"largest will probably be of magnitude {size.p05:.1f} to {size.p95:.1f}"
    if (any_event := forecast.probabilities([forecast.mc]).item()) < 0.9:
        opening = f"If any reaches magnitude {forecast.mc:g} ({wording.chance(any_event)}), the"
    else:
        opening = "The"
    return " ".join([*sentences, f"{opening} {largest} (9 times in 10)."])


def origin(outlook: Outlook, language: Language = ENGLISH) -> list[str]:
    """What must be said before anything else."""
    _ = language.say
    if outlook.data.origin == "simulated":
        return [_("These are simulated data, not real earthquakes.")]
    return [_("This is a replay of past earthquakes.")] if outlook.data.origin == "replay" else []


def doubts(outlook: Outlook, forecast: Forecast, language: Language = ENGLISH) -> list[str]:
    """The status and the notes that change the forecast's meaning, in short."""
    _, data, said = language.say, outlook.data, []
    if data.status == "stale":
        said.append(_("The data are stale, so the real chances may be much higher."))
    elif data.status == "short_history":
        said.append(_("Little history is on record, so the usual rate here is poorly known."))
    if outlook.has_outlier:
        said.append(
            _("One earthquake is far beyond the region's record; if it is wrong, so is this.")
        )
    if outlook.cut is not None:
        cut = language.number(outlook.cut)
        said.append(_("The record is cut at magnitude {magnitude}.", magnitude=cut))
    if any(UNLIKE in note for note in data.notes):
        said.append(
            _(
                "Recent events differ in magnitude scale, completeness or rate from those that "
                "the model was fitted on."
            )
        )
    if forecast.covered < 0.995:
        share = language.number(float(f"{forecast.covered:.2g}"), "0.######%")
        said.append(
            _("Only the {share} of the circle that lies in the region is forecast.", share=share)
        )
    return said


def _chances(outlook: Outlook, forecast: Forecast, driver: Driver | None) -> str:
    """Of a magnitude that is notable in the region, and of those that do damage."""
    notable, shaken = math.floor(forecast.mc + 2.5), round(driver.magnitude) if driver else 0
    wanted = {min(notable, TOP), *DAMAGING, *range(DAMAGING[-1], min(shaken, TOP) + 1)}
    magnitudes = sorted(magnitude for magnitude in wanted if magnitude >= forecast.mc)
    chances = map(wording.chance, forecast.probabilities(magnitudes).tolist())
    (first, chance), *others = zip(magnitudes, chances, strict=True)
    normal = wording.against_normal(forecast.times_normal([first]).item())
    rest = "".join(f"; of magnitude {magnitude} or more, {each}" for magnitude, each in others)
    place, (start_us, hours) = outlook.region.display_name, forecast.window
    place = "the world" if place == "World" else place
    if circle := forecast.circle:
        centre = wording.place(circle.latitude, circle.longitude)
        place += f", within {ENGLISH.number(circle.radius_km)} km of the chosen point ({centre})"
    return (
        f"For {place}, in the {wording.period(hours)} from {ENGLISH.time(start_us)}, the chance "
        f"of an earthquake of magnitude {first} or more is {chance}, {normal}{rest}."
    )
