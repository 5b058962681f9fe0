"""Bundles of format 1, converted on reading. The stored file stays as it is.

Their network corrected a model that is no longer served, so it is not evaluated.
"""

from pydantic import BaseModel, Field

from app.models.archive import Files, reading
from app.models.conversion import Conversion
from app.models.counting import BinWidth, Counting, Mc, Outline
from app.models.manifest import Manifest, Span
from app.models.process import Process, from_temporal_etas
from app.models.profile import Profile
from app.models.rules import Rule
from app.models.tree import ModelTree

MODEL, DROPPED_MODEL = "etas", "lstm"
NOTE = (
    "This bundle is of an older format. Its ETAS fit is used with generic values for the rest, and "
    "its LSTM is not used. Fitting it again gains more."
)


class _Profile(Profile, frozen=True):
    magnitude_type: str | None = None
    conversion: Conversion | None = None


class _Manifest(BaseModel, allow_inf_nan=False):
    outline: Outline
    mc: Mc
    bin_width: BinWidth
    b_value: float
    largest_magnitude: float
    span: Span
    profile: _Profile
    credit: str
    seed: int


class _Fit(BaseModel, allow_inf_nan=False):
    mu_per_hour: float = Field(gt=0)
    k: float
    c_hours: float
    p: float
    alpha: float


class _Etas(BaseModel):
    fits: tuple[_Fit, _Fit, _Fit]  # to ever larger events


class _Models(BaseModel):
    etas: _Etas
    tree: ModelTree
    rules: tuple[Rule, ...]


def converted(files: Files) -> tuple[Manifest, dict[str, Process], tuple[Rule, ...], ModelTree]:
    """The held-out scores are left behind: they are those of the former model."""
    with reading("manifest.json"):
        old = _Manifest.model_validate_json(files["manifest.json"])
    with reading("models.json"):
        models = _Models.model_validate_json(files["models.json"])
        fit = models.etas.fits[-1]
        process = Process(from_temporal_etas(fit.k, fit.c_hours, fit.p, fit.alpha))
    manifest = Manifest(
        **vars(old) | {"profile": Profile(**vars(old.profile))},
        counting=Counting(**vars(old), **vars(old.profile)),
        default_model=MODEL,
        normal_per_day=24 * fit.mu_per_hour,
    )
    return manifest, {MODEL: process}, models.rules, models.tree
