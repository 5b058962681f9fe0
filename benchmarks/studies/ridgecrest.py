"""Our advisories for the M7.1 at Ridgecrest, beside those of USGS and beside what came.

    python -m benchmarks.studies.ridgecrest

The pretrained model serves Southern California with no fit. Each advisory starts when one of
USGS's did, and has the same radius. It is one sequence, and nothing was tuned to it.
"""

import tempfile
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
from fastapi.testclient import TestClient

from app.formats.reader import read_catalog
from app.main import create_app
from app.regions import activation
from app.seismology.area import Area, Circle
from app.seismology.times import DAY_US, HOUR_US, to_us
from app.service import open_service
from app.settings import Settings
from benchmarks.harness import real_data

AREA, MC = Area.box(south=32, north=37, west=-121, east=-114), 2.0
RADIUS_KM = 60
HOLE = datetime(2019, 10, 11, tzinfo=UTC)  # the catalog lacks the next two months
WINDOWS = {"1 Day": "day", "1 Week": "week", "1 Month": "month"}
SHOWN_HOURS = (0, 4, 24, 168, 720)  # after the mainshock: the nearest advisories are listed


def compared() -> pl.DataFrame:
    """A row for each of USGS's windows and magnitudes, with our figures and the count that came."""
    path = real_data() / "catalogs/southern-california-long.csv.gz"
    issued = pl.read_csv(
        real_data() / "usgs-advisories/ridgecrest-issued.csv", try_parse_dates=True
    )
    issued = issued.filter(pl.col("window").is_in(list(WINDOWS)), pl.col("end") < HOLE)
    issued = issued.unique(["start", "window", "magnitude"], keep="last", maintain_order=True)
    catalog, rows = read_catalog([path]), []
    with (
        tempfile.TemporaryDirectory() as folder,
        open_service(
            Settings(data_dir=Path(folder), database_url=None, api_key="study")
        ) as service,
        TestClient(create_app(service, jobs=[]), headers={"Authorization": "Bearer study"}) as api,
    ):
        activation.add(service, "california", AREA, MC)
        api.post("/v1/events/import", content=path.read_bytes()).raise_for_status()
        (event,) = api.get("/v1/events?start=2019-07-06&end=2019-07-07&min_magnitude=7").json()[
            "events"
        ]
        zone = Circle(event["latitude"], event["longitude"], RADIUS_KM)
        near = catalog[zone.contains(catalog.latitude, catalog.longitude)]
        for (start,), theirs in issued.group_by("start", maintain_order=True):
            query = {"at": start.isoformat(), "radius_km": RADIUS_KM}
            advisory = api.get(f"/v1/events/{event['id']}/advisory", params=query).json()
            ours = {
                (window["label"], row["magnitude"]): row
                for window in advisory["windows"]
                for row in window["probabilities"]
            }
            for row in theirs.iter_rows(named=True):
                own = ours[WINDOWS[row["window"]], row["magnitude"]]
                came = near.between(to_us(start), to_us(row["end"])).reaching(row["magnitude"])
                age_us = to_us(start) - to_us(datetime.fromisoformat(event["time"]))
                low, high = own["range"]
                figures = {"chance": own["probability"], "low": low, "high": high}
                rows.append({**row, **figures, "age_us": age_us, "came": len(came)})
    return pl.DataFrame(rows)


def age(age_us: int) -> str:
    if age_us < HOUR_US:
        return f"{60 * age_us / HOUR_US:.0f} minutes"
    return f"{age_us / HOUR_US:.0f} hours" if age_us < 2 * DAY_US else f"{age_us / DAY_US:.0f} days"


def show(headings: str, rows: list[list[object]]) -> None:
    print(f"| {headings} |\n{'|---' * len(rows[0])}|")
    print(*(f"| {' | '.join(map(str, row))} |" for row in rows), sep="\n", end="\n\n")


def main() -> None:
    table = compared()
    weeks, listed = table.filter(window="1 Week"), []
    for hours in SHOWN_HOURS:
        age_us = min(weeks["age_us"], key=lambda each: abs(each - hours * HOUR_US))
        m3, m5 = (weeks.filter(age_us=age_us, magnitude=m).row(0, named=True) for m in (3, 5))
        ranges = f"{m3['p95min']:,} to {m3['p95max']:,}", f"{m3['low']:,} to {m3['high']:,}"
        chances = f"{m5['probability']:.0%}", f"{m5['chance']:.0%}"
        listed.append([age(age_us), *ranges, m3["came"], *chances, m5["came"]])
    show("Week from | M3+, USGS | M3+, ours | Came | M5+, USGS | M5+, ours | Came", listed)

    came, totals = pl.col("came"), []
    for window in WINDOWS:
        m3, m5 = (table.filter(window=window, magnitude=m) for m in (3, 5))
        held = (
            m3.filter(came.is_between(*ends)).height
            for ends in (("p95min", "p95max"), ("low", "high"))
        )
        sums = (f"{m5[name].sum():.1f}" for name in ("probability", "chance"))
        totals.append(
            [WINDOWS[window].title(), m3.height, *held, *sums, m5.filter(came > 0).height]
        )
    show(
        "Window | Advisories | M3+ range held, USGS | Ours | With an M5+, USGS | Ours | Came",
        totals,
    )


if __name__ == "__main__":
    main()
