"""Compiling the numerical loops ahead of their use, by putting the demo through its paces."""

import asyncio
import tempfile
from pathlib import Path

import httpx
import numpy as np
from fastapi import FastAPI

from app.demo.simulation import MAINSHOCK, REGION, open_demo
from app.main import create_app
from app.seismology.times import DAY_US, to_iso
from app.settings import Settings


def compile_loops() -> None:
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), database_url=None, private_reads=False)
        with open_demo(settings, np.random.default_rng(0)) as (service, _):
            asyncio.run(_ask_everything(create_app(service, jobs=[]), service.clock()))


async def _ask_everything(app: FastAPI, now_us: int) -> None:
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://demo/v1/")
    async with app.router.lifespan_context(app), client:

        async def get(path: str, **query: str | float) -> httpx.Response:
            return (await client.get(path, params={"region": REGION, **query})).raise_for_status()

        latitude, longitude, _, magnitude = MAINSHOCK
        shock = (await get("events", min_magnitude=magnitude)).json()["events"][-1]["id"]
        rule = (await get("rules")).json()["rules"][0]["id"]
        for path in "forecast/map", "forecast/catalogs", "activity", "tree", "scores":
            await get(path)
        for path in f"events/{shock}/advisory", f"events/{shock}/rules", f"rules/{rule}":
            await get(path)
        await get("forecast", hours=8760, latitude=latitude, longitude=longitude, radius_km=50)
        for known_us in now_us, now_us - DAY_US:  # the second takes events away again
            await get("forecast", known_at=to_iso(known_us))
