"""What every link takes and gives."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ensembra.pipeline.brief import Section
from ensembra.pipeline.steps import Json


class Request(NamedTuple):
    role: str
    kind: str
    sections: list[Section]
    schema: Json
    accept: Callable[[Any], Json]  # raises InvalidAnswer


class Destination(NamedTuple):
    """Somewhere off this machine. `name` is what `ensembra allow` takes."""

    name: str
    warning: str


class Fault(Exception):  # noqa: N818
    """A link gave no usable answer. The text is the reason that the report shows."""
