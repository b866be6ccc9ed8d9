"""What each piece of work without a model finds out. The rules read nothing else of the world.

A `Stored` value names something bulky beside the journal, and a `Tree` is the id of a snapshot.
"""

# Annotations are not deferred here: TypedDict would compile each one when the file is loaded.
from typing import Literal, Optional, TypedDict

from ensembra.json_schema import Json
from ensembra.pipeline.model.checks import CheckFacts
from ensembra.pipeline.model.records import Depth, Finding, Preset, Probed, Step

Stored = str
Tree = str
FileStatus = Literal["added", "modified", "deleted", "renamed"]
Fate = Literal["read", "summarised", "not shown"]
Grade = Literal["high", "medium", "low"]

WorkName = Literal[
    "setup",
    "sort",
    "team",
    "gather",
    "context",
    "recall",
    "draft",
    "baseline",
    "prepare",
    "split",
    "join",
    "stop",
    "measure",
    "reprobe",
    "auditors",
    "verify",
    "confirm",
    "learn",
    "write",
]


class _ChangedFile(TypedDict):
    path: str
    status: FileStatus
    added: int
    removed: int
    size: int  # how many characters auditors get of it


class ChangedFile(_ChangedFile, total=False):
    old_path: str
    fate: Fate  # earlier releases recorded none
    why: str  # the reason for not showing it, or the kind of file that is summarised


class LeftOut(TypedDict):
    """A changed file that is not this run's work. It is never audited, undone or published."""

    path: str  # a folder has a closing `/`
    why: str


class Drift(TypedDict):
    """A file in which the change departs from its plan."""

    path: str
    kind: Literal["unplanned", "untouched"]
    grade: Grade


class SetupFacts(TypedDict):
    settings: Json
    roles: Stored
    presets: Stored


class SortFacts(TypedDict):
    """What the rules of triage made of the request."""

    preset: str
    depth: Depth
    reason: str
    sure: bool
    lacks_test_command: bool  # the project has tests, and no rule found how to run them
    choices: dict[str, str]  # if they are not sure, the presets that a model may pick from


class TeamFacts(TypedDict, total=False):
    """Who works on the request. One that needs no team has only a `reason`."""

    preset: Preset
    depth: Depth
    reason: str
    is_risky: bool  # whether the request is on ground such as auth or payments
    reserve: list[str]  # the auditors of a large change, where triage chose quick depth
    seating: dict[str, str]  # by role, who is expected to answer
    calls: tuple[int, int]  # the fewest and the most that are expected


class GatherFacts(TypedDict, total=False):
    """What the scan found for the request."""

    files: list[str]  # the likeliest first
    total: int  # how many files are in scope
    examined: int
    weak: bool  # the request's words found little, so search terms are wanted
    skills: list[str]
    named_files: Stored  # the sections with the files that the request names
    requirements: list[str]  # those of a spec among them
    context: Stored  # the sections that every seat reads
    short_context: Stored  # in their place, for a seat that can open files
    parts: list[Stored]  # for an analysis, the sections of each part of the scope
    part_files: list[int]  # how many files each part completes
    by_role: dict[str, Stored]  # for a handover, each seat's own sections
    handover: Stored  # the facts that a handover prints


class RecallFacts(TypedDict):
    advice: list[str]


class DraftFacts(TypedDict):
    """Nothing: the plan has an event of its own."""


class _BaselineFacts(TypedDict):
    tree: Tree
    litter: Stored  # the by-products: files that programs wrote while nobody was editing


class BaselineFacts(_BaselineFacts, total=False):
    """The project before any edit."""

    unkept: Stored  # the stamps of the large data and virtual environments that `tree` lacks


class _MayHaveMoved(BaselineFacts, total=False):
    found: Tree  # the files as they really were, where `tree` has them as they were last audited
    tangled: list[str]  # files in which other work, done while it was set aside, met the run's


class PrepareFacts(_MayHaveMoved):
    """What the change will be measured against."""

    head: Optional[str]
    ignored: Stored
    signals: list[str]  # the risks in the plan that stop the run for the user's word
    moved: list[str]  # the files that have changed since the plan was made


class SplitFacts(TypedDict, total=False):
    """How `--parallel` shared the plan out. If it could not, there is only `instead`."""

    instead: str
    groups: list[list[int]]  # for each worker, the numbers of its steps
    steps: list[Step]
    plan: Stored
    agents: bool  # whether the workers are sub-agents


class JoinFacts(TypedDict):
    rest: str  # what the workers left to do
    all_ended: bool


class TreeFacts(TypedDict):
    tree: Tree


class ConfirmFacts(TreeFacts, total=False):
    """The files at the moment of the verdict. Earlier releases recorded only the tree."""

    changed: list[str]  # what makes the tree another than the audited one
    left_out: list[LeftOut]  # what else has changed since; some of it may be in the audited tree
    caveats: list[str]  # the same, for the headline
    litter: Stored


class Comparison(TypedDict, total=False):
    """What it takes to compare the same two things again."""

    seen: Tree  # in a run, the working files with nothing left out
    base: Optional[str]  # in a review, the commit that is compared against
    litter: Stored  # the by-products: files that programs wrote while nobody was editing
    stamps: Stored  # a sign of the content of each file that differed, work or not
    left_out: list[LeftOut]
    ignored_source: list[str]  # new files that are work, although an old rule makes git ignore them


class MeasureFacts(Comparison, CheckFacts):
    """The evidence about a change."""

    risk: list[str]
    signals: list[str]  # the risks that stop the run for the user's word
    auditors: list[str]  # who is called in for those risks
    before: Tree
    tree: Tree
    files: list[ChangedFile]
    findings: list[Finding]  # those of code's own rules
    drift: list[Drift]
    caveats: list[str]  # limits of this evidence, for the headline
    parts: list[Stored]  # the diff, in parts that each fit one brief
    notes: Stored  # the sections that tell auditors about all of the above
    context: Stored  # the code around the change
    patch: Stored


class AuditorsFacts(TypedDict):
    """Who reads a measured change, and with what."""

    reasons: dict[str, str]  # by auditor, why it sits
    left_out: list[str]  # those for whom the diff had something, and the audit no room
    why_no_probes: str
    how_to_probe: str  # how this project runs a script; empty if no probe can run


class ReprobeFacts(TypedDict):
    results: dict[str, Probed]  # by the id of a finding that was sent back


class VerifyFacts(CheckFacts):
    """All of the checks, once those that `measure` left pending have ended."""

    measured_in: int  # the visit to Measure that they belong to
    litter: Stored  # the by-products, with those of these checks


class LearnFacts(TypedDict):
    lessons: list[str]


class WriteFacts(TypedDict):
    documents: list[str]


class Facts(TypedDict, total=False):
    """The result of each piece of work that has been done, by its `WorkName`."""

    setup: SetupFacts
    sort: SortFacts
    team: TeamFacts
    gather: GatherFacts
    context: GatherFacts  # for a question to one role
    recall: RecallFacts
    draft: DraftFacts
    baseline: BaselineFacts
    prepare: PrepareFacts
    split: SplitFacts
    join: JoinFacts
    stop: TreeFacts  # where a cancelled run's edits ended
    measure: MeasureFacts
    reprobe: ReprobeFacts
    auditors: AuditorsFacts
    verify: VerifyFacts
    confirm: ConfirmFacts
    learn: LearnFacts
    write: WriteFacts
