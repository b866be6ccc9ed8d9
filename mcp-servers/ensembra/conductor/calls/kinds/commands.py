"""The light call that proposes check commands, where the rules found tests and no command."""

from __future__ import annotations

from ensembra.conductor.calls.kinds.kind import CallKind, nothing
from ensembra.conductor.core import lookups
from ensembra.conductor.core.run import Run
from ensembra.evidence.finding.detect import Finder
from ensembra.json_schema import many, record, text
from ensembra.pipeline.model.steps import Call
from ensembra.pipeline.risk.path_roles import is_test
from ensembra.sections import REQUIRED, Section

_CHARACTERS_OF_A_FILE = 3000
_LINES_OF_A_LIST = 40
_MOST_COMMANDS = 4


def _telling_files(run: Run, call: Call) -> list[Section]:
    index = lookups.index_of(run)  # it leaves out what no model may be shown
    top = [path for path in index.files if "/" not in path]
    tests = list(filter(is_test, index.files))
    sections = [
        Section("Files at the top", "\n".join(top[:_LINES_OF_A_LIST])),
        Section("Some test files", "\n".join(tests[:_LINES_OF_A_LIST])),
    ]
    paths = [path for path in Finder(run.project.root).telling_files() if path in index.files]
    for place, path in enumerate(paths, start=1):
        sections.append(Section(path, _about_tests(index.text(path)), REQUIRED - place))
    return sections


def _about_tests(whole: str) -> str:
    """Returns a short file whole, and of a long one the paragraphs that mention tests."""
    if len(whole) <= _CHARACTERS_OF_A_FILE:
        return whole
    paragraphs = whole.split("\n\n")
    # A command often stands in the paragraph after the one that introduces it.
    pairs = zip(["", *paragraphs], paragraphs)
    kept = [paragraph for before, paragraph in pairs if "test" in (before + paragraph).lower()]
    return "\n\n".join(kept)[:_CHARACTERS_OF_A_FILE]


COMMANDS = CallKind(
    doing="looks for the test command",
    task=(
        "Give the commands with which this project's developers run its tests: one for each "
        "package, as these files show it. Write one for a folder below the top as `cd FOLDER && "
        "COMMAND`. Use no pipes, variables or redirections. Leave out any command that watches, "
        "rewrites files, installs or deploys. If the files do not say, an empty list is a good "
        "answer."
    ),
    schema=lambda state, call: record(commands=many(text(), most=_MOST_COMMANDS)),
    context=nothing,
    material=_telling_files,
    is_light=True,
    takes_advice=False,
    language=None,
)
