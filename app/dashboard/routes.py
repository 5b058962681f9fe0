"""The dashboard: the files in `page/`, and Plotly's script from its own package."""

import base64
import gzip
import hashlib
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter, Request, Response

from app.errors import NotFound

MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

router = APIRouter()


@router.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
def dashboard(request: Request) -> Response:
    return page_file(request, "index.html")


@router.get("/page/{name}", include_in_schema=False)
def page_file(request: Request, name: str) -> Response:
    if name not in _files():
        raise NotFound(f"the dashboard has no file {name!r}")
    path = _files()[name]
    packed, tag = _packed(path)
    headers = {
        "Cache-Control": "no-cache",
        "Content-Security-Policy": _policy(),
        "ETag": tag,
        "Vary": "Accept-Encoding",
        "X-Content-Type-Options": "nosniff",
    }
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["Content-Encoding"] = "gzip"
        return Response(packed, headers=headers, media_type=MEDIA_TYPES[path.suffix])
    return Response(path.read_bytes(), headers=headers, media_type=MEDIA_TYPES[path.suffix])


@cache
def _files() -> dict[str, Path]:
    plotly = find_spec("plotly")  # found, not imported: only the browser runs it
    assert plotly is not None
    script = Path(str(plotly.origin)).with_name("package_data") / "plotly.min.js"
    own = Path(__file__).with_name("page").iterdir()
    return {path.name: path for path in (*own, script) if path.suffix in MEDIA_TYPES}


@cache
def _packed(path: Path) -> tuple[bytes, str]:
    content = path.read_bytes()
    return gzip.compress(content, 5), f'W/"{hashlib.sha256(content).hexdigest()[:16]}"'


@cache
def _policy() -> str:
    """Nothing inline but Plotly's style elements: an empty one, and the one that it fills."""
    script = _files()["plotly.min.js"].read_text("utf-8")
    sheets = ["", *re.findall(r"\.textContent=`([^`]*)`,document\.head", script)]
    digests = [hashlib.sha256(sheet.encode()).digest() for sheet in sheets]
    styles = " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
    return (
        f"default-src 'none'; script-src 'self'; style-src 'self' {styles}; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'self'"
    )
