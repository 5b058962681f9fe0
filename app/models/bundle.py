"""Named models with all their settings, as one file: JSON and ONNX, no pickle and no catalog."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files as package_files
from pathlib import Path

from pydantic import RootModel

from app.errors import InvalidInput, NotFound
from app.models import format_1
from app.models.archive import Entry, Files, Index, Kind, as_json, pack, reading, unpack
from app.models.manifest import Manifest
from app.models.process import Parameters, Process
from app.models.rules import Rule
from app.models.tree import ModelTree
from app.seismology.indicators import NAMES

MANIFEST = "manifest.json"
PRETRAINED = "pretrained"
SHIPPED = package_files(__package__) / "shipped"

Rules = RootModel[tuple[Rule, ...]]


@dataclass(frozen=True, eq=False)
class Bundle:
    """`id` is the start of the SHA-256 of `content`, the file itself.

    In a pretrained bundle, the rules and the tree count magnitudes from Mc.
    """

    id: str
    content: bytes
    manifest: Manifest
    processes: Mapping[str, Process]
    rules: tuple[Rule, ...]
    tree: ModelTree
    is_converted: bool = False  # from format 1

    @property
    def is_pretrained(self) -> bool:
        return self.manifest.counting is None

    def rules_at(self, mc: float) -> tuple[Rule, ...]:
        """The rules in the magnitudes of a region with this Mc."""
        return tuple(rule.shifted(mc) for rule in self.rules) if self.is_pretrained else self.rules

    def tree_at(self, mc: float) -> ModelTree:
        return self.tree.shifted(mc) if self.is_pretrained else self.tree

    def model_name(self, asked: str | None) -> str:
        """The process that answers for this name. Answers carry the name that is returned."""
        if asked is None or (self.is_converted and asked == format_1.DROPPED_MODEL):
            return self.manifest.default_model
        if asked not in self.processes:
            raise InvalidInput(f"model: {asked[:60]!r} is not one of {', '.join(self.processes)}")
        return asked


def write_bundle(
    manifest: Manifest, processes: Mapping[str, Process], rules: Iterable[Rule], tree: ModelTree
) -> bytes:
    """The same models always give the same bytes."""
    models, files = {}, {MANIFEST: as_json(manifest)}

    def add(name: str, kind: Kind, settings: bytes, network: bytes | None = None) -> None:
        network_file = f"{name}.onnx" if network else None
        models[name] = Entry(kind=kind, settings=f"{name}.json", network=network_file)
        files[f"{name}.json"] = settings
        if network and network_file:
            files[network_file] = network

    for name, process in processes.items():
        add(name, "process", as_json(process.parameters), process.network)
    add("rules", "rules", as_json(Rules(tuple(rules))))
    add("tree", "tree", as_json(tree))
    return pack(models, files)


def read_bundle(content: bytes) -> Bundle:
    """Check a bundle through and through, so that one which is accepted can be served."""
    index, files = unpack(content)
    is_old = index.format_version == 1
    manifest, processes, rules, tree = format_1.converted(files) if is_old else _parts(index, files)
    if manifest.default_model not in processes:
        raise InvalidInput(f"the bundle lacks its default model, {manifest.default_model!r}.")
    if unknown := sorted(set(tree.features) - set(NAMES)):
        raise InvalidInput(f"the bundle's tree reads {unknown[0]!r}, which is not an indicator.")
    bundle_id = sha256(content).hexdigest()[:12]
    return Bundle(bundle_id, content, manifest, processes, rules, tree, is_old)


def shipped_bundle(name: str) -> bytes:
    """A bundle that comes with the package."""
    shipped = {file.name.removesuffix(".bundle"): file for file in SHIPPED.iterdir()}
    if name not in shipped:
        raise NotFound(
            f"no bundle named {name!r} comes with Quakecast; only {', '.join(sorted(shipped))}."
        )
    return shipped[name].read_bytes()


def find_bundle(name: str) -> Bundle:
    """The file of this name or, if there is none, the shipped bundle."""
    try:
        return read_bundle(
            Path(name).read_bytes() if Path(name).is_file() else shipped_bundle(name)
        )
    except NotFound as error:
        raise NotFound(f"there is no file {name}, and {error}") from None


def _parts(
    index: Index, files: Files
) -> tuple[Manifest, dict[str, Process], tuple[Rule, ...], ModelTree]:
    with reading(MANIFEST):
        manifest = Manifest.model_validate_json(files[MANIFEST])
    processes, rules, tree = {}, tuple[Rule, ...](), None
    for name, entry in index.models.items():
        with reading(entry.settings):
            settings = files[entry.settings]
            if entry.kind == "rules":
                rules += Rules.model_validate_json(settings).root
            elif entry.kind == "tree":
                tree = ModelTree.model_validate_json(settings)
            else:
                parameters = Parameters.model_validate_json(settings)
                with reading(entry.network or entry.settings):
                    network = files[entry.network] if entry.network else None
                    processes[name] = Process(parameters, network)
    if tree is None:
        raise InvalidInput("the bundle lists no tree.")
    return manifest, processes, rules, tree
