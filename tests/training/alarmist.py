from app.models.process import Parameters, Process
from training.process import Fitted


def alarmist(start, *_, **__):
    """In place of each process, one that expects hundreds of times too many aftershocks."""
    generic = Parameters()
    parameters = generic.model_copy(update={"productivity": (3.0,) * len(generic.productivity)})
    return Fitted(dict.fromkeys(start, Process(parameters)), {})
