"""The one exit: every request body is redacted here, and no redirect is followed."""

from __future__ import annotations

import http.client
import json
from typing import Any
from urllib.parse import urlsplit

from ensembra.redact import redact_all
from ensembra.transports.link import Fault


def exchange(url: str, body: Any, seconds: float, headers: dict[str, str] | None = None) -> Any:
    parts = urlsplit(url)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    connection = kind(parts.netloc, timeout=seconds)
    data = None if body is None else json.dumps(redact_all(body)).encode()
    try:
        connection.request(
            "POST" if data else "GET",
            parts.path,
            data,
            {"Content-Type": "application/json", **(headers or {})},
        )
        response = connection.getresponse()
        if response.status != 200:
            raise Fault(f"HTTP {response.status}")
        return json.loads(response.read(4_000_000))
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Fault(str(error)) from None
    finally:
        connection.close()
