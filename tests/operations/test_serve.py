import socket

import pytest

from app.errors import Conflict
from app.http.server import run_server


def test_a_port_in_use_is_named_with_the_cure():
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(Conflict, match=f"port {port}: Address already in use.*--port"):
            run_server("app.main:app", "127.0.0.1", port)
