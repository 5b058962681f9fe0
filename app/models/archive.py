"""A bundle's container: a zip whose index gives its format and a checksum for each file."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from typing import Literal

from pydantic import BaseModel, ValidationError

from app.errors import InvalidInput, TooLarge
from app.models.runtime import FAILURES

FORMAT_VERSION = 2
MAX_BYTES = 64 * 2**20  # packed or unpacked; a fitted bundle is under a hundredth of this
INDEX = "index.json"

Kind = Literal["process", "rules", "tree"]


class Entry(BaseModel, frozen=True):
    """A model, and the names of its files."""

    kind: Kind
    settings: str
    network: str | None = None


class Version(BaseModel):
    format_version: int


class Index(Version):
    models: dict[str, Entry] = {}
    sha256: dict[str, str] = {}


class Files(dict[str, bytes]):
    def __missing__(self, name: str) -> bytes:
        raise InvalidInput(f"the bundle is damaged, or is no bundle: it has no {name}.")


def pack(models: Mapping[str, Entry], files: Mapping[str, bytes]) -> bytes:
    """The same files always give the same bytes."""
    checksums = {name: sha256(content).hexdigest() for name, content in files.items()}
    index = Index(format_version=FORMAT_VERSION, models=dict(models), sha256=checksums)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in {INDEX: as_json(index), **files}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def unpack(content: bytes) -> tuple[Index, Files]:
    """Every file is as the index says, and there is no other."""
    files = _unzipped(content)
    with reading(INDEX):
        version = Version.model_validate_json(files[INDEX]).format_version
        if not 1 <= version <= FORMAT_VERSION:
            raise InvalidInput(
                f"the bundle has format version {version}, and this Quakecast reads up to "
                f"version {FORMAT_VERSION}. Upgrade Quakecast, or fit the bundle again."
            )
        index = Index.model_validate_json(files.pop(INDEX))
    if foreign := sorted(files.keys() - index.sha256.keys()):
        raise InvalidInput(f"the bundle holds {foreign[0]!r}, which is no part of a bundle.")
    for name, checksum in index.sha256.items():
        if sha256(files[name]).hexdigest() != checksum:
            raise InvalidInput(f"the bundle is damaged: {name} does not match its checksum.")
    return index, files


def as_json(model: BaseModel) -> bytes:
    return model.model_dump_json(indent=1).encode()


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Blame whatever goes wrong on this file of the bundle."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "its content"
        raise InvalidInput(f"the bundle's {name} is wrong at {field}: {first['msg']}.") from error
    except (ValueError, *FAILURES) as error:
        raise InvalidInput(f"the bundle's {name} cannot be used: {error}.") from error


def _unzipped(content: bytes) -> Files:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if max(len(content), sum(info.file_size for info in archive.infolist())) > MAX_BYTES:
                raise TooLarge(f"a bundle may hold at most {MAX_BYTES // 2**20} MiB.")
            files = Files()
            for info in archive.infolist():
                with archive.open(info) as file:
                    files[info.filename] = file.read(info.file_size + 1)  # its header may lie
            return files
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InvalidInput(
            f"the bundle is damaged, or was not written by `quakecast-train`: {error}."
        ) from error
