"""Cursors: where a page ended, as one opaque word."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Annotated

from pydantic import Field, TypeAdapter

from app.errors import InvalidInput
from app.formats.event import NO_NUL

DEFAULT_PAGE = 1000
MAX_PAGE = 10_000

Position = tuple[
    Annotated[int, Field(gt=-(2**62), lt=2**62)], Annotated[str, Field(pattern=NO_NUL)]
]
_POSITION: TypeAdapter[Position] = TypeAdapter(Position)


def cursor_at(time_us: int, name: str) -> str:
    return urlsafe_b64encode(_POSITION.dump_json((time_us, name))).decode().rstrip("=")


def position(cursor: str | None) -> Position | None:
    """The time and name that `cursor_at` was given."""
    try:
        return _POSITION.validate_json(urlsafe_b64decode(cursor + "==")) if cursor else None
    except ValueError:
        raise InvalidInput("cursor: give the `next` of an earlier page as it stands") from None
