"""The queue of webhook deliveries. Each is sent at least once, always under the same id."""

import logging
import random
import secrets
import threading

from app.alerts import store, webhooks
from app.alerts.payloads import Message
from app.alerts.store import Delivery, Subscription
from app.database.connections import Write
from app.errors import Unavailable
from app.seismology.times import SECOND_US, to_us
from app.service import Service

RETRY_SECONDS = (2, 5, 15, 60, 300, 1800, 7200, 18_000, 36_000, 86_400)
JITTER = 0.2
LEASE_US = 2 * webhooks.TIMEOUT_SECONDS * SECOND_US  # after which a dead sender's call is repeated
AT_ONCE = 64
GONE = 410

log = logging.getLogger(__name__)


def new(to: Subscription, message: Message) -> Delivery:
    """Due at the message's timestamp, once it is stored."""
    name, now_us = "msg_" + secrets.token_hex(12), to_us(message.timestamp)
    body = message.model_dump_json()
    return Delivery(name, to.id, body, now_us, "pending", 0, now_us, None, now_us)


def call_off(write: Write, name: str) -> None:
    """No retry may bring an alert after its retraction."""
    store.update_delivery(write, name, status="failed", due_us=None, result="retracted")


def deliver(service: Service) -> list[threading.Thread]:
    """Start each delivery that is due in its own thread, so a slow receiver delays no other."""
    with service.database.read() as connection:
        if not store.due(connection, service.clock(), AT_ONCE):
            return []
    senders = []
    with service.database.write(only_events=True) as write:
        now_us = service.clock()
        for due in store.due(write.connection, now_us, AT_ONCE):
            lease = {"due_us": now_us + LEASE_US, "scheduled_us": now_us}
            store.update_delivery(
                write, due.id, status="sending", attempts=due.attempts + 1, **lease
            )
            call = service, store.subscription(write.connection, due.subscription_id), due
            senders.append(threading.Thread(target=_attempt, args=call, daemon=True))
    for sender in senders:
        sender.start()
    return senders


def _attempt(service: Service, to: Subscription, delivery: Delivery) -> None:
    allowed = service.settings.webhook_allow
    attempt = webhooks.send(to.url, to.secret, delivery.id, delivery.body, allowed)
    try:
        with service.database.write(only_events=True) as write:
            now_us, result = service.clock(), attempt.result
            status, due_us = _next(attempt, delivery.attempts, now_us)
            times = {"due_us": due_us, "scheduled_us": now_us}
            store.update_delivery(write, delivery.id, status=status, result=result, **times)
            if attempt.status == GONE:
                store.disable_subscription(write, to.id)
    except Unavailable as error:
        log.warning("delivery %s will be sent again: %s", delivery.id, error)
    else:
        if status != "delivered":
            log.warning("delivery %s to %s is %s: %s", delivery.id, to.id, status, result)


def _next(attempt: webhooks.Attempt, earlier_attempts: int, now_us: int) -> tuple[str, int | None]:
    """The delivery's status after this attempt, and when it is due again."""
    if attempt.status in range(200, 300):
        return "delivered", None
    if attempt.status == GONE or earlier_attempts >= len(RETRY_SECONDS):
        return "failed", None
    asked_seconds = min(attempt.retry_after_seconds, RETRY_SECONDS[-1])
    seconds = max(RETRY_SECONDS[earlier_attempts], asked_seconds) * random.uniform(1, 1 + JITTER)
    return "pending", now_us + round(seconds * SECOND_US)
