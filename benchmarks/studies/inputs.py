"""What each group of the network's inputs adds: `python -m benchmarks.studies.inputs`.

The network is refitted with the group set to zero, and scored on years before each catalog's test
period. One round of four members is trained, to keep the study to some minutes.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
from app.models.distribution import probability_of
from app.models.network import Network
from app.models.recalibration import RecalibratedEtas
from app.seismology.features import CONTEXT, PER_EVENT, SUMMARIES, Features, Scales
from training.dataset import Dataset, build_dataset
from training.etas import fit_etas
from training.network import fit_network
from training.normal import longest_silence_hours

from app.formats.reader import read_catalog
from app.models.scoring import gain
from app.seismology.catalog import Catalog
from app.seismology.times import to_us
from app.seismology.windows import batches, hourly_starts, largest_magnitudes
from benchmarks.harness import real_data
from training.span import choose_span

# Mc, the first year that is scored, and the first of the test period.
CATALOGS = {
    "italy": (1.5, 2010, 2013),
    "southern-california": (2.0, 2004, 2010),
    "japan": (4.5, 2003, 2011),
    "san-jacinto": (1.0, 2013, 2016),
    "switzerland": (1.5, 2013, 2017),
}
# The summaries and the values of each recent event that are left out, and the seed.
VARIANTS = {
    "All inputs": ((), (), 0),
    "All inputs, another seed": ((), (), 1),
    "No recurrence": ((), PER_EVENT, 0),
    "No summaries": (SUMMARIES, (), 0),
    "No magnitudes": (("magnitude", "energy"), ("magnitude",), 0),
    "No location": (("clustered", "crowding", "lone"), ("near", "lasting", "wide", "distance"), 0),
    "No depth": (("depth",), ("depth",), 0),
    "No clock": (("clock",), (), 0),
}


def main() -> None:
    catalogs = {n: read_catalog([real_data() / "catalogs" / f"{n}.csv.gz"]) for n in CATALOGS}
    print("| |", " | ".join(CATALOGS), "| Mean |\n" + "|---" * (len(CATALOGS) + 2) + "|")
    for name, variant in VARIANTS.items():
        gains = [1000 * _gain(catalogs[n], *CATALOGS[n], *variant) for n in CATALOGS]
        print(f"| {name} |", *(f"{each:.1f} |" for each in [*gains, np.mean(gains)]), flush=True)


def _gain(
    catalog: Catalog,
    mc: float,
    first_year: int,
    end_year: int,
    summaries: Sequence[str],
    per_event: Sequence[str],
    seed: int,
) -> float:
    """Over the served ETAS, in nats per hour with an event."""
    split_us, end_us = (to_us(datetime(year, 1, 1, tzinfo=UTC)) for year in (first_year, end_year))
    past, rng = catalog.between(None, split_us), np.random.default_rng(seed)
    start_us = to_us(choose_span(past, end_us=split_us).start)
    etas = fit_etas(past, mc=mc, start_us=start_us, end_us=split_us)
    scales = Scales.of(past.between(start_us, None))
    in_context = np.array([name.partition("_")[0] not in summaries for name in CONTEXT])
    in_recent = np.array([name not in per_event for name in PER_EVENT])

    def draw() -> Dataset:
        whole = build_dataset(past, etas, scales, mc, start_us, split_us, rng)
        return replace(whole, context=whole.context * in_context, recent=whole.recent * in_recent)

    network = Network(fit_network(draw, rng, rounds=1).onnx)
    silence_hours = longest_silence_hours(past.between(start_us, None))
    features, hazard = Features(scales), RecalibratedEtas(etas, mc=mc, silence_hours=silence_hours)
    features.update(catalog)
    hazard.update(catalog)
    starts_us, pairs = hourly_starts(split_us, end_us), []
    for batch in batches(starts_us):
        (context, recent), base = features.at(batch), hazard.at(batch)
        pairs.append([network.hazard(context * in_context, recent * in_recent, base), base])
    ours, theirs = probability_of(np.concatenate(pairs, axis=1)[:, :, 0])
    return gain(starts_us, largest_magnitudes(catalog, starts_us, 1), ours, theirs, mc=mc).value


if __name__ == "__main__":
    main()
