"""From many catalogs to one bundle that serves any region."""

from collections.abc import Mapping

from app.models.bundle import Bundle, read_bundle, write_bundle
from app.models.manifest import Manifest, Pretraining
from app.seismology.catalog import Catalog
from app.seismology.times import to_datetime
from training import process
from training.rules.fitting import pretrain_rules
from training.stretch import Stretch
from training.tree.next_hour import pretrain_tree

MINED_SHARE = 0.4  # of each catalog; the rest gives the records, which need more cases than mining


def pretrain(
    catalogs: Mapping[str, Catalog],
    *,
    credit: str = "",
    seed: int = 0,
    steps: int | None = None,
    progress: process.Progress = lambda stage: None,
) -> Bundle:
    """The process, the rules and the tree, from every event of `catalogs`."""
    fitted = process.pretrain(catalogs, seed=seed, steps=steps, progress=progress)
    progress("Mining the rules and growing the tree")
    samples = process.samples_of(catalogs)
    stretches = [_stretch(sample) for sample in samples]
    last_us = max(int(catalog.time_us[-1]) for catalog in catalogs.values() if len(catalog))
    manifest = Manifest(
        credit=credit,
        seed=seed,
        default_model="lstm",
        pretraining=Pretraining(
            until=to_datetime(last_us + 1),
            catalogs=tuple(sample.name for sample in samples),
            credit=credit,
        ),
    )
    rules, tree = tuple(pretrain_rules(stretches)), pretrain_tree(stretches)
    return read_bundle(write_bundle(manifest, fitted.models, rules, tree))


def _stretch(sample: process.Sample) -> Stretch:
    split_us = sample.start_us + int(MINED_SHARE * (sample.end_us - sample.start_us))
    period = sample.start_us, split_us, sample.end_us
    return Stretch(sample.catalog, sample.mc, sample.bin_width, *period)
