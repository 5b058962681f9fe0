import pytest

from tests.alerts.watching import LIKELY, work


@pytest.fixture
def subscribe(italy, client, receiver):
    italy.settings.webhook_allow = ["127.0.0.1"]

    def subscribed(condition=LIKELY, region="italy"):
        request = {"region": region, "condition": condition, "url": receiver.url}
        answer = client.post("/v1/subscriptions", json=request)
        assert answer.status_code == 201, answer.text
        work(italy)
        return answer.json()

    return subscribed
