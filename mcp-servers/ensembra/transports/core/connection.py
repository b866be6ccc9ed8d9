"""One HTTP request, made on a thread of its own.

So neither a name look-up nor a trickle of bytes can hold the caller.
"""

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
from urllib.parse import SplitResult, unquote, urlsplit

from ensembra import __version__
from ensembra.transports.core.address import Address
from ensembra.transports.core.link import MAX_REPLY, TOO_LONG, Fault, Then

CONNECT_SECONDS = 5
_INSTALL_CERTIFICATES = (
    'Run "Install Certificates.command" in Python\'s folder under Applications'
    if sys.platform == "darwin"
    else "Install the system's CA certificates"
)
CERTIFICATE_FIX = (
    f"{_INSTALL_CERTIFICATES}, or set SSL_CERT_FILE to the bundle that your network needs"
)


class Proxy(NamedTuple):
    host: str
    port: int
    headers: dict[str, str]


class Response(NamedTuple):
    status: int
    retry_after: str  # the header of that name, or empty
    content: bytes


def proxy_for(address: Address) -> Proxy | None:
    """Returns the proxy that is set for an address. Raises `Fault` if that one cannot be used."""
    if address.is_loopback:
        return None
    from urllib.request import getproxies, proxy_bypass

    url = getproxies().get(address.scheme)
    if not url or proxy_bypass(f"{address.host}:{address.port}"):
        return None
    with suppress(ValueError):
        proxy = urlsplit(url if "://" in url else f"http://{url}")
        if proxy.scheme == "http" and proxy.hostname:
            return Proxy(proxy.hostname, proxy.port or http.client.HTTP_PORT, _login_headers(proxy))
    raise Fault(
        f"the proxy cannot be used. Write {_proxy_variable(address)} as http://host:port",
        Then.REST_LINK,
    )


def _login_headers(proxy: SplitResult) -> dict[str, str]:
    if not proxy.username:
        return {}
    login = unquote(f"{proxy.username}:{proxy.password or ''}")
    return {"Proxy-Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}


def _proxy_variable(address: Address) -> str:
    return f"{address.scheme.upper()}_PROXY"


@cache
def _tls_context() -> ssl.SSLContext:
    return ssl.create_default_context()


class Connection:
    """A GET, or with `data` a POST. Start it, wait for `ended`, and then take the result."""

    def __init__(
        self, address: Address, path: str, data: bytes | None, headers: Mapping[str, str]
    ) -> None:
        self._address = address
        self._path = address.path + path
        self._data = data
        self._headers = {
            "Content-Type": "application/json",
            "User-Agent": f"ensembra/{__version__}",
            **headers,
        }
        self._peer = address.origin  # as a fault names it
        self._socket: socket.socket | None = None
        self._outcome: Response | Fault = Fault("the request was given up")
        self.ended = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._work, daemon=True).start()

    def result(self) -> Response:
        """Returns the response, or raises the fault that came in its place."""
        if isinstance(self._outcome, Fault):
            raise self._outcome
        return self._outcome

    def close(self) -> None:
        """Gives the request up. Any thread may call this."""
        self.ended.set()
        if self._socket:
            with suppress(OSError):  # beneath any TLS layer, which the other thread may be using
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def _work(self) -> None:
        try:
            self._outcome = self._send_and_receive()
        except Fault as fault:
            self._outcome = fault
        except (OSError, ValueError, http.client.HTTPException) as error:
            self._outcome = self._fault_for(error)
        finally:
            self.ended.set()

    def _send_and_receive(self) -> Response:
        client = self._prepare_client()
        try:
            client.connect()
            client.sock.settimeout(None)
            self._socket = client.sock
            if self.ended.is_set():
                raise ConnectionAbortedError
            method = "GET" if self._data is None else "POST"
            client.request(method, self._path, self._data, self._headers)
            with client.getresponse() as response:
                content = response.read(MAX_REPLY + 1)
                if len(content) > MAX_REPLY:
                    raise Fault(TOO_LONG)
                if response.length:  # the bytes that were promised and did not come
                    raise http.client.IncompleteRead(b"")
                return Response(response.status, response.getheader("Retry-After", ""), content)
        finally:
            client.close()

    def _prepare_client(self) -> http.client.HTTPConnection:
        """Returns a client that is not yet connected, and fits the request to any proxy."""
        address = self._address
        proxy = proxy_for(address)
        first_hop = proxy or address
        if proxy:
            self._peer += (
                f" through the proxy {proxy.host}:{proxy.port}"
                f" (see {_proxy_variable(address)} and NO_PROXY)"
            )
        if address.scheme == "https":
            secure = http.client.HTTPSConnection(
                first_hop.host, first_hop.port, timeout=CONNECT_SECONDS, context=_tls_context()
            )
            if proxy:
                secure.set_tunnel(address.host, address.port, proxy.headers)
            return secure
        if proxy:
            self._path = address.origin + self._path
            self._headers.update(proxy.headers)
        return http.client.HTTPConnection(first_hop.host, first_hop.port, timeout=CONNECT_SECONDS)

    def _fault_for(self, error: Exception) -> Fault:
        if isinstance(error, ssl.SSLCertVerificationError):
            reason = (
                f"the certificate of {self._peer} is not trusted ({error.verify_message}). "
                f"{CERTIFICATE_FIX}"
            )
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
