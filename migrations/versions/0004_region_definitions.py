"""A region keeps its area, Mc and magnitude conversion itself; until now its bundle did."""

import io
import json
import zipfile
import zlib
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

# For a damaged bundle: a region that holds nothing, until it is given a bundle or an area.
NOWHERE = {"outline": [[0, 0], [0.001, 0], [0, 0.001]]}


def upgrade() -> None:
    op.add_column(
        "activations", sa.Column("definition", sa.Text, nullable=False, server_default="")
    )
    connection = op.get_bind()
    read = sa.text("SELECT content FROM bundles WHERE id = :id")
    fill = sa.text("UPDATE activations SET definition = :definition WHERE bundle_id = :id")
    for bundle_id in connection.scalars(sa.text("SELECT id FROM bundles")).all():
        definition = _definition(connection.scalar(read, {"id": bundle_id}))
        connection.execute(fill, {"id": bundle_id, "definition": json.dumps(definition)})


def _definition(bundle: bytes) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
            manifest = json.loads(archive.read("manifest.json"))
        return {
            **{name: manifest[name] for name in ("outline", "mc", "bin_width")},
            **{name: manifest["profile"].get(name) for name in ("magnitude_type", "conversion")},
        }
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError):
        return NOWHERE
