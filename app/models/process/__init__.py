"""The served model: one process in time, place and magnitude. docs/model.md describes it."""

from app.models.process.forecast import Driver, Forecast
from app.models.process.parameters import Parameters, Settings, from_temporal_etas
from app.models.process.simulation import MAX_SIMULATED_EVENTS
from app.models.process.tracker import Process, Series, Tracker

__all__ = [
    "MAX_SIMULATED_EVENTS",
    "Driver",
    "Forecast",
    "Parameters",
    "Process",
    "Series",
    "Settings",
    "Tracker",
    "from_temporal_etas",
]
