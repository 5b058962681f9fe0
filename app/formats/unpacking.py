"""Compressed files, and the limits on what any file may grow to."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from app.errors import InvalidInput, TooLarge

MAX_BYTES = 1 << 30
MAX_INFLATION = 200
MAX_LAYERS = 2  # a browser may wrap a .gz in gzip again
ZIP = b"PK\x03\x04"
_CHUNK_BYTES = 1 << 20
_SMALL_BYTES = 64 << 20  # held in memory, however well it was compressed


def _zip_member(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    return archive.open(_only(archive.namelist(), "zip"))


def _tar_member(file: IO[bytes]) -> IO[bytes] | None:
    archive = tarfile.TarFile(fileobj=file)
    return archive.extractfile(_only((m.name for m in islice(archive, 100) if m.isfile()), "tar"))


def _only(names: Iterable[str], kind: str) -> str:
    """The one file that is neither a folder nor an addition by macOS."""
    files = [name for name in names if not re.search(r"/$|(^|/)\.(_|DS_Store)", name)]
    if len(files) != 1:
        raise InvalidInput(f"the {kind} holds {len(files)} files; unpack it and name the catalogs")
    return files[0]


_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    ZIP: _zip_member,
    b"(?s).{257}ustar[\0 ]": _tar_member,
}
# zipfile raises RuntimeError for a password or a method that it lacks.
DAMAGE = (
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


def peek(file: IO[bytes], size: int) -> bytes:
    """The first bytes of `file`, which is left at its start."""
    file.seek(0)
    start = file.read(size)
    file.seek(0)
    return start


@contextmanager
def unpacked(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """The content of `file`, at its start. A workbook stays zipped."""
    size = file.seek(0, io.SEEK_END)
    if size > MAX_BYTES:
        raise TooLarge(f"the file is over {MAX_BYTES >> 20} MiB; split it by year")
    try:
        content = _unpack(file, _room(size))
    except DAMAGE as error:
        raise InvalidInput(f"the compressed file cannot be unpacked: {error}") from None
    try:
        yield content
    finally:
        if content is not file:
            content.close()


def _unpack(file: IO[bytes], limit: int, layers: int = 0) -> IO[bytes]:
    start = peek(file, 512)
    opener = next((_OPENERS[magic] for magic in _OPENERS if re.match(magic, start)), None)
    if opener is None:
        return file
    if opener is _zip_member and "xl/workbook.xml" in (book := zipfile.ZipFile(file)).namelist():
        # zipfile never gives more of a member than its stated size.
        _check_growth(sum(member.file_size for member in book.infolist()), limit)
        file.seek(0)
        return file
    if layers == MAX_LAYERS:
        raise TooLarge(f"the file is compressed more than {MAX_LAYERS} times over")
    content = tempfile.SpooledTemporaryFile(_SMALL_BYTES)  # noqa: SIM115 - `unpacked` closes it
    with opener(file) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            _check_growth(content.tell() + len(chunk), min(limit, _room(file.tell())))
            content.write(chunk)
    return _unpack(content, limit, layers + 1)


def _room(packed_bytes: int) -> int:
    return min(max(packed_bytes * MAX_INFLATION, _SMALL_BYTES), MAX_BYTES)


def _check_growth(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(
            f"the file inflates past {limit >> 20} MiB; the limit is {MAX_INFLATION} times "
            f"its own size, and {MAX_BYTES >> 20} MiB in all"
        )
