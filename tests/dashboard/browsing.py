"""A browser, and a real server in this process, whose clock and database a test can reach."""

import contextlib
import shutil
import threading

import httpx
import pytest
import uvicorn
from playwright.sync_api import sync_playwright

from app.main import create_app
from tests.processes import free_port, wait_until
from tests.service import HEADERS

PATIENCE_MS = 90_000
PHONE = {"width": 375, "height": 667}
FAILED_REQUEST = "Failed to load resource"
PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
# Playwright already keeps Chromium from calling home.
FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
# For what browsers do differently: input, drawing, streams, passwords and the security policy.
in_firefox_too = pytest.mark.parametrize("browser", list(PROGRAMS), indirect=True)


def find_browser(name="chromium"):
    return next(filter(None, map(shutil.which, PROGRAMS[name])), None)


@contextlib.contextmanager
def launched(name="chromium"):
    """The system's own browser. Firefox is driven through WebDriver BiDi, so it needs no patch."""
    with sync_playwright() as playwright:
        options = {"executable_path": find_browser(name)}
        if name == "firefox":
            options |= {"channel": "moz-firefox", "firefox_user_prefs": FIREFOX_OFFLINE}
        with getattr(playwright, name).launch(**options) as browser:
            yield browser


class Site:
    """Serves `service` inside each `with`, always at the same `url`. No background job runs."""

    def __init__(self, service):
        self._service, self._port = service, free_port()
        self.url = f"http://127.0.0.1:{self._port}/"

    def __enter__(self):
        app = create_app(self._service, jobs=[])
        options = {"log_config": None, "timeout_graceful_shutdown": 0.1}
        self._server = uvicorn.Server(uvicorn.Config(app, port=self._port, **options))
        self._thread = threading.Thread(target=self._server.run)
        self._thread.start()
        wait_until(lambda: self._server.started)
        return self

    def __exit__(self, *_):
        self._server.should_exit = True
        self._thread.join()

    def call(self, method, path, **options):
        answer = httpx.request(method, self.url + path, headers=HEADERS, verify=False, **options)
        return answer.raise_for_status()


def settled(page):
    """Wait until every panel, and the ground under the map, shows the chosen view."""
    page.wait_for_function(
        """() => document.querySelector("#board:not([hidden], [aria-busy]) #map:not([aria-busy])")
            && !document.querySelector("[data-state=waiting]")""",
        timeout=PATIENCE_MS,
    )


def in_page(page, module, expression):
    """The value of a JavaScript expression in which `m` is one of the page's modules."""
    return page.evaluate(f"import('./page/{module}.js').then((m) => {expression})")
