import runpy
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / ".ci" / "check_platform.py"


@pytest.mark.parametrize(
    ("platform", "named"),
    [
        (((3, 11), "Linux", "x86_64", "2.28"), None),
        (((3, 14), "Darwin", "arm64", "26.1"), None),
        (((3, 15), "Linux", "x86_64", "2.36"), "Python 3.15"),
        (((3, 9), "Darwin", "arm64", "14.0"), "Python 3.9"),
        (((3, 12), "Darwin", "x86_64", "14.0"), "Intel Mac"),
        (((3, 12), "Darwin", "arm64", "13.6.1"), "macOS 13"),
        (((3, 12), "Linux", "aarch64", ""), "Alpine"),
        (((3, 12), "Windows", "AMD64", ""), "Windows"),
    ],
)
def test_make_names_what_stands_in_the_way(platform, named):
    found = runpy.run_path(str(SCRIPT))["obstacle"](*platform)
    assert named in found if named else found is None


def test_the_machine_that_runs_the_tests_is_let_through():
    subprocess.run([sys.executable, SCRIPT], check=True)
