"""Compressed files, and the limits on what any file may grow to."""

import bz2
import gzip
import io
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from app.errors import InvalidInput, TooLarge

MAX_BYTES = 1 << 30
MAX_INFLATION = 200
MAX_LAYERS = 2  # a browser may wrap a .gz in gzip again
_CHUNK_BYTES = 1 << 20
_SMALL_BYTES = 64 << 20  # held in memory, however well it was compressed


def _only_member(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    names = [n for n in archive.namelist() if not n.endswith(("/", ".DS_Store"))]
    names = [n for n in names if not n.startswith("__MACOSX/")]
    if len(names) != 1:
        raise InvalidInput(f"the zip holds {len(names)} files; unzip it and name the catalogs")
    return archive.open(names[0])


_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"PK\x03\x04": _only_member,
}
# zipfile raises RuntimeError for a password or a method that it lacks.
DAMAGE = (
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    lzma.LZMAError,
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
    start = peek(file, 8)
    opener = next((_OPENERS[magic] for magic in _OPENERS if start.startswith(magic)), None)
    if opener is None:
        return file
    if opener is _only_member and "xl/workbook.xml" in (book := zipfile.ZipFile(file)).namelist():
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
