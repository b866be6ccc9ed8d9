"""Where a provider listens, and whether that is on this machine."""

from __future__ import annotations

import re
import socket
from typing import NamedTuple

from ensembra.transports.core.link import Destination, Fault

_PORTS = {"http": 80, "https": 443}
_SPELLING = (
    r"(?:(?P<scheme>https?)://)?"
    r"(?:\[(?P<bracketed>[0-9a-f:.]+)\]|(?P<bare>[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*)|(?P<host>[a-z0-9_.-]*))"
    r"(?::(?P<port>[^/:@]*))?(?P<path>/(?!/)(?:(?![?#])[!-~])*)?"
)
_EVERY_INTERFACE = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "0": "127.0.0.1", "::": "::1"}


class Address(NamedTuple):
    scheme: str
    host: str
    port: int
    path: str

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}" + f":{self.port}" * (self.port != _PORTS[self.scheme])

    @property
    def is_loopback(self) -> bool:
        """By spelling alone: a name that resolves here today may resolve elsewhere tomorrow."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            number = socket.inet_pton(family, self.host)
        except OSError:
            return self.host == "localhost"
        return number[0] == 127 if family == socket.AF_INET else number == bytes(15) + b"\1"

    def destination(self, what: str) -> Destination | None:
        plain = " The connection is not encrypted." * (self.scheme == "http")
        return (
            None
            if self.is_loopback
            else Destination(self.origin, f"{what} at {self.origin}.{plain}")
        )


def parse(text: str, source: str, bare_port: int = 80) -> Address:
    """Reads an address as Ollama reads OLLAMA_HOST. `bare_port` goes with a host that has no scheme and no port."""
    match = re.fullmatch(_SPELLING, text.strip().strip("\"'").strip(), re.IGNORECASE | re.ASCII)
    if not match:
        raise Fault(
            f"{source} is not an address. Write it as http://host:port, with no password or query"
        )
    scheme, port = (match["scheme"] or "").lower(), match["port"] or ""
    host = (match["bracketed"] or match["bare"] or match["host"]).lower()
    valid = re.fullmatch(r"[0-9]{1,5}", port) and int(port) < 65_536
    return Address(
        scheme or "http",
        _EVERY_INTERFACE.get(host, host),
        int(port) if valid else _PORTS.get(scheme, bare_port),
        (match["path"] or "").rstrip("/"),
    )
