"""Real servers in child processes, on free loopback ports."""

import contextlib
import os
import signal
import socket
import subprocess
import time

import httpx


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition.__qualname__} was still false after {seconds} s")
        time.sleep(0.05)
    return value


@contextlib.contextmanager
def started(command, *, env=None, **options):
    """A child process with `env` added to the environment; killed afterwards with its children."""
    with subprocess.Popen(
        [str(word) for word in command],
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        start_new_session=True,
        **options,
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until_serving(process, url):
    """Return once `url` answers 200; fail at once if the process ends."""

    def answers():
        assert process.poll() is None, f"{process.args} ended with status {process.returncode}"
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(url, verify=False).is_success  # loading certificates is slow

    wait_until(answers)
