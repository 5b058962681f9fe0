"""Sentences, numbers and times in the reader's language: gettext catalogs, and Babel's formats."""

import io
from functools import cache
from gettext import GNUTranslations, NullTranslations
from importlib.resources import files
from typing import Literal

from babel import Locale
from babel.dates import format_datetime
from babel.lists import format_list
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.numbers import format_decimal

from app.seismology.times import to_datetime

LanguageCode = Literal["en", "it", "es"]


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        self._locale = Locale.parse("en_GB" if code == "en" else code)
        self._translations = NullTranslations() if code == "en" else _compiled(code)

    def say(self, message: str, **values: object) -> str:
        """Bind it to the name `_`, by which `pybabel extract` finds the messages."""
        return self._translations.gettext(message).format(**values)

    def number(self, value: float, pattern: str = "#,##0.##") -> str:
        return format_decimal(value, pattern, self._locale)

    def magnitude(self, value: float) -> str:
        """An event's, always with one decimal."""
        return self.number(round(value, 1), "0.0")

    def time(self, time_us: int) -> str:
        moment = to_datetime(time_us)
        day = format_datetime(moment, self._locale.date_formats["long"], locale=self._locale)
        _ = self.say
        return _("{clock} UTC on {day}", clock=moment.strftime("%H:%M"), day=day)

    def listed(self, items: list[str]) -> str:
        return format_list(items, locale=self._locale)


@cache
def language_of(code: LanguageCode) -> Language:
    return Language(code)


def _compiled(code: str) -> GNUTranslations:
    compiled = io.BytesIO()
    with (files(__name__) / f"{code}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    compiled.seek(0)
    return GNUTranslations(compiled)


ENGLISH = language_of("en")
