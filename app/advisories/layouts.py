"""An advisory in each of its formats."""

import orjson

from app.advisories import sheet, table, usgs
from app.advisories.advising import Advice
from app.advisories.schemas import Format
from app.forecasts.exports import Export
from app.forecasts.languages import Language


def laid_out(advice: Advice, format: Format, language: Language, link: str | None = None) -> Export:
    """On a page, `link` leads to that of the sequence's larger earthquake."""
    advisory, sequence, forecast = advice
    match format:
        case "json":
            return Export("application/json", advisory.model_dump_json().encode())
        case "usgs":
            return Export("application/json", orjson.dumps(usgs.forecast_json(advisory, forecast)))
        case "text":
            return Export("text/plain", table.as_text(advisory, language).encode())
        case "html":
            page = sheet.page(advisory, sequence, forecast, language, link)
            return Export("text/html", page.encode())
