import json

from app.alerts import deliveries, watching

LIKELY = {"magnitude": 4.0, "probability": 0.05}


def work(service):
    watching.watch(service)
    for sender in deliveries.deliver(service):
        sender.join()


def listed(client, subscription):
    """Its deliveries, oldest first."""
    return client.get(f"/v1/subscriptions/{subscription['id']}/deliveries").json()["deliveries"][
        ::-1
    ]


def told(client, subscription):
    """The reason of each delivery."""
    return [each["payload"]["data"]["reason"] for each in listed(client, subscription)]


def received(receiver):
    return [json.loads(call.body) for call in receiver.calls]
