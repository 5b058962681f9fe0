"""FDSN event services, and what sets each one apart."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import httpx

from app.errors import InvalidInput

QUERY_PATH = "/fdsnws/event/1/query"
MAX_NAME_LENGTH = 100
MIN_SECRET_LENGTH = 8  # a shorter value in an address is taken for a setting


class Dialect(NamedTuple):
    """The optional parameters of a request. With no format, the answer is QuakeML."""

    format: str | None
    takes_limit: bool


def _dialects(*formats: str | None) -> tuple[Dialect, ...]:
    """Each with `limit`, and then without it, in case a server's maximum is lower than ours."""
    return tuple(Dialect(format, limit) for format in formats for limit in (True, False))


@dataclass(frozen=True)
class Provider:
    name: str  # becomes the source of its events
    url: str
    dialects: tuple[Dialect, ...] = _dialects("text", None)


PRESETS = {
    name: Provider(name, base + QUERY_PATH, dialects)
    for name, base, dialects in (
        ("ingv", "https://webservices.ingv.it", _dialects("text")),
        # These two leave the event type out of their text format.
        ("usgs", "https://earthquake.usgs.gov", _dialects("geojson")),
        ("emsc", "https://www.seismicportal.eu", _dialects("json")),
        ("geonet", "https://service.geonet.org.nz", (Dialect("text", takes_limit=False),)),
    )
}
# What the client sets itself. A pasted address may carry these; its other parameters are kept.
_OWN_PARAMETERS = (
    *("start", "end", "starttime", "endtime", "updatedafter"),
    *("format", "limit", "offset", "orderby", "nodata"),
    *(end + axis for end in ("min", "max") for axis in ("lat", "lon", "latitude", "longitude")),
    *("minmag", "minmagnitude"),
)


def provider(service: str, agency: str | None = None) -> Provider:
    """A preset's name, or an address with or without the standard path.

    `agency` says whose catalog the address serves; a preset's name brings its settings along.
    """
    preset = PRESETS.get(service.strip().casefold())
    url = _query_url(preset.url if preset else service.strip())
    known = (p.name for p in PRESETS.values() if httpx.URL(p.url).host == url.host)
    place = url.netloc.decode() + url.path.removesuffix("/query").removesuffix("/fdsnws/event/1")
    name = (agency or next(known, place)).strip().casefold()
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise InvalidInput(f"give --agency a name of 1 to {MAX_NAME_LENGTH} printable characters.")
    return replace(PRESETS.get(name, Provider(name, "")), url=str(url))


def public_url(url: str) -> str:
    """Without the password or token that it may carry."""
    return str(httpx.URL(url).copy_with(userinfo=b"", query=None))


def without_secrets(text: str, url: str) -> str:
    """A server's words, less the password or token from `url` that it may have repeated."""
    address = httpx.URL(url)
    for secret in address.password, *address.params.values():
        if len(secret) >= MIN_SECRET_LENGTH:
            text = text.replace(secret, "***")
    return re.sub(r"\?\S+", "", text)  # a query that is quoted whole may be escaped


def _query_url(address: str) -> httpx.URL:
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL as error:
        raise InvalidInput(f"{address!r} is not an address: {error}") from None
    if url.scheme not in ("http", "https") or not url.host:
        raise InvalidInput(
            f"{address!r} is none of {', '.join(PRESETS)}, nor an http:// or https:// address."
        )
    path = url.path.rstrip("/")
    if not path.endswith("/query"):
        path = path.partition("/fdsnws")[0] + QUERY_PATH
    kept = tuple(p for p in url.params.multi_items() if p[0].casefold() not in _OWN_PARAMETERS)
    return url.copy_with(path=path, params=kept, fragment=None)
