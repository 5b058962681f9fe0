import contextlib
import dataclasses
import os
import re
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from app.cli import commands
from app.errors import Conflict, InvalidInput
from app.http.access import MAX_FAILURES_PER_MINUTE
from app.http.keys import Keys, Role
from app.main import create_app
from app.settings import Settings
from tests.processes import wait_until
from tests.service import report


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path / 'test.db'}"


@pytest.fixture
def serve(service, tmp_path):
    """Starts an app with these settings, and gives a client that has no key."""
    with contextlib.ExitStack() as running:

        def start(**values):
            changed = dataclasses.replace(service, settings=Settings(data_dir=tmp_path, **values))
            return running.enter_context(TestClient(create_app(changed, jobs=[])))

        yield start


@pytest.fixture
def key_command(tmp_path):
    def run(*words):
        env = {"QUAKECAST_DATA_DIR": str(tmp_path)}
        return CliRunner().invoke(commands, ["key", *words], env=env).stdout.strip()

    return run


def send(client, key):
    return client.post("/v1/events", json=report(), headers=bearer(key)).status_code


def operations(client):
    """Each operation of the OpenAPI document as (method, path, whether it declares a key)."""
    return [
        (method.upper(), re.sub(r"{\w+}", "x", path), "security" in operation)
        for path, methods in client.app.openapi()["paths"].items()
        for method, operation in methods.items()
    ]


def test_the_first_start_makes_a_private_key_and_says_where(serve, tmp_path, caplog):
    caplog.set_level("INFO", "app")
    client = serve()
    file = tmp_path / "api-key"
    key = file.read_text().strip()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert str(file) in caplog.text
    assert send(client, key) == send(serve(), key) == 200
    assert key not in caplog.text


def test_those_who_start_together_agree_on_the_key(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        made = pool.map(lambda _: Keys(Settings(data_dir=tmp_path)).current(Role.API), range(8))
    assert set(made) == {(tmp_path / "api-key").read_text().strip()}


def test_every_write_needs_a_key_and_says_so_in_the_schema(serve):
    client = serve()
    for method, path, declared in operations(client):
        assert declared == (method != "GET" or "subscriptions" in path)
        if declared:
            assert client.request(method, path).status_code == 401, path


@pytest.mark.parametrize(
    "header", ["", "Bearer", "Bearer  ", "Bearer righ", "right", b"Bearer \xe9"]
)
def test_a_key_that_is_not_exactly_right_stores_nothing(serve, header):
    client = serve(api_key="right,")
    answer = client.post("/v1/events", json=report(), headers={"Authorization": header})
    assert answer.status_code == 401
    assert answer.headers["content-type"] == "application/problem+json"
    assert client.get("/v1/events").json()["events"] == []


def test_a_key_file_that_was_emptied_opens_nothing(serve, tmp_path):
    client = serve()
    (tmp_path / "api-key").write_text("\n")
    assert send(client, "") == 401


def test_a_setting_replaces_the_key_file_and_may_hold_two_keys(serve, key_command):
    made = key_command()
    client = serve(api_key="new, old")
    assert [send(client, key) for key in ("new", "old", made)] == [200, 200, 401]


def test_a_running_service_follows_a_rotation(serve, key_command):
    client = serve()
    old, new = key_command(), key_command("--rotate")
    assert old != new
    assert send(client, old) == send(client, new) == 200
    assert key_command("--retire") == new
    wait_until(lambda: send(client, old) == 401)
    assert send(client, new) == 200


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can write as another user")
def test_a_rotation_by_root_leaves_the_keys_to_the_owner_of_the_folder(key_command, tmp_path):
    os.chown(tmp_path, 10001, -1)
    key_command()
    key_command("--rotate")
    assert [file.stat().st_uid for file in tmp_path.glob("api-key*")] == [10001, 10001]


def test_a_key_from_a_setting_is_not_rotated_by_file(tmp_path):
    with pytest.raises(Conflict, match="QUAKECAST_API_KEY is set"):
        Keys(Settings(data_dir=tmp_path, api_key="given")).rotate(Role.API)


def test_a_send_key_sends_events_and_changes_nothing_else(serve, key_command):
    client = serve()
    key = key_command("--role", "send")
    allowed = {
        path
        for method, path, declared in operations(client)
        if declared and client.request(method, path, headers=bearer(key)).status_code != 403
    }
    assert allowed == {"/v1/events", "/v1/events/import"}
    assert send(client, key) == 200


def test_private_reads_leave_only_the_probes_open(serve):
    client = serve(private_reads=True)
    paths = [path for method, path, _ in operations(client) if method == "GET"]
    answered = {
        path
        for path in [*paths, "/", "/docs", "/openapi.json"]
        if client.get(path).status_code not in (401, 429)
    }
    assert answered == {"/healthz", "/readyz"}


def test_a_read_key_only_reads_and_a_send_key_does_not(serve):
    client = serve(private_reads=True, api_key="all", send_key="send", read_key="read")
    reads = [client.get("/v1/events", headers=bearer(key)) for key in ("all", "read", "send")]
    assert [answer.status_code for answer in reads] == [200, 200, 403]
    assert send(client, "read") == 403


def test_a_browser_is_asked_for_the_key_and_cannot_write_with_it(serve):
    client = serve(private_reads=True, api_key="all")
    challenge = client.get("/docs", headers={"Accept": "text/html"}).headers["www-authenticate"]
    assert challenge.startswith("Basic")
    assert client.get("/docs", auth=("anyone", "all")).status_code == 200
    assert client.post("/v1/events", json=report(), auth=("anyone", "all")).status_code == 401


def test_repeated_failures_are_throttled_without_locking_out_the_right_key(serve):
    client = serve(api_key="right")
    assert {send(client, "wrong") for _ in range(MAX_FAILURES_PER_MINUTE)} == {401}
    refusal = client.post("/v1/events", headers=bearer("wrong"))
    assert refusal.status_code == 429
    assert 0 < int(refusal.headers["retry-after"]) <= 61
    assert send(client, "right") == 200


def test_a_browser_is_asked_again_whatever_came_before(serve):
    client = serve(private_reads=True, api_key="all", send_key="send")
    for _ in range(MAX_FAILURES_PER_MINUTE + 1):
        stale_tab = client.get("/v1/events", auth=("", "retired"))
    assert stale_tab.status_code == 429
    for auth in None, ("", "retired"), ("", "send"):
        answer = client.get("/", headers={"Accept": "text/html"}, auth=auth)
        assert (answer.status_code, answer.headers["www-authenticate"][:5]) == (401, "Basic")
    assert client.get("/", headers={"Accept": "text/html"}, auth=("", "all")).status_code == 200


def test_the_schema_documents_each_refusal(serve):
    for methods in serve().app.openapi()["paths"].values():
        for operation in methods.values():
            assert {"404", "422", "429", "503"} <= set(operation["responses"])
            assert ("401" in operation["responses"]) == ("security" in operation)


def test_a_wrong_setting_is_named(monkeypatch):
    monkeypatch.setenv("QUAKECAST_PRIVATE_READS", "maybe")
    with pytest.raises(InvalidInput, match=r"QUAKECAST_PRIVATE_READS: .*boolean"):
        Settings()
