"""What code alone finds out for a handover. The scan collects it, and the scribe prints it.

It is stored beside the journal as JSON, so the keys and shapes are part of the stored format. A row
comes back from there as a list, which is why rows are unpacked and have no named fields.
"""

# Annotations are not deferred here: TypedDict would compile each one when the file is loaded.
from typing import Literal, Optional, TypedDict

ScopeKind = Literal["project", "path", "subject"]

GraphPart = tuple[str, int, bool]  # its name, how many files it has, whether it is in the scope
GraphArrow = tuple[int, int, int]  # from and to, as positions in `parts`; how many files import
CentralFile = tuple[str, int, int]  # its path, its lines, how many files import it
DeclaredCommand = tuple[str, str, str]  # the command, the file that declares it, what it runs
SecretPlace = tuple[str, str]  # a path or `path:line`, and what is there
CommitRow = tuple[str, str, str]  # its id, date and subject
HotFile = tuple[str, int]  # its path, and how many commits changed it
Todo = tuple[str, str]  # `path:line`, and the comment


class ScopeFacts(TypedDict):
    kind: ScopeKind
    name: str  # the paths or the subject; empty for the whole project
    project: str  # the project's name


class Size(TypedDict):
    """How much source is in the scope."""

    files: int
    lines: int


class Graph(TypedDict):
    """The main parts, and the imports between them."""

    parts: list[GraphPart]
    arrows: list[GraphArrow]
    more_parts: int  # how many were left out
    more_arrows: int


class CommitHistory(TypedDict):
    days: int  # how far back a commit is recent
    recent: int  # how many commits are
    capped: bool  # whether there may be more than were counted
    commits: list[CommitRow]  # the latest first
    reverts: list[CommitRow]
    hot: list[HotFile]
    hot_among: int  # how many commits the changes were counted in


class Todos(TypedDict):
    count: int
    first: list[Todo]


class EarlierTask(TypedDict):
    """A task, as its report tells of it."""

    path: str  # of the report
    title: str
    outcome: str
    open: list[str]  # its open blockers and next steps


class HandoverFacts(TypedDict):
    """Everything that a handover prints without a model. What the settings switch off is None."""

    scope: ScopeFacts
    size: Size
    entry_points: list[str]
    graph: Graph
    central: list[CentralFile]
    commands: list[DeclaredCommand]
    secrets: list[SecretPlace]
    variables: Optional[dict[str, str]]  # by name, a file that names it
    tests: Optional[list[str]]
    history: Optional[CommitHistory]
    todos: Todos
    tasks: list[EarlierTask]
    documents: list[str]
    dependencies: Optional[dict[str, list[str]]]  # by manifest
