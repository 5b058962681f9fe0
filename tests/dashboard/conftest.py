"""Each test of the page also fails on an error in the browser, or on a request elsewhere."""

import contextlib

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import PATIENCE_MS, Site, find_browser, launched

# The page also asks every ten seconds, which would hide a broken stream.
NO_POLLING = """{
    const later = setTimeout;
    setTimeout = (run, ms, ...rest) => ms >= 10000 || later(run, ms, ...rest);
}"""


@pytest.fixture
def database_url(tmp_path):
    """The kind of database plays no part here."""
    return f"sqlite:///{tmp_path / 'test.db'}"


@pytest.fixture(scope="package", params=["chromium"])
def browser(request):
    if not find_browser(request.param):
        pytest.skip(f"{request.param} is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with launched(request.param) as running:
        yield running


@pytest.fixture
def visit(browser):
    """Opens a site's page. The browser's zone and clock differ from the service's."""
    with contextlib.ExitStack() as contexts:
        errors, strays = [], []

        def open_page(site, query="", *, allowed=None, polling=False, held=None, **options):
            def note(text):
                if not (allowed and allowed in text):
                    errors.append(text)

            context = browser.new_context(timezone_id="Europe/Rome", **options)
            page = contexts.enter_context(context).new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.on("console", lambda message: message.type == "error" and note(message.text))
            page.on("pageerror", lambda error: note(str(error)))
            page.on("request", lambda r: r.url.startswith(site.url) or strays.append(r.url))
            if not polling:
                page.add_init_script(NO_POLLING)
            if held:
                page.route(held, lambda route: None)
            page.goto(site.url + query)
            return page

        yield open_page
        assert (errors, strays) == ([], [])


@pytest.fixture
def site(service):
    """Name it before `visit`, so that the page closes before the server does."""
    with Site(service) as running:
        yield running
