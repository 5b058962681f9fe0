import io
import json
import zipfile
from hashlib import sha256

import numpy as np
import onnx
import pytest

from app.errors import InvalidInput, NotFound, TooLarge
from app.models.bundle import MAX_BYTES, find_bundle, read_bundle


def members(bundle):
    with zipfile.ZipFile(io.BytesIO(bundle.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repacked(bundle, changes, *, version=1, mend_checksums=True):
    files = {name: data for name, data in (members(bundle) | changes).items() if data is not None}
    if mend_checksums:
        checksums = {name: sha256(data).hexdigest() for name, data in files.items()}
        files["index.json"] = json.dumps({"format_version": version, "sha256": checksums})
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_the_shipped_bundle_is_small_credited_and_scored(bundle):
    assert len(bundle.content) < 2_000_000
    assert "INGV" in bundle.manifest.credit
    assert set(bundle.manifest.held_out.scores.models) == {"lstm", "etas"}


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({}, {"version": 2}, "format version 2"),
        ({"models.json": b"{}"}, {"mend_checksums": False}, "models.json does not match"),
        ({"models.json": b"{}"}, {}, "models.json is wrong at etas"),
        ({"manifest.json": b"[" * 9999}, {}, "manifest.json is wrong"),
        ({"network.onnx": b"weights"}, {}, "network.onnx cannot be used"),
        ({"network.onnx": None}, {}, "has no network.onnx"),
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
            assert read_bundle(bytes(damaged)).models.model_dump() == bundle.models.model_dump()
        except InvalidInput:
            refused += 1
    assert refused > 50


def test_a_bundle_that_inflates_past_the_limit_is_refused(bundle):
    with pytest.raises(TooLarge, match="64 MiB"):
        read_bundle(repacked(bundle, {"network.onnx": bytes(MAX_BYTES)}))


@pytest.mark.parametrize("absolute", [False, True])
def test_a_network_cannot_take_its_weights_from_a_file(bundle, tmp_path, monkeypatch, absolute):
    monkeypatch.chdir(tmp_path)
    network = onnx.load_from_string(members(bundle)["network.onnx"])
    weights = max(network.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    (tmp_path / "weights").write_bytes(weights.raw_data)
    weights.ClearField("raw_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    weights.external_data.add(
        key="location", value=f"{tmp_path}/weights" if absolute else "weights"
    )
    with pytest.raises(InvalidInput, match="onnx cannot be used"):
        read_bundle(repacked(bundle, {"network.onnx": network.SerializeToString()}))


def test_an_unknown_name_lists_the_shipped_bundles():
    with pytest.raises(NotFound, match=r"no file spain.*only italy"):
        find_bundle("spain")
