"""Reading catalogs beside ObsPy and SeismoStats, and a million events in and out."""

import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl

from app.formats import writers
from app.formats.reader import read_events
from benchmarks.harness import Row, Skipped, measured, real_data, timed

MILLION = 1_000_000


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        yield from a_million(Path(name))
        if not (find_spec("obspy") and find_spec("seismostats")):
            raise Skipped("ObsPy or SeismoStats is not installed")
        yield from beside_peers(Path(name))


def a_million(folder: Path) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    invented = {
        "time": np.sort(rng.integers(0, 50 * 365 * 86_400_000, MILLION)) * 1000,
        "latitude": rng.uniform(36, 47, MILLION).round(4),
        "longitude": rng.uniform(6, 19, MILLION).round(4),
        "depth_km": rng.uniform(0, 30, MILLION).round(1),
        "magnitude": (1.5 + rng.exponential(0.43, MILLION)).clip(max=8).round(1),
    }
    pl.DataFrame(invented).with_columns(writers.iso_time("time")).write_csv(folder / "in.csv")
    for words in ("convert", "in.csv"), ("import", "in.csv"), ("export",):
        seconds, megabytes = measured(folder, "quakecast", *words)
        if words[0] != "import":
            assert pl.scan_csv(folder / "out").select(pl.len()).collect().item() == MILLION
        job = f"quakecast {words[0]}, 1,000,000 simulated events as CSV"
        bounded = words[0] == "import"
        for ours, unit, bound in (seconds, "s", 60), (megabytes, "MB", 1000):
            yield Row(job, ours, unit, "the bound", bound, 1) if bounded else Row(job, ours, unit)


def beside_peers(folder: Path) -> Iterator[Row]:
    import obspy
    from seismostats import Catalog

    data = real_data()
    for path in data / "formats/fdsn_text_ingv.txt", data / "catalogs/italy-ingv-m3.txt.gz":
        ours, reading = timed(partial(read_events, path), 5)
        theirs, events = timed(partial(obspy.read_events, str(path), "EVENTTXT"), 2)
        assert sorted(e.magnitudes[0].mag for e in events) == sorted(reading.events["magnitude"])
        count = len(reading)
        job = f"Read FDSN text, {count:,} of INGV's events"
        yield Row(job, count / ours, "events/s", "ObsPy", count / theirs, target=50)

    ingv = (data / "formats/quakeml_ingv.xml").read_text()
    start, end = ingv.index("<event "), ingv.rindex("</eventParameters>")
    copies = (ingv[start:end].replace("eventId=", f"eventId={n}0") for n in range(100))
    (folder / "full.xml").write_text(ingv[:start] + "".join(copies) + ingv[end:])
    (folder / "minimal.xml").write_bytes(b"".join(writers.quakeml([reading.events])))
    for name, kind in ("full.xml", "INGV's file 100 times over"), ("minimal.xml", "minimal"):
        ours, reading = timed(partial(read_events, folder / name), 5)
        theirs, table = timed(partial(Catalog.from_quakeml, str(folder / name)))
        assert sorted(table["magnitude"]) == sorted(reading.events["magnitude"])
        count = len(reading)
        job = f"Read QuakeML, {count:,} events, {kind}"
        yield Row(job, count / ours, "events/s", "SeismoStats", count / theirs, target=2)
