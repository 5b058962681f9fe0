"""Chromium, and a real server in this process, whose clock and database a test can reach."""

import contextlib
import shutil
import threading

import httpx
import uvicorn
from playwright.sync_api import sync_playwright

from app.main import create_app
from tests.processes import free_port, wait_until
from tests.service import HEADERS

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")


def find_chromium():
    return next(filter(None, map(shutil.which, PROGRAMS)), None)


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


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
