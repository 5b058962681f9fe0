"""Weka's M5P, run as a separate program."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from app.seismology.arrays import Floats

DEBIAN_JAR = Path("/usr/share/java/weka.jar")


def weka_m5p(
    rows: Floats, targets: Floats, queries: Floats, min_rows: int = 4, jars: Path = DEBIAN_JAR
) -> tuple[Floats, float]:
    """Predictions for `queries` to six decimals, and the seconds that Weka says the fit took."""
    with tempfile.TemporaryDirectory() as folder:

        def run(program: str, *options: object) -> str:
            java = ["java", "-Duser.language=en", f"-Duser.home={folder}", "-cp", str(jars)]
            command = [*java, f"weka.{program}", *map(str, options)]
            return subprocess.run(command, capture_output=True, text=True, check=True).stdout

        training, asked, model = (Path(folder, name) for name in ("fit.arff", "ask.arff", "model"))
        _write_arff(training, np.column_stack([rows, targets]))
        _write_arff(asked, np.column_stack([queries, np.zeros(len(queries))]))
        report = run("classifiers.trees.M5P", "-M", min_rows, "-t", training, "-no-cv", "-d", model)
        answers = run(
            "filters.supervised.attribute.AddClassification",
            *("-serialized", model, "-classification", "-c", "last", "-i", asked),
        )
    predictions = [float(line.rpartition(",")[2]) for line in answers.split("@data")[1].split()]
    return np.array(predictions), float(re.findall(r"build model: ([\d.]+)", report)[0])


def _write_arff(path: Path, table: Floats) -> None:
    header = [f"@attribute column{i} numeric" for i in range(table.shape[1])]
    data = [",".join(map(repr, row)).replace("nan", "?") for row in table.tolist()]
    path.write_text("\n".join(["@relation table", *header, "@data", *data, ""]))
