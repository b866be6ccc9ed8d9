"""One HTTP request on a thread of its own, so that no name look-up or trickle of bytes can hold its caller."""

from __future__ import annotations

import base64
import http.client
import socket
import ssl
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from ensembra import __version__
from ensembra.transports.core.address import Address
from ensembra.transports.core.link import MAX_REPLY, TOO_LONG, Fault, Then

CONNECT_SECONDS = 5
CERTIFICATE_FIX = (
    'Run "Install Certificates.command" in Python\'s folder under Applications, or set'
    if sys.platform == "darwin"
    else "Install the system's CA certificates, or set"
) + " SSL_CERT_FILE to the bundle that your network needs"


class Proxy(NamedTuple):
    host: str
    port: int
    headers: dict[str, str]


def proxy_for(address: Address) -> Proxy | None:
    if address.is_loopback:
        return None
    from urllib.request import getproxies, proxy_bypass

    url = getproxies().get(address.scheme)
    if not url or proxy_bypass(f"{address.host}:{address.port}"):
        return None
    with suppress(ValueError):
        proxy = urlsplit(url if "://" in url else f"http://{url}")
        if proxy.scheme == "http" and proxy.hostname:
            pair = base64.b64encode(
                unquote(f"{proxy.username}:{proxy.password or ''}").encode()
            ).decode()
            return Proxy(
                proxy.hostname,
                proxy.port or 80,
                {"Proxy-Authorization": f"Basic {pair}"} if proxy.username else {},
            )
    raise Fault(
        f"the proxy cannot be used. Write {address.scheme.upper()}_PROXY as http://host:port",
        Then.REST_LINK,
    )


@cache
def _trust() -> ssl.SSLContext:
    return ssl.create_default_context()


class Connection:
    def __init__(
        self, address: Address, path: str, data: bytes | None, headers: Mapping[str, str]
    ) -> None:
        self._address, self._path, self._data = address, address.path + path, data
        self._headers = {
            "Content-Type": "application/json",
            "User-Agent": f"ensembra/{__version__}",
            **headers,
        }
        self._peer = address.origin
        self._socket: socket.socket | None = None
        self._outcome: tuple[int, str, bytes] | Fault = Fault("the request was given up")
        self.ended = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._work, daemon=True).start()

    def result(self) -> tuple[int, str, bytes]:
        """The status, the Retry-After header and the body."""
        if isinstance(self._outcome, Fault):
            raise self._outcome
        return self._outcome

    def close(self) -> None:
        self.ended.set()
        if self._socket:
            with suppress(OSError):  # beneath any TLS layer, which the other thread may be using
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def _work(self) -> None:
        try:
            self._outcome = self._converse()
        except Fault as fault:
            self._outcome = fault
        except (OSError, ValueError, http.client.HTTPException) as error:
            self._outcome = self._explained(error)
        finally:
            self.ended.set()

    def _converse(self) -> tuple[int, str, bytes]:
        client = self._client()
        try:
            client.connect()
            client.sock.settimeout(None)
            self._socket = client.sock
            if self.ended.is_set():
                raise ConnectionAbortedError
            client.request(
                "GET" if self._data is None else "POST", self._path, self._data, self._headers
            )
            with client.getresponse() as response:
                content = response.read(MAX_REPLY + 1)
                if len(content) > MAX_REPLY:
                    raise Fault(TOO_LONG)
                if response.length:
                    raise http.client.IncompleteRead(b"")
                return response.status, response.getheader("Retry-After", ""), content
        finally:
            client.close()

    def _client(self) -> http.client.HTTPConnection:
        address, proxy = self._address, proxy_for(self._address)
        host, port = (proxy or address).host, (proxy or address).port
        if proxy:
            self._peer += f" through the proxy {host}:{port} (see {address.scheme.upper()}_PROXY and NO_PROXY)"
        if address.scheme == "https":
            secure = http.client.HTTPSConnection(
                host, port, timeout=CONNECT_SECONDS, context=_trust()
            )
            if proxy:
                secure.set_tunnel(address.host, address.port, proxy.headers)
            return secure
        if proxy:
            self._path = address.origin + self._path
            self._headers.update(proxy.headers)
        return http.client.HTTPConnection(host, port, timeout=CONNECT_SECONDS)

    def _explained(self, error: Exception) -> Fault:
        if isinstance(error, ssl.SSLCertVerificationError):
            reason = f"the certificate of {self._peer} is not trusted ({error.verify_message}). {CERTIFICATE_FIX}"
        elif not self._socket:
            why = getattr(error, "strerror", None) or error
            reason = f"cannot connect to {self._peer}: {why}. Check the address and the network"
        elif isinstance(error, (OSError, http.client.IncompleteRead)):
            return Fault(
                "the connection was reset or closed before the reply was complete", Then.RETRY
            )
        elif isinstance(error, ValueError):  # its text would show the header
            reason = (
                "the key or the model's name holds a character that cannot be sent. Set it again"
            )
        else:
            reason = f"{self._peer} does not speak HTTP. Check the address"
        return Fault(reason, Then.REST_LINK)
