import base64
import hmac
import socket
import ssl

import pytest
import trustme

from app.alerts import webhooks
from app.errors import InvalidInput

SECRET = webhooks.new_secret()
BODY = '{"place":"Forlì"}'

pytestmark = pytest.mark.usefixtures("receiver")


def send(url, allowed=("127.0.0.1",)):
    return webhooks.send(url, SECRET, "msg_1", BODY, allowed)


def test_the_fence_of_these_tests_stops_a_call_to_another_socket(receiver):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        attempt = send(f"http://127.0.0.1:{ours.getsockname()[1]}/")
        assert (attempt.status, receiver.blocked) == (None, [ours.getsockname()])


def test_a_delivery_is_signed_over_its_id_timestamp_and_body(receiver):
    assert send(receiver.url).status == 204
    (call,) = receiver.calls
    signed = f"msg_1.{call.headers['webhook-timestamp']}.{BODY}".encode()
    digest = hmac.digest(base64.b64decode(SECRET.removeprefix("whsec_")), signed, "sha256")
    assert call.headers["webhook-signature"] == "v1," + base64.b64encode(digest).decode()
    assert (call.headers["webhook-id"], call.body) == ("msg_1", BODY.encode())


def test_the_call_goes_to_the_checked_address_with_no_second_lookup(receiver):
    send(receiver.url)
    assert receiver.lookups.count("hooks.test") == 1
    assert receiver.calls[0].headers["host"] == f"hooks.test:{receiver.server_port}"


def test_an_unlisted_loopback_receiver_is_not_called(receiver):
    assert "not a public address" in send(receiver.url, allowed=()).result
    assert receiver.calls == receiver.blocked == []


def test_a_redirect_is_a_failure_and_is_not_followed(receiver):
    receiver.answers.append((307, {"location": receiver.url + "/moved"}))
    assert send(receiver.url).status == 307
    assert [call.path for call in receiver.calls] == ["/quakes"]


def test_a_proxy_in_the_environment_is_not_used(receiver, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{receiver.server_port}")
    monkeypatch.setenv("no_proxy", "")
    send(receiver.url)
    assert receiver.calls[0].path == "/quakes"  # a proxy would be sent the whole URL


def test_a_receiver_that_never_answers_times_out(receiver, monkeypatch):
    monkeypatch.setattr(webhooks, "TIMEOUT_SECONDS", 0.05)
    receiver.may_answer.clear()
    assert send(receiver.url) == webhooks.Attempt("no answer in time")


@pytest.mark.parametrize(("certified", "status"), [("hooks.test", 204), ("other.test", None)])
def test_tls_verifies_the_name_in_the_url(receiver, monkeypatch, certified, status):
    authority = trustme.CA()
    serving = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(certified).configure_cert(serving)
    accept = receiver.get_request

    def accept_with_tls():
        connection, address = accept()
        return serving.wrap_socket(connection, server_side=True), address

    receiver.get_request = accept_with_tls
    trusting = ssl.create_default_context(cadata=authority.cert_pem.bytes().decode())
    monkeypatch.setattr(webhooks, "_trust", lambda: trusting)
    assert send(receiver.url.replace("http", "https")).status == status


# The tests below only classify what the stand-in resolver returns; none of them sends.
PUBLIC = "100.128.0.1"
NOT_PUBLIC = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.9 192.168.1.7 169.254.7.7 100.64.0.1 224.0.0.9
    240.0.0.1 :: ::1 fe80::7 fd12::7 fec0::7 ff0e::7 ::ffff:10.1.2.3 ::10.1.2.3 64:ff9b::10.1.2.3
    2002:a01:203::"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_one_address_that_is_not_public_refuses_the_host(receiver, address):
    receiver.names["hooks.test"] = [PUBLIC, address]
    with pytest.raises(InvalidInput, match="QUAKECAST_WEBHOOK_ALLOW"):
        webhooks.checked_addresses(receiver.url, ["192.168.2.0/24", "other.test"])


@pytest.mark.parametrize(
    ("address", "allowed"),
    [
        (PUBLIC, []),
        ("10.1.2.3", ["10.1.2.3"]),
        ("10.1.2.3", ["10.0.0.0/8"]),
        ("::1", ["Hooks.test"]),
    ],
)
def test_public_and_listed_addresses_are_accepted(receiver, address, allowed):
    receiver.names["hooks.test"] = [address]
    assert list(map(str, webhooks.checked_addresses(receiver.url, allowed))) == [address]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("ftp://hooks.test/", "must start with"),
        ("hooks.test/quakes", "must start with"),
        ("http://me:word@hooks.test/", "password"),
        ("http://hooks.test:99999/", "no port"),
        ("http://hooks.test/\r\nx: y", "non-printable"),
        ("http://nowhere.test/", "cannot resolve nowhere.test"),
    ],
)
def test_a_bad_url_is_refused_with_its_cause(url, cause):
    with pytest.raises(InvalidInput, match=cause):
        webhooks.checked_addresses(url, ["127.0.0.1"])
