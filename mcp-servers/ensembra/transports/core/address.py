"""Where a provider listens, and whether that is on this machine."""

from __future__ import annotations

import re
import socket
from typing import NamedTuple

from ensembra.providers import Destination
from ensembra.transports.core.link import Fault

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HIGHEST_PORT = 65_535
_SPELLING = (
    r"(?:(?P<scheme>https?)://)?"
    r"(?:\[(?P<bracketed_ipv6>[0-9a-f:.]+)\]"
    r"|(?P<bare_ipv6>[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*)"
    r"|(?P<host>[a-z0-9_.-]*))"
    r"(?::(?P<port>[^/:@]*))?"
    r"(?P<path>/(?!/)(?:(?![?#])[!-~])*)?"
)
# A server that listens on every interface is reached through loopback.
_EVERY_INTERFACE = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "0": "127.0.0.1", "::": "::1"}
_IPV4_LOOPBACK_START = bytes([127])
_IPV6_LOOPBACK = bytes(15) + b"\1"


class Address(NamedTuple):
    scheme: str
    host: str
    port: int
    path: str

    @property
    def origin(self) -> str:
        """Returns the address without its path, and without a port that the scheme implies."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        if self.port == _DEFAULT_PORTS[self.scheme]:
            return f"{self.scheme}://{host}"
        return f"{self.scheme}://{host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        """Judges by spelling alone: a name that resolves here today may not tomorrow."""
        try:
            if ":" in self.host:
                return socket.inet_pton(socket.AF_INET6, self.host) == _IPV6_LOOPBACK
            return socket.inet_pton(socket.AF_INET, self.host).startswith(_IPV4_LOOPBACK_START)
        except OSError:
            return self.host == "localhost"

    def destination(self, what: str) -> Destination | None:
        """Returns what needs the user's consent, unless the address is on this machine."""
        if self.is_loopback:
            return None
        warning = f"{what} at {self.origin}."
        if self.scheme == "http":
            warning += " The connection is not encrypted."
        return Destination(self.origin, warning)


def parse(text: str, source: str, bare_port: int = 80) -> Address:
    """Reads an address as Ollama reads OLLAMA_HOST.

    `source` says in a fault where the text came from. `bare_port` goes with a host that has no
    scheme and no port.
    """
    match = re.fullmatch(_SPELLING, text.strip().strip("\"'").strip(), re.IGNORECASE | re.ASCII)
    if not match:
        raise Fault(
            f"{source} is not an address. Write it as http://host:port, with no password or query"
        )
    scheme = (match["scheme"] or "").lower()
    host = (match["bracketed_ipv6"] or match["bare_ipv6"] or match["host"]).lower()
    port = match["port"] or ""
    return Address(
        scheme=scheme or "http",
        host=_EVERY_INTERFACE.get(host, host),
        port=int(port) if _is_port(port) else _DEFAULT_PORTS.get(scheme, bare_port),
        path=(match["path"] or "").rstrip("/"),
    )


def _is_port(text: str) -> bool:
    return re.fullmatch(r"[0-9]{1,5}", text) is not None and int(text) <= _HIGHEST_PORT
