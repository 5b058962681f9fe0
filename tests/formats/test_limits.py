import bz2
import gzip
import io
import lzma
import zipfile

import pytest

from app.errors import InvalidInput, TooLarge
from app.formats import cells, geojson, reader, unpacking
from app.formats import quakeml as quakeml_reader
from tests.formats.samples import PLAIN, event, origin, quakeml, read
from tests.formats.test_tables import SAVED, zipped

FILLER = bytes(4 << 20)


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lambda content: lzma.compress(content, preset=0),
        lambda content: zipped(content, "events.csv"),
        lambda content: zipped(content, "xl/workbook.xml"),
        lambda content: gzip.compress(gzip.compress(content)),
    ],
    ids=["gzip", "bzip2", "xz", "zip", "xlsx", "gzip twice"],
)
def test_a_file_that_inflates_far_more_than_a_catalog_is_refused(pack, monkeypatch):
    monkeypatch.setattr(unpacking, "_SMALL_BYTES", 2 << 20)
    with pytest.raises(TooLarge, match="inflates past 2 MiB"):
        read(pack(FILLER))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(gzip.compress(gzip.compress(b"x"))), "compressed more than 2 times"),
        ("[" * 100_000 + "]" * 100_000, "JSON is nested"),
        (quakeml("<a>" * 300 + "</a>" * 300), "XML is nested"),
        (PLAIN + "x" * 200_000, "a line is over"),
    ],
    ids=["layers", "json", "xml", "line"],
)
def test_deep_nesting_and_endless_lines_are_refused(content, cause):
    with pytest.raises(TooLarge, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("module", "limit", "content"),
    [
        (unpacking, "MAX_BYTES", PLAIN),
        (reader, "MAX_TEXT_BYTES", PLAIN),
        (cells, "MAX_ROWS", PLAIN),
        (cells, "MAX_ROWS", quakeml(*[event(origin())] * 3)),
        (geojson, "MAX_JSON_VALUES", "[{},{},{},{}]"),
        (quakeml_reader, "MAX_EVENT_BYTES", quakeml("<comment/>")),
    ],
    ids=range(6),
)
def test_each_limit_of_size_is_held(module, limit, content, monkeypatch):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(TooLarge, match="over"):
        read(content)


@pytest.mark.parametrize("kind", ["internal", "outside file", "outside DTD", "doubling"])
def test_xml_entities_and_outside_references_are_refused_unread(kind, tmp_path):
    (note := tmp_path / "note.txt").write_text("private")
    doubling = "".join(f'<!ENTITY e{n} "&e{n + 1};&e{n + 1};">' for n in range(30))
    declaration = {
        "internal": '[<!ENTITY e0 "private">]',
        "outside file": f'[<!ENTITY e0 SYSTEM "{note.as_uri()}">]',
        "outside DTD": f'SYSTEM "{note.as_uri()}"',
        "doubling": f'[{doubling}<!ENTITY e30 "private">]',
    }[kind]
    content = quakeml(event(origin(), "<description><text>&e0;</text></description>"))
    with pytest.raises(InvalidInput, match="entities") as refusal:
        read(f"<!DOCTYPE q:quakeml {declaration}>{content}")
    assert "private" not in str(refusal.value)


@pytest.mark.parametrize("member", ["xl/workbook.xml", "xl/worksheets/sheet3.xml"])
def test_entities_in_a_workbook_are_refused(member):
    source = zipfile.ZipFile(io.BytesIO(SAVED["workbook"]))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as changed:
        for name in source.namelist():
            doctype = b'<!DOCTYPE x [<!ENTITY e "text">]>' if name == member else b""
            changed.writestr(name, doctype + source.read(name))
    with pytest.raises(InvalidInput, match="entities, which are refused"):
        read(buffer.getvalue())
