"""Starting, listing and changing a bundle, with a million events and 50 regions."""

import itertools
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import numpy as np

from app.models.bundle import find_bundle
from benchmarks import sites
from benchmarks.harness import Row, sized, timed
from tests.service import variant

REGIONS = sized(50, 3)


def rows() -> Iterator[Row]:
    site = sites.tenfold()
    corners = itertools.product(np.arange(37, 47, 1.4).round(1), np.arange(7, 19, 1.7).round(1))
    for number, (south, west) in zip(range(1, REGIONS), corners, strict=False):
        area = {"south": south, "north": south + 2, "west": west, "east": west + 2}
        body = {"area": area, "mc": 1.5}
        site.ours.put(f"/v1/regions/box-{number}", json=body).raise_for_status()
    site.stop()
    case = f"{site.name}, {REGIONS} regions"

    yield Row(f"quakecast region list; {case}", site.command("region", "list"))
    began = time.perf_counter()
    with site.serving() as client, ThreadPoolExecutor(1) as pool:
        forecast = partial(_patiently, site, client)
        forecast()
        yield Row(f"Start to the first forecast; {case}", time.perf_counter() - began, guide=5)
        forecast(region=f"box-{REGIONS - 1}")
        yield Row(f"Start to one of a second region too; {case}", time.perf_counter() - began)

        other = variant(find_bundle("italy"), credit="another")
        activation = pool.submit(client.put, "/v1/regions/italy/bundle", content=other.content)
        waits, served = [], None
        while served != other.id:
            seconds, answer = timed(forecast, 1)
            waits.append(seconds)
            served = answer.json()["bundle"]
            if activation.done():
                activation.result().raise_for_status()
        yield Row(f"Slowest forecast while a bundle is changed; {case}", 1000 * max(waits), "ms")


def _patiently(site: sites.Site, client: httpx.Client, **query: str) -> httpx.Response:
    """A region that takes longer to load than a read may take is asked again."""
    for _ in range(5):
        try:
            return site.get("/v1/forecast", client, **query)
        except httpx.HTTPStatusError as error:
            if error.response.status_code != 503:
                raise
    raise TimeoutError("the service gave 503 five times")
