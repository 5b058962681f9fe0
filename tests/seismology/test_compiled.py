import importlib
import sys

import pytest

CALLEE = """
from typing import NamedTuple
import numpy as np
from app.seismology.compiled import compiled

FACTOR = 2
TABLE = np.array([10])

class Pair(NamedTuple):
    used: int
    other: int

@compiled
def scaled(x):
    return FACTOR * x + 1
"""
CALLER = """
import callee
from app.seismology.compiled import compiled
from callee import scaled

@compiled
def total(pair):
    return scaled(pair.used) + callee.TABLE[0]
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Imports the two modules anew. Gives the answer, and whether it had to be compiled."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(callee=CALLEE, folder="first"):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "callee.py").write_text(callee)
        (tmp_path / folder / "caller.py").write_text(CALLER)
        monkeypatch.syspath_prepend(tmp_path / folder)
        total = importlib.import_module("caller").total
        answer = total(sys.modules["callee"].Pair(3, 4))
        del sys.modules["caller"], sys.modules["callee"]
        return answer, bool(total.stats.cache_misses)

    return run


def test_an_edit_in_another_file_takes_effect(run):
    assert run() == (17, True)
    assert run(CALLEE.replace("x + 1", "x + 2")) == (18, True)
    assert run(CALLEE.replace("FACTOR = 2", "FACTOR = 3")) == (20, True)
    assert run(CALLEE.replace("[10]", "[20]")) == (27, True)
    assert run(CALLEE.replace("used: int\n    other", "other: int\n    used")) == (19, True)


def test_the_same_code_is_not_compiled_again_wherever_it_lies(run):
    run()
    assert run("# A comment\nUNUSED = 1\n" + CALLEE, "second") == (17, False)


def test_a_file_cut_short_is_compiled_again(run, tmp_path):
    run()
    for file in (tmp_path / "cache").iterdir():
        file.write_bytes(file.read_bytes()[:100])
    assert [run(), run()] == [(17, True), (17, False)]


def test_it_runs_where_nothing_can_be_written(run, tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert [run(), run()] == [(17, True)] * 2
