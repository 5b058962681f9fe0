import socket

from tests.processes import free_port


def test_a_port_is_not_handed_out_again_once_its_server_has_stopped():
    ports = [free_port() for _ in range(20)]
    for port in ports:
        socket.create_server(("127.0.0.1", port)).close()
    for _ in range(5000):  # unreserved, about a dozen of these would hit one
        with socket.create_server(("127.0.0.1", 0)) as other:
            assert other.getsockname()[1] not in ports
