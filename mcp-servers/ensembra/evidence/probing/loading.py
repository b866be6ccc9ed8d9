"""Sees whether a probe loaded the changed code, or only a build of it, or neither."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from ensembra.evidence.checks.opened import Watch
from ensembra.evidence.finding.layout import Layout, Package, is_within
from ensembra.evidence.probing.clean_copy import CleanCopy
from ensembra.pipeline.risk.path_roles import is_product

_UNREAD = "It opened none of the changed source files, so it says nothing about the change."
_ELSEWHERE = "It did not open the file of its finding, so it says nothing about that file."
_BUILT = (
    "It used a build, which is the same for the old code and the new. "
    "Load the source, or build it again."
)


class _Part(NamedTuple):
    """What one package has of a change."""

    use_of_sources: Watch
    use_of_builds: Watch


class Loading(NamedTuple):
    """What a run opened. Where the system does not tell that, the run is taken at its word."""

    parts: list[_Part]
    use_of_subject: Watch | None  # of the changed source file that the finding is about

    def doubt(self) -> str:
        """Returns why it means nothing if the run showed no fault, or "" if it does."""
        if any(map(_is_run_from_a_build, self.parts)):
            return _BUILT
        if self.parts and all(part.use_of_sources.use == "not opened" for part in self.parts):
            return _UNREAD
        if self.use_of_subject and self.use_of_subject.use == "not opened":
            return _ELSEWHERE
        return ""


def _is_run_from_a_build(part: _Part) -> bool:
    return part.use_of_builds.use == "opened" and part.use_of_sources.use != "opened"


def sources_by_package(root: str, changed: Iterable[str]) -> dict[Package | None, list[str]]:
    layout = Layout(root)
    sources: dict[Package | None, list[str]] = {}
    for path in filter(is_product, changed):
        sources.setdefault(layout.package_of(path), []).append(path)
    return sources


@contextmanager
def watching(
    copy: CleanCopy, sources: dict[Package | None, list[str]], about: str
) -> Iterator[Loading]:
    """Yields what the block opens in the copy, which is known once the block has ended."""
    with ExitStack() as stack:
        parts = []
        use_of_subject = None
        for package, paths in sources.items():
            folder = package.folder if package else ""
            builds = [path for path in copy.built_since_change if is_within(path, folder)]
            if present := _files(copy, copy.with_twins(paths)):
                use_of_sources = stack.enter_context(Watch(present))
                use_of_builds = stack.enter_context(Watch(_files(copy, builds)))
                parts.append(_Part(use_of_sources, use_of_builds))
            if about in paths and (subject := _files(copy, copy.with_twins([about]))):
                use_of_subject = stack.enter_context(Watch(subject))
        yield Loading(parts, use_of_subject)


def _files(copy: CleanCopy, paths: Sequence[str]) -> list[str]:
    return list(filter(os.path.isfile, (os.path.join(copy.folder, path) for path in paths)))
