import pytest

from training.process import fitting


@pytest.fixture(autouse=True)
def _brief_training(request, monkeypatch):
    """Only the slow tests train for as long as users do."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(fitting, "FINE_TUNING_STEPS", 4)
