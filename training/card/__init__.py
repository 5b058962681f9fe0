"""The model card: one HTML file that says what a bundle learned from and how well it did."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from app.models.bundle import Bundle
from app.models.counting import Counting
from app.models.evaluation import PLAIN_ETAS, Evaluation
from app.models.forecaster import Forecaster
from app.models.rule_text import amount
from app.models.scoring import STEPS_TO_LARGE
from app.seismology.catalog import Catalog
from app.seismology.indicators import BY_NAME
from app.seismology.times import to_us
from app.seismology.windows import STEP
from training.card import catalog_figures, model_figures
from training.evaluation.skill import MAINSHOCK, MAINSHOCK_HOURS
from training.plots import styled


def write_card(
    path: Path,
    bundle: Bundle,
    counting: Counting,
    catalog: Catalog,
    evaluation: Evaluation | None,
    *,
    source: str,
) -> None:
    """`evaluation` is the manifest's own `held_out`, or the bundle's score on some other period.

    `source` names the catalog.
    """
    manifest, span = bundle.manifest, bundle.manifest.span
    is_validation = evaluation == manifest.held_out
    shown = span if is_validation else evaluation
    assert shown, "a pretrained bundle has a card only for a scored period"
    end_us = to_us(max(period.end for period in (span, evaluation) if period))
    local = catalog.between(None, end_us).inside(counting.area)
    forecaster = Forecaster(bundle, local, counting)
    counted = forecaster.catalog
    b_value = manifest.b_value or forecaster.tracker().b_value(end_us)
    with styled():
        figures = {
            "map": catalog_figures.epicentres(counted, counting.area),
            "rate": catalog_figures.rate(counted, counting.mc, span, evaluation),
            "magnitudes": catalog_figures.magnitudes(local, counting.mc, b_value, span),
            "completeness": catalog_figures.completeness_over_time(local, counting.mc),
            "background": model_figures.background(forecaster, end_us),
            "learning": model_figures.learning_curves(manifest.learning_curves),
            "reliability": evaluation and model_figures.reliability(evaluation.scores),
            "sequences": model_figures.sequences(forecaster, to_us(shown.start), to_us(shown.end)),
        }
        images = {name: _image(figure) for name, figure in figures.items() if figure}
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    scored = evaluation.scores.models if evaluation else {}
    page = templates.get_template("card.html").render(
        bundle=bundle,
        manifest=manifest,
        counting=counting,
        source=source,
        events=len(counted),
        largest=counted.magnitude.max() if len(counted) else None,
        b_value=b_value,
        parameters={name: each.parameters.described() for name, each in bundle.processes.items()},
        rules=forecaster.rules,
        tree=forecaster.tree,
        evaluation=evaluation,
        is_validation=is_validation,
        reached={name: score.counts for name, score in scored.items()},
        images=images,
        models=model_figures.LABELS,
        plain_etas=PLAIN_ETAS,
        indicators=BY_NAME,
        amount=amount,
        large=counting.mc + STEPS_TO_LARGE * STEP,
        mainshock=counting.mc + MAINSHOCK,
        mainshock_hours=MAINSHOCK_HOURS,
    )
    path.write_text(page, encoding="utf-8")


def _image(figure: Figure) -> str:
    file = BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(file.getvalue()).decode()}"
