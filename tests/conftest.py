import os
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings

from tests.postgres import fresh_database

pytest_plugins = ["tests.service", "tests.alerts.receiver"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_terminal_summary(terminalreporter):
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count} x {reason}")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """No test reaches the data, database or feed of whoever runs it."""
    for name in list(os.environ):
        if name.startswith("QUAKECAST_") and not name.startswith("QUAKECAST_TEST_"):
            del os.environ[name]
    os.environ["QUAKECAST_DATA_DIR"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of real catalogs and agencies' files, which are not part of the project."""
    folder = os.environ.get("QUAKECAST_TEST_DATA")
    if not folder:
        pytest.skip("QUAKECAST_TEST_DATA does not name the folder of real catalogs")
    return Path(folder).resolve()


@pytest.fixture
def postgres_url():
    """A new, empty PostgreSQL database."""
    server_url = os.environ.get("QUAKECAST_TEST_POSTGRES")
    if not server_url:
        pytest.skip("QUAKECAST_TEST_POSTGRES does not name a PostgreSQL server")
    with fresh_database(server_url) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """A new, empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'test.db'}"
    return request.getfixturevalue("postgres_url")
