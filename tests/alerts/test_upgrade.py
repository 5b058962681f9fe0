"""Subscriptions that version 0.1.0 stored."""

import json

import pytest
import sqlalchemy as sa

from app.alerts import subscriptions, watching
from app.alerts.conditions import Condition
from app.alerts.state import State
from app.regions import registry
from app.seismology.times import MINUTE_US
from app.service import open_service
from tests.alerts.watching import listed
from tests.service import report
from tests.upgrade.stored import THEN, restore

RULE_ID = THEN["rules"][0]["id"]


@pytest.fixture
def service(settings, clock, tmp_path):
    """The stored database, with a second subscription that names a rule by its id."""
    restore(settings.database, tmp_path)
    url = settings.database.replace("postgresql://", "postgresql+psycopg://")
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        copy = (
            "INSERT INTO subscriptions SELECT 'sub_rule', region, :condition, url, secret, "
            "created_us + 1, enabled, version, 'armed', 0, NULL FROM subscriptions"
        )
        connection.execute(sa.text(copy), {"condition": json.dumps({"rule": RULE_ID})})
    clock.now_us = THEN["now_us"]
    with open_service(settings, clock) as opened:
        yield opened


def test_a_rules_id_is_tied_to_the_rule_that_it_named(service):
    subscribed = json.loads(subscriptions.find(service, "sub_rule").rule)
    rules = registry.models(service, registry.find(service, "hills")).rules
    named = [rule.id for rule in rules if Condition(rule=RULE_ID).names(rule, subscribed)]
    assert (named, len(rules) > 1) == ([RULE_ID], True)


def test_a_fired_subscription_remembers_what_it_told(service, client, clock):
    fired = client.get("/v1/subscriptions").json()["subscriptions"][0]
    (alert,) = listed(client, fired)
    state = State.model_validate_json(subscriptions.find(service, fired["id"]).state)
    assert state.crossing.told == alert["payload"]["data"]["probability"]

    clock.advance(MINUTE_US)
    client.post("/v1/events", json=report(0, clock(), id="aftershock")).raise_for_status()
    watching.watch(service)
    assert listed(client, fired) == [alert]
