"""Records with their own window, place and models; alerts that remember what they told."""

import io
import json
import zipfile
import zlib
from contextlib import suppress
from functools import cache

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

PAGE = 10_000
OLD_MODELS = ["lstm", "etas"]
OLD_NUMBERS = np.dtype([("headlines", "<f4", (2, 3)), ("rate", "<f4", (2, 10))])
NUMBERS = np.dtype(
    [
        ("headlines", "<f4", 3),
        ("probability", "<f8", 10),
        ("expected", "<f4", 10),
        ("range", "<f4", (10, 2)),
    ]
)


def upgrade() -> None:
    _upgrade_the_log()
    _upgrade_the_alerts()


def _upgrade_the_log() -> None:
    # A new table, since neither database fills a new column from other rows as quickly.
    figures = op.create_table(
        "new_figures",
        sa.Column("region", sa.Text),
        sa.Column("start_us", sa.BigInteger),
        sa.Column("sequence", sa.BigInteger),
        sa.Column("hours", sa.Integer, nullable=False),
        sa.Column("latitude", sa.Double),
        sa.Column("longitude", sa.Double),
        sa.Column("radius_km", sa.Double),
        sa.Column("issued_us", sa.BigInteger, nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("trigger", sa.Text, nullable=False),
        sa.Column("event_id", sa.Text),
        sa.Column("bundle_id", sa.Text, nullable=False),
        sa.Column("mc", sa.Double, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("rules", sa.Text, nullable=False),
        sa.Column("models", sa.Text, nullable=False),
        sa.Column("numbers", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("region", "start_us", "sequence", name="pk_forecast_figures"),
        sqlite_with_rowid=False,
    )
    _copy_figures(figures)
    op.drop_table("forecast_figures")
    op.rename_table("new_figures", "forecast_figures")
    op.create_index("ix_forecast_figures_start", "forecast_figures", ["start_us", "sequence"])
    op.create_table(
        "forecast_maps",
        sa.Column(
            "sequence",
            sa.BigInteger().with_variant(sa.Integer, "sqlite"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "forecast_grounds",
        sa.Column("sequence", sa.BigInteger, primary_key=True),
        sa.Column("event_id", sa.Text, primary_key=True),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("region", sa.Text, nullable=False),
        sa.Column("start_us", sa.BigInteger, nullable=False),
        sa.Column("end_us", sa.BigInteger, nullable=False, index=True),
    )


def _copy_figures(figures: sa.Table) -> None:
    connection, last = op.get_bind(), {"start_us": -(2**62), "sequence": 0}
    following = sa.text(
        "SELECT * FROM forecast_figures WHERE (start_us, sequence) > (:start_us, :sequence) "
        f"ORDER BY start_us, sequence LIMIT {PAGE}"
    )

    @cache
    def terms(bundle_id: str) -> tuple[float, list[str]]:
        """The Mc and the models, the served one first, as a record of this bundle has them."""
        query = sa.text(
            "SELECT document FROM forecasts WHERE sequence = "
            "(SELECT min(sequence) FROM forecast_figures WHERE bundle_id = :id)"
        )
        record = json.loads(zlib.decompress(connection.scalar(query, {"id": bundle_id})))
        models = sorted(OLD_MODELS, key=lambda name: name != record["model"])
        return record["probabilities"][0]["magnitude"], models

    while rows := [dict(row) for row in connection.execute(following, last).mappings()]:
        old = np.frombuffer(b"".join(row["numbers"] for row in rows), OLD_NUMBERS)
        new = np.full((len(rows), len(OLD_MODELS)), np.nan, NUMBERS)
        new["headlines"], new["probability"] = old["headlines"], _as_served(old["rate"])
        for row, numbers in zip(rows, new, strict=True):
            mc, models = terms(row["bundle_id"])
            packed = numbers[[OLD_MODELS.index(name) for name in models]].tobytes()
            row.update(hours=1, version=row["sequence"], mc=mc, models=" ".join(models))
            row.update(numbers=packed)
        connection.execute(figures.insert(), rows)
        last = {name: rows[-1][name] for name in last}


def _as_served(rates: np.typing.NDArray[np.float32]) -> np.typing.NDArray[np.float64]:
    """Version 0.1.0 stored rates, and neared certainty slowly from a rate of 3 up."""
    rate = rates.astype(float)
    tempered = np.minimum(rate, 3) + 4 * np.log1p(np.maximum(rate - 3, 0) / 4)
    return np.asarray(-np.expm1(-np.minimum(tempered, 16)))


def _upgrade_the_alerts() -> None:
    connection = op.get_bind()
    op.add_column("deliveries", sa.Column("scheduled_us", sa.BigInteger))
    op.add_column("subscriptions", sa.Column("rule", sa.Text))
    op.add_column("subscriptions", sa.Column("state", sa.Text, nullable=False, server_default=""))
    store = sa.text("UPDATE subscriptions SET rule = :rule, state = :state WHERE id = :id")
    for row in connection.execute(sa.text("SELECT * FROM subscriptions")).all():
        crossing = {key: getattr(row, key) for key in ("phase", "rearm_below", "false_since_us")}
        if row.phase == "fired":
            crossing["told"] = crossing["lowest"] = _last_told(row.id)
        state = json.dumps({"crossing": crossing})
        connection.execute(store, {"id": row.id, "rule": _subscribed_rule(row), "state": state})
    for column in "phase", "rearm_below", "false_since_us":
        op.drop_column("subscriptions", column)


def _last_told(subscription_id: str) -> float:
    query = sa.text("SELECT body FROM deliveries WHERE subscription_id = :id ORDER BY created_us")
    told = [
        json.loads(body)["data"] for body in op.get_bind().scalars(query, {"id": subscription_id})
    ]
    return float([1.0, *(data["probability"] for data in told if "probability" in data)][-1])


def _subscribed_rule(subscription: sa.Row[tuple[object, ...]]) -> str | None:
    """The rule that had the condition's id in the bundle that was active on subscribing."""
    query = sa.text(
        "SELECT content FROM bundles JOIN activations ON bundles.id = bundle_id "
        "WHERE region = :region AND activated_us <= :then ORDER BY sequence DESC LIMIT 1"
    )
    if name := json.loads(subscription.condition).get("rule"):
        values = {"region": subscription.region, "then": subscription.created_us}
        content = op.get_bind().scalar(query, values) or b""
        unreadable = suppress(zipfile.BadZipFile, zlib.error, KeyError, ValueError)
        with unreadable, zipfile.ZipFile(io.BytesIO(content)) as bundle:
            rules = {rule["id"]: rule for rule in json.loads(bundle.read("models.json"))["rules"]}
            return json.dumps(rules[name])
    return None
