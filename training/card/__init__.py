"""The model card: one HTML file that says what a bundle learned from and how well it did."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from app.models.bundle import Bundle
from app.models.forecaster import Forecaster
from app.models.manifest import Evaluation
from app.models.scoring import LARGE
from app.seismology.catalog import Catalog
from app.seismology.indicators import INDICATORS
from app.seismology.times import to_us
from app.seismology.windows import STEP
from training.card import catalog_figures, model_figures
from training.evaluation.skill import MAINSHOCK, MAINSHOCK_HOURS
from training.plots import styled


def write_card(path: Path, bundle: Bundle, catalog: Catalog, evaluation: Evaluation) -> None:
    """`evaluation` is the manifest's own rehearsal, or the bundle's score on some other period."""
    manifest = bundle.manifest
    assert manifest.span, "it was fitted"
    is_rehearsal = evaluation == manifest.held_out
    catalog = catalog.between(None, to_us(max(manifest.span.end, evaluation.end)))
    local = catalog.inside(manifest.area)
    forecaster = Forecaster(bundle, local)
    period = manifest.span if is_rehearsal else evaluation
    with styled():
        figures = {
            "map": catalog_figures.epicentres(forecaster.catalog, manifest.area),
            "rate": catalog_figures.rate(forecaster.catalog, manifest, evaluation),
            "magnitudes": catalog_figures.magnitudes(local, manifest),
            "completeness": catalog_figures.completeness_over_time(local, manifest.mc),
            "learning": model_figures.learning_curves([*manifest.learning_curves.values()]),
            "reliability": model_figures.reliability(evaluation.scores),
            "sequences": model_figures.sequences(
                forecaster, to_us(period.start), to_us(period.end)
            ),
        }
        images = {name: _image(figure) for name, figure in figures.items() if figure}
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("card.html").render(
        bundle=bundle,
        manifest=manifest,
        evaluation=evaluation,
        is_rehearsal=is_rehearsal,
        images=images,
        models=model_figures.LABELS,
        indicators={indicator.name: indicator for indicator in INDICATORS},
        large=manifest.mc + LARGE * STEP,
        mainshock=manifest.mc + MAINSHOCK,
        mainshock_hours=MAINSHOCK_HOURS,
    )
    path.write_text(page, encoding="utf-8")


def _image(figure: Figure) -> str:
    file = BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(file.getvalue()).decode()}"
