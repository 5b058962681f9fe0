"""Logs on standard error: a JSON object per line, or plain lines on a terminal."""

import logging
import sys
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

from app.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class JsonFormatter(logging.Formatter):
    """Adds the request's id, and whatever a call passes as `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name.removesuffix(".error"),  # uvicorn's name for all its news
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if identifier := request_id.get():
            entry["request_id"] = identifier
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return orjson.dumps(entry, option=orjson.OPT_UTC_Z).decode()


_handler = logging.StreamHandler()


def configure(settings: Settings) -> None:
    """Libraries stay at warnings whatever the level: below that they log URLs and SQL values."""
    plain = logging.Formatter("%(asctime)s %(levelname)-7s %(message)s", "%H:%M:%S")
    _handler.setFormatter(plain if sys.stderr.isatty() else JsonFormatter())
    _handler.stream = sys.stderr
    logging.getLogger().addHandler(_handler)
    logging.captureWarnings(True)
    for name in "app", "uvicorn", "uvicorn.error":
        logger = logging.getLogger(name)
        logger.setLevel(settings.log_level.upper())
        logger.handlers.clear()
        logger.propagate = True
    # Its lines hold the query, where a key may have been put by mistake; we write our own.
    logging.getLogger("uvicorn.access").disabled = True
