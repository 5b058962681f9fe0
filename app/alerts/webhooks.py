"""Signed calls to subscribers (Standard Webhooks), made only to addresses that were checked."""

import asyncio
import base64
import secrets
import socket
import ssl
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
from standardwebhooks import Webhook

from app.errors import InvalidInput

Address = IPv4Address | IPv6Address

TIMEOUT_SECONDS = 15
CONNECT_SECONDS = 5  # for each address, so that a dead one leaves time for the next
NAT64 = ip_network("64:ff9b::/96")


@dataclass(frozen=True)
class Attempt:
    """How one call went. `status` is None when no answer came."""

    result: str
    status: int | None = None
    retry_after_seconds: int = 0


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def checked_addresses(url: str, allowed: Sequence[str]) -> list[Address]:
    """The addresses of the URL's host, if each is public or `allowed` by name or network."""
    target = _parse(url)
    try:
        found = socket.getaddrinfo(target.raw_host, None, type=socket.SOCK_STREAM)
    except OSError as error:
        raise InvalidInput(f"url: cannot resolve {target.host}: {error.strerror}") from error
    addresses = list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))
    for address in map(_unwrapped, addresses):
        if not (_is_public(address) or any(_lists(e, target.host, address) for e in allowed)):
            raise InvalidInput(
                f"url: {target.host} leads to {address}, which is not a public address. "
                "The operator can list it in QUAKECAST_WEBHOOK_ALLOW."
            )
    return addresses


def send(url: str, secret: str, message_id: str, body: str, allowed: Sequence[str]) -> Attempt:
    """Make one attempt. The host is resolved and checked anew, since its address may change."""
    now = datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "user-agent": "Quakecast",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, now, body),
    }
    try:
        calling = _post(_parse(url), checked_addresses(url, allowed), headers, body)
    except InvalidInput as error:
        return Attempt(str(error))
    try:
        answer = asyncio.run(asyncio.wait_for(calling, TIMEOUT_SECONDS))
    except (TimeoutError, httpx.TimeoutException):
        return Attempt("no answer in time")
    except (httpx.TransportError, OSError) as error:
        return Attempt(f"{type(error).__name__}: {error}")
    pause = 0
    with suppress(ValueError):
        pause = int(answer.headers.get("retry-after", 0))
    return Attempt(f"HTTP {answer.status_code}", answer.status_code, pause)


async def _post(
    url: httpx.URL, addresses: list[Address], headers: dict[str, str], body: str
) -> httpx.Response:
    """Call the first address that accepts a connection; TLS still verifies the URL's host.

    A bare transport follows no redirect, uses no proxy and logs no URL. The body is not read.
    """
    request = httpx.Request(
        "POST",
        url.copy_with(host=str(addresses[0])),
        headers=headers | {"host": url.netloc.decode()},
        content=body,
        extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": CONNECT_SECONDS}},
    )
    try:
        async with httpx.AsyncHTTPTransport(verify=_trust()) as transport:
            return await transport.handle_async_request(request)
    except (httpx.ConnectError, httpx.ConnectTimeout):
        if len(addresses) == 1:
            raise
        return await _post(url, addresses[1:], headers, body)


@cache
def _trust() -> ssl.SSLContext:
    return ssl.create_default_context()


def _parse(url: str) -> httpx.URL:
    try:
        target = httpx.URL(url)
        host = target.host
    except (httpx.InvalidURL, UnicodeError) as error:
        raise InvalidInput(f"url: {error}") from error
    if target.scheme not in ("http", "https") or not host:
        raise InvalidInput("url: must start with https:// or http:// and name a host")
    if target.port is not None and not 0 < target.port < 2**16:
        raise InvalidInput(f"url: there is no port {target.port}")
    if target.userinfo:
        raise InvalidInput("url: may not hold a user name or password; deliveries are signed")
    return target


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 one only carries, or else the address itself."""
    if isinstance(address, IPv4Address):
        return address
    if address in NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: Address) -> bool:
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or site_local)


def _lists(entry: str, host: str, address: Address) -> bool:
    try:
        return address in ip_network(entry, strict=False)
    except ValueError:
        return entry.lower() == host
