"""The scan's view of files that are staged or committed, and differ from the working files."""

from __future__ import annotations

import os
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from ensembra.fences import Fences
from ensembra.git import is_within
from ensembra.redact import redact
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.lexicon import Lexicon
from ensembra.scan.index.parallel_read import Job, read_all
from ensembra.scan.index.reader import MAX_FILE, File, decoded
from ensembra.store.project import Project


class IndexOfTree(Index):
    """An index in which some files have other content than on disk. The cache is left as it is."""

    def __init__(
        self, project: Project, reports: str, versions: Mapping[str, bytes | None]
    ) -> None:
        """Takes each file that differs, with None if the tree has no such plain file."""
        super().__init__(project, reports)
        self.lexicon = Lexicon(list(self.lexicon))
        self._versions = {
            path: data
            for path in Fences(self.root).outside(filter(exclusions.may_hold_text, versions))
            if (data := versions[path]) and len(data) <= MAX_FILE and self._may_be_shown(path)
        }
        kept = {path: file for path, file in self.files.items() if path not in versions}
        self.files = {**kept, **self._read_versions()}
        self.sources = [(path, file) for path, file in self.files.items() if file.outline]
        self._by_kind = defaultdict(list)
        for path, file in self.files.items():
            self._by_kind[file.kind].append(path)

    def text(self, path: str) -> str:
        if path in self._versions and path in self.files:
            return redact(decoded(self._versions[path]).replace("\r\n", "\n"))
        return super().text(path)

    def _may_be_shown(self, path: str) -> bool:
        """Returns False for a document that the scan does not have, since it may be Ensembra's."""
        return path in self.files or exclusions.kind_of(path) != exclusions.DOC

    def _read_versions(self) -> dict[str, File]:
        """Has the scan read the versions by its own rules, for which they must be files."""
        jobs = []
        with tempfile.TemporaryDirectory(prefix="ensembra-") as folder:
            for path, data in self._versions.items():
                kind = exclusions.kind_of(path)
                full = os.path.normpath(os.path.join(folder, path))
                if kind and is_within(full, folder):
                    with suppress(OSError):  # a name that this system cannot store is not shown
                        os.makedirs(os.path.dirname(full), exist_ok=True)
                        with open(full, "xb") as file:
                            file.write(data)
                        jobs.append(Job(path, kind, len(data)))
            entries = read_all(folder, jobs, self.lexicon)
        return {path: File._make(fields) for path, fields in entries.items() if fields}
