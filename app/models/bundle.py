"""A region's fitted models as one zip file: JSON and ONNX, never pickle, and no catalog."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from app.errors import InvalidInput, NotFound, TooLarge
from app.models.etas import Etas, EtasHazard
from app.models.manifest import Manifest
from app.models.network import Network
from app.models.rules import Rule
from app.models.runtime import FAILURES
from app.models.tree import ModelTree
from app.seismology.features import Features, Scales
from app.seismology.indicators import NAMES

FORMAT_VERSION = 1
MAX_BYTES = 64 * 2**20  # packed or unpacked; a fitted bundle is under a hundredth of this
INDEX, MANIFEST, MODELS, NETWORK = "index.json", "manifest.json", "models.json", "network.onnx"
SHIPPED = files(__package__) / "shipped"


class Index(BaseModel):
    format_version: int
    sha256: dict[str, str] = {}


class Models(BaseModel, frozen=True):
    etas: Etas
    scales: Scales
    tree: ModelTree
    rules: tuple[Rule, ...]


@dataclass(frozen=True, eq=False)
class Bundle:
    """`id` is the start of the SHA-256 of `content`, the file itself."""

    id: str
    content: bytes
    manifest: Manifest
    models: Models
    network: Network

    @property
    def tree(self) -> ModelTree:
        return self.models.tree

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.models.rules


def write_bundle(manifest: Manifest, models: Models, network: bytes) -> bytes:
    """The same models always give the same bytes."""
    members = {MANIFEST: _json(manifest), MODELS: _json(models), NETWORK: network}
    checksums = {name: sha256(member).hexdigest() for name, member in members.items()}
    index = Index(format_version=FORMAT_VERSION, sha256=checksums)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, member in {INDEX: _json(index), **members}.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def read_bundle(content: bytes) -> Bundle:
    """Check a bundle through and through, so that one which is accepted can be served."""
    members = _members(content)
    with _reading(MANIFEST):
        manifest = Manifest.model_validate_json(members[MANIFEST])
    with _reading(MODELS):
        models = Models.model_validate_json(members[MODELS])
        if not set(models.tree.features) <= set(NAMES):
            raise ValueError("the tree does not read the service's indicators")
    with _reading(NETWORK):
        network = Network(members[NETWORK])
        _try_out(network, models)
    return Bundle(sha256(content).hexdigest()[:12], content, manifest, models, network)


def shipped_bundle(name: str) -> bytes:
    """A bundle that comes with the package."""
    shipped = {file.name.removesuffix(".bundle"): file for file in SHIPPED.iterdir()}
    if name not in shipped:
        raise NotFound(f"no bundle named {name!r} comes with Quakecast; only {', '.join(shipped)}.")
    return shipped[name].read_bytes()


def find_bundle(name: str) -> Bundle:
    """The file of this name or, if there is none, the shipped bundle."""
    try:
        return read_bundle(
            Path(name).read_bytes() if Path(name).is_file() else shipped_bundle(name)
        )
    except NotFound as error:
        raise NotFound(f"there is no file {name}, and {error}") from None


def _json(model: BaseModel) -> bytes:
    return model.model_dump_json(indent=1).encode()


def _members(content: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if max(len(content), sum(info.file_size for info in archive.infolist())) > MAX_BYTES:
                raise TooLarge(f"a bundle may hold at most {MAX_BYTES // 2**20} MiB.")
            with _reading(INDEX):
                index = Index.model_validate_json(_member(archive, INDEX))
            if index.format_version != FORMAT_VERSION:
                raise InvalidInput(
                    f"the bundle has format version {index.format_version}, and this Quakecast "
                    f"reads version {FORMAT_VERSION}. Upgrade Quakecast, or fit the bundle again."
                )
            members = {name: _member(archive, name) for name in (MANIFEST, MODELS, NETWORK)}
            foreign = sorted(set(archive.namelist()) - {INDEX, *members})
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InvalidInput(
            f"the bundle is damaged, or was not written by `quakecast-train fit`: {error}."
        ) from error
    if foreign:
        raise InvalidInput(f"the bundle holds {foreign[0]!r}, which is no part of a bundle.")
    for name, member in members.items():
        if sha256(member).hexdigest() != index.sha256.get(name):
            raise InvalidInput(f"the bundle is damaged: {name} does not match its checksum.")
    return members


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if name not in archive.namelist():
        raise InvalidInput(f"the bundle is damaged, or is no bundle: it has no {name}.")
    with archive.open(name) as member:
        return member.read(MAX_BYTES)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "its content"
        raise InvalidInput(f"the bundle's {name} is wrong at {field}: {first['msg']}.") from error
    except (ValueError, *FAILURES) as error:
        raise InvalidInput(f"the bundle's {name} cannot be used: {error}.") from error


def _try_out(network: Network, models: Models) -> None:
    starts_us = np.array([0, 1])
    etas = EtasHazard(models.etas, mc=0).at(starts_us)
    hazard = network.hazard(*Features(models.scales).at(starts_us), etas)
    if hazard.shape != etas.shape or not (np.isfinite(hazard) & (hazard > 0)).all():
        raise ValueError("it does not give a hazard for each horizon and threshold")
