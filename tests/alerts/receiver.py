import asyncio
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from types import SimpleNamespace

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.calls.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        self.server.may_answer.wait(60)
        status, headers = self.server.answers.pop(0) if self.server.answers else (204, {})
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(monkeypatch):
    """A webhook receiver on loopback, with a stand-in resolver that reads `names`.

    While it stands, sockets can connect to nothing else, whatever the code under test does.
    """
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.calls, server.answers, server.blocked, server.lookups = [], [], [], []
    server.may_answer = threading.Event()
    server.may_answer.set()
    server.names = {"hooks.test": ["127.0.0.1"]}
    server.url = f"http://hooks.test:{server.server_port}/quakes"

    def resolve(host, port, *_, **__):
        name = host.decode() if isinstance(host, bytes) else host
        server.lookups.append(name)
        try:
            addresses = server.names.get(name) or [str(ip_address(name))]
        except ValueError:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known") from None
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (a, port or 0)) for a in addresses]

    def fenced(connect):
        def only_to_the_receiver(sock, address):
            if address != server.server_address:
                server.blocked.append(address)
                raise ConnectionRefusedError("tests connect to their own receiver only")
            return connect(sock, address)

        return only_to_the_receiver

    # uvloop would connect from C, past the fence.
    monkeypatch.setattr(asyncio.events, "new_event_loop", asyncio.SelectorEventLoop)
    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket.socket, "connect", fenced(socket.socket.connect))
    monkeypatch.setattr(socket.socket, "connect_ex", fenced(socket.socket.connect_ex))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.may_answer.set()
    server.shutdown()
    server.server_close()
