"""Servers of a test's own, which it may kill, restart or starve of disk."""

import contextlib
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest

from app.http.server import run_server
from app.main import create_app
from tests.processes import free_port, wait_until
from tests.service import HEADERS, environment

# Forked from a process that has done the imports, a server starts in a tenth of the time.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__])


@contextlib.contextmanager
def replicas(settings, count=1, *, offline=False):
    """Clients of servers that all start at the same moment; each server is a `process`.

    An `offline` one runs no job, looks up no name and calls nothing but its database.
    """
    with contextlib.ExitStack() as running:
        clients = []
        for _ in range(count):
            port = free_port()
            url = f"http://127.0.0.1:{port}"
            client = httpx.Client(base_url=url, headers=HEADERS, timeout=120, verify=False)
            client.process = _FORKS.Process(
                target=_serve, args=(environment(settings), port, offline)
            )
            client.process.start()
            running.callback(client.process.join)
            running.callback(client.process.kill)
            clients.append(running.enter_context(client))
        wait_until(lambda: all(_is_up(client) for client in clients))
        yield clients


def _is_up(client):
    assert client.process.is_alive(), f"the server ended with status {client.process.exitcode}"
    with contextlib.suppress(httpx.TransportError):
        return client.get("/healthz").is_success


def _serve(env, port, offline):
    os.environ.update(env, QUAKECAST_LOG_LEVEL="warning")
    if offline:
        sys.modules["uvloop"] = None  # it would connect from C, unseen by the hook
        sys.addaudithook(_refuse_to_call_out)
    run_server(create_app(jobs=[] if offline else None), "127.0.0.1", port)


def _refuse_to_call_out(event, _arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        raise OSError("the server under test has no network")


class Postgres:
    """A PostgreSQL server in `folder`; `access` holds the options of `initdb` that guard it."""

    def __init__(self, folder, access="--auth trust --username postgres"):
        if not shutil.which("pg_ctl"):
            pytest.skip("pg_ctl is not on the PATH")
        self.folder, self.port = folder, free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self._user = "nobody" if os.geteuid() == 0 else None  # it does not run as root
        if self._user:
            shutil.chown(folder, self._user)
        self._control("init", "-o", f"{access} --encoding UTF8 --no-sync")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        with contextlib.suppress(subprocess.CalledProcessError):  # it may be down already
            self.stop()

    def start(self):
        self._control("start", "-o", f"-h 127.0.0.1 -p {self.port} -k ''")

    def stop(self):
        self._control("stop", "--mode", "immediate")

    @contextlib.contextmanager
    def frozen(self):
        """Every process of this server is stopped, and its sockets stay open."""
        first = int((self.folder / "postgres" / "postmaster.pid").read_text().split()[0])
        os.kill(first, signal.SIGSTOP)
        children = Path(f"/proc/{first}/task/{first}/children").read_text().split()
        try:
            for child in children:
                os.kill(int(child), signal.SIGSTOP)
            yield
        finally:
            for process in *children, first:
                os.kill(int(process), signal.SIGCONT)

    def _control(self, *words):
        command = ["pg_ctl", "--silent", "--pgdata", self.folder / "postgres", *words]
        subprocess.run(command, check=True, cwd=self.folder, user=self._user)


@contextlib.contextmanager
def shared_folder():
    """Unlike `tmp_path`, one that another user can be given."""
    with tempfile.TemporaryDirectory(prefix="quakecast-") as folder:
        yield Path(folder)


@contextlib.contextmanager
def small_disk():
    """A folder that is a file system of 128 MiB."""
    with shared_folder() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", folder]
        if subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("only root on Linux can mount a small file system")
        try:
            yield folder
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)
