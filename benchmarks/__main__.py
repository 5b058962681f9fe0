"""Measure the named subjects, or all of them, and print a Markdown table for each."""

import argparse
import pkgutil
import signal
import sys
import time
import traceback
import warnings

import numpy as np

from benchmarks.harness import Row, Skipped

# In the order in which they run: those that add events come after those that only read.
TARGETS = {
    "shared": "reads:shared",
    "next-hour": "reads:next_hour",
    "horizons": "reads:horizons",
    "maps": "reads:maps",
    "advisory": "reads:advisory",
    "round-trip": "writes:round_trip",
    "posting": "writes:posting",
    "etas": "training:etas",
    "backtest": "training:backtest",
    "start": "start:rows",
    "crowd": "crowd:rows",
}
OTHERS = "dashboard", "feeds", "formats", "record", "rules", "scale", "seismology", "tree"
SUBJECTS = TARGETS | {name: f"{name}:rows" for name in (*OTHERS, "training")}


def figure(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    return f"{np.format_float_positional(value, 3, fractional=False, trim='-')} {unit}".strip()


def cells(row: Row) -> list[str]:
    is_over = row.guide is not None and row.ours > row.guide
    targets = (
        figure(row.target, "x, MISSED" if row.missed else "x"),
        figure(row.guide, f"{row.unit}, OVER" if is_over else row.unit),
    )
    return [
        row.job,
        figure(row.ours, row.unit),
        f"{row.peer}: {figure(row.theirs, row.unit)}" if row.peer else "",
        figure(row.ratio, "x"),
        "; ".join(filter(None, targets)),
    ]


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its servers end with it
    warnings.filterwarnings("ignore", "Using `httpx` with `starlette.testclient`")
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    about = f"{', '.join(SUBJECTS)}; `targets` stands for those up to `crowd`"
    parser.add_argument("subjects", nargs="*", metavar="SUBJECT", help=about)
    names = set(parser.parse_args().subjects or SUBJECTS)
    if unknown := names - {*SUBJECTS, "targets"}:
        parser.error(f"no subject {', '.join(unknown)}; there are {about}")
    if "targets" in names:
        names |= set(TARGETS)
    missed, failed = 0, []
    for subject in filter(names.__contains__, SUBJECTS):
        print(f"\n## {subject}\n\n| Job | Quakecast | Peer | Ratio | Target |\n{'|---' * 5}|")
        began = time.monotonic()
        try:
            for row in pkgutil.resolve_name(f"benchmarks.{SUBJECTS[subject]}")():
                print("|", " | ".join(cells(row)), "|", flush=True)
                missed += row.missed
        except Skipped as reason:
            print(f"\nSkipped: {reason}")
        except Exception:  # noqa: BLE001 - the other subjects are still worth having
            traceback.print_exc()
            failed.append(subject)
        print(f"\nTook {time.monotonic() - began:.0f} s.", flush=True)
    if missed or failed:
        sys.exit(f"\nRatios missed: {missed}. Subjects that failed: {', '.join(failed) or 'none'}.")


if __name__ == "__main__":
    main()
