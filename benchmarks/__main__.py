"""Measure the named subjects, or all of them, and print a Markdown table for each."""

import argparse
import importlib
import pkgutil
import sys

import numpy as np

import benchmarks
from benchmarks.harness import Row, Skipped

SUBJECTS = [
    module.name
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if not module.ispkg and module.name not in ("__main__", "harness")
]


def figure(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    return f"{np.format_float_positional(value, 3, fractional=False, trim='-')} {unit}"


def cells(row: Row) -> list[str]:
    return [
        row.job,
        figure(row.ours, row.unit),
        f"{row.peer}: {figure(row.theirs, row.unit)}" if row.peer else "",
        figure(row.ratio, "x"),
        figure(row.target, "x, MISSED" if row.missed else "x"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("subjects", nargs="*", metavar="SUBJECT", help=", ".join(SUBJECTS))
    subjects = parser.parse_args().subjects or SUBJECTS
    if unknown := set(subjects) - set(SUBJECTS):
        parser.error(f"no subject {', '.join(unknown)}; there are {', '.join(SUBJECTS)}")
    missed = 0
    for subject in subjects:
        print(f"\n## {subject}\n\n| Job | Quakecast | Peer | Ratio | Target |\n{'|---' * 5}|")
        try:
            for row in importlib.import_module(f"benchmarks.{subject}").rows():
                print("|", " | ".join(cells(row)), "|", flush=True)
                missed += row.missed
        except Skipped as reason:
            print(f"\nSkipped: {reason}")
    if missed:
        sys.exit(f"\nTargets missed: {missed}")


if __name__ == "__main__":
    main()
