"""Real servers in child processes, on free loopback ports."""

import contextlib
import os
import signal
import socket
import subprocess
import time

import httpx

_reservations = []


def free_port():
    """A port that stays this process's own, also while its server is starting or down.

    The system hands out no port that is bound, yet a server may listen on one that is only bound.
    Without that, a test could find itself talking to the server of a test that runs beside it.
    """
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("", 0))  # BSD lets a server share the port only under another address
    _reservations.append(reservation)
    return reservation.getsockname()[1]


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
