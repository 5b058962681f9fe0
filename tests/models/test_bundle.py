import io
import json
import zipfile
from hashlib import sha256

import numpy as np
import onnx
import pytest

from app.errors import InvalidInput, NotFound, TooLarge
from app.models.archive import MAX_BYTES
from app.models.bundle import find_bundle, read_bundle, write_bundle
from app.models.forecaster import Forecaster
from app.models.process import Parameters, Process
from app.seismology.catalog import Catalog
from tests.upgrade.stored import format_1_bundle


def members(bundle):
    with zipfile.ZipFile(io.BytesIO(bundle.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def parts(bundle):
    processes = {name: (p.parameters, p.network) for name, p in bundle.processes.items()}
    return bundle.manifest, processes, bundle.rules, bundle.tree


def repacked(bundle, changes, *, version=2, mend_checksums=True):
    files = {name: data for name, data in (members(bundle) | changes).items() if data is not None}
    if mend_checksums:
        checksums = {name: sha256(data).hexdigest() for name, data in files.items()}
        del checksums["index.json"]
        checksums.pop("../outside", None)
        index = json.loads(files["index.json"]) | {"format_version": version, "sha256": checksums}
        files["index.json"] = json.dumps(index)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_the_shipped_bundle_is_small_credited_and_scored(bundle):
    assert len(bundle.content) < 2_000_000
    assert "INGV" in bundle.manifest.credit
    assert set(bundle.manifest.held_out.scores.models) >= {"lstm", "etas"}


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({}, {"version": 3}, "format version 3"),
        ({"tree.json": b"{}"}, {"mend_checksums": False}, "tree.json does not match"),
        ({"etas.json": b'{"p": 1}'}, {}, "etas.json is wrong at p"),
        ({"manifest.json": b"[" * 9999}, {}, "manifest.json is wrong"),
        ({"lstm.onnx": b"weights"}, {}, "lstm.onnx cannot be used"),
        ({"lstm.onnx": None}, {}, "has no lstm.onnx"),
        ({"../outside": b""}, {}, "'../outside', which is no part"),
    ],
)
def test_a_bad_bundle_is_refused_with_the_cause(bundle, changes, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_bundle(repacked(bundle, changes, **options))


def test_a_damaged_bundle_is_refused_or_reads_the_same(bundle):
    rng, size, refused = np.random.default_rng(0), len(bundle.content), 0
    # The zip's own headers lie at both ends.
    for position in [*range(45), *rng.integers(size, size=20), *range(size - 260, size, 2)]:
        damaged = bytearray(bundle.content)
        damaged[position] ^= rng.integers(1, 256)
        try:
            assert parts(read_bundle(bytes(damaged))) == parts(bundle)
        except InvalidInput:
            refused += 1
    assert refused > 50


def test_a_bundle_that_inflates_past_the_limit_is_refused(bundle):
    with pytest.raises(TooLarge, match="64 MiB"):
        read_bundle(repacked(bundle, {"lstm.onnx": bytes(MAX_BYTES)}))


@pytest.mark.parametrize("absolute", [False, True])
def test_a_network_cannot_take_its_weights_from_a_file(bundle, tmp_path, monkeypatch, absolute):
    monkeypatch.chdir(tmp_path)
    network = onnx.load_from_string(members(bundle)["lstm.onnx"])
    weights = max(network.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    (tmp_path / "weights").write_bytes(weights.raw_data)
    weights.ClearField("raw_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    weights.external_data.add(
        key="location", value=f"{tmp_path}/weights" if absolute else "weights"
    )
    with pytest.raises(InvalidInput, match="onnx cannot be used"):
        read_bundle(repacked(bundle, {"lstm.onnx": network.SerializeToString()}))


def test_an_unknown_name_lists_the_shipped_bundles():
    with pytest.raises(NotFound, match=r"no file spain.*only italy, pretrained"):
        find_bundle("spain")


def test_the_pretrained_bundle_is_small_credited_and_has_no_area():
    pretrained = find_bundle("pretrained")
    assert len(pretrained.content) < 5_000_000
    assert pretrained.manifest.credit
    assert pretrained.is_pretrained


def test_a_bundle_holds_every_setting_of_models_of_any_name(bundle):
    etas = bundle.processes["etas"].parameters
    settings = etas.settings.model_copy(update={"prior_b_value": 1.3})
    processes = {
        "plain": Process(etas),
        "steep": Process(etas.model_copy(update={"settings": settings})),
    }
    manifest = bundle.manifest.model_copy(update={"default_model": "steep"})
    other = read_bundle(write_bundle(manifest, processes, bundle.rules, bundle.tree))
    stored = json.loads(members(other)["steep.json"])
    assert stored.keys() == Parameters.model_fields.keys()
    assert stored["settings"].keys() == type(settings).model_fields.keys()
    forecaster = Forecaster(other, Catalog.of())
    assert forecaster.tracker().b_value(0) == pytest.approx(1.3)
    assert forecaster.tracker("plain").b_value(0) == pytest.approx(etas.settings.prior_b_value)
    with pytest.raises(InvalidInput, match="'lstm' is not one of plain, steep"):
        forecaster.tracker("lstm")


def test_a_format_1_bundle_keeps_its_bytes_and_its_fit_to_large_events():
    old = read_bundle(format_1_bundle())
    assert old.content == format_1_bundle()
    fit = json.loads(members(old)["models.json"])["etas"]["fits"][-1]
    ((name, process),) = old.processes.items()
    assert (name, process.network, old.model_name("lstm")) == ("etas", None, "etas")
    assert (process.parameters.p[-1], process.parameters.c_hours[-1]) == (fit["p"], fit["c_hours"])
    assert old.manifest.held_out is None
