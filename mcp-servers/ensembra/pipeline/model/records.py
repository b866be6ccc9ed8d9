"""The records that a run is made of: its options, preset, plan, answers, findings and blockers.

Each is a plain dict at run time, and is written to the journal as it is. So a key here is part of
the stored format, and changing one needs a step in `store/runs/migrations.py`. On Python 3.9, a
record with both required and optional keys needs two classes, of which the first is private.
"""

# Annotations are not deferred here: TypedDict would compile each one when the file is loaded.
from typing import Literal, Optional, TypedDict, Union

ModeName = Literal["change", "review", "analysis", "handover", "consult", "undecided"]
Depth = Literal["quick", "standard", "full"]
Stance = Literal["support", "oppose", "abstain"]
Vote = Literal["agree", "disagree", "abstain"]
Verdict = Literal["pass", "rework", "fail"]
Severity = Literal["critical", "high", "medium", "low"]
CriterionStatus = Literal["met", "unmet", "unknown"]
RulingName = Literal["dismissed", "upheld"]
Resolution = Literal["answered", "dissent"]
ReworkSource = Literal["specialists", "final", "empty"]


class Preset(TypedDict):
    """Who sits, which rounds are held, who audits and what is written."""

    name: str
    description: str
    mode: ModeName
    seats: list[str]
    rounds: list[str]
    auditors: list[str]
    documents: list[str]
    checks: list[str]  # commands that the preset requires
    approve: list[str]  # stages after which the user is asked
    prove: bool  # whether new tests are tried on the old code
    riskiest_first: bool  # whether an analysis reads the riskiest files first
    private: bool  # whether what the run finds is kept out of git


class Role(TypedDict):
    """A role as its agent files describe it."""

    model: str
    prompt: str  # the plugin's own; empty for a role that the project adds
    extra: str  # what the project adds


class Step(TypedDict):
    action: str
    files: list[str]


class Milestone(TypedDict):
    number: int
    of: int
    steps: list[int]  # their numbers in the whole plan


class _MayHaveMilestones(TypedDict, total=False):
    milestone: Milestone  # the files, steps and criteria are then this milestone's alone


class PlanText(_MayHaveMilestones):
    """A plan's Markdown, and what code reads out of it."""

    text: str
    title: str
    files: list[str]
    steps: list[Step]
    criteria: list[str]


class WrittenPlan(PlanText):
    by: Literal["team", "user"]
    stamps: dict[str, str]  # by path, a hash of the file as it was when the plan was made


class Plan(WrittenPlan):
    visit: int  # the visit that set it, which the fold adds


class Probe(TypedDict):
    """A script that shows a fault by printing a line that starts with `FAULT:`."""

    file: str
    code: str
    command: str


class Probed(TypedDict):
    """What code saw when it ran a probe."""

    result: Literal[
        "reproduced",  # it showed its fault twice on the new code, and not that one on the old
        "old-too",  # it shows it on the old code as well, so the change may not be the cause
        "once",  # it showed it on one of two runs
        "nothing",  # it ran to its end, and showed no fault
        "broken",  # it showed none, but crashed, was stopped or was altered, and so proves nothing
        "not-run",
    ]
    output: str


class _Problem(TypedDict):
    problem: str


class Blocker(_Problem, total=False):
    """Something that sends work back: a finding, a failing check or an unmet criterion."""

    id: str  # such as F1, from the moment that it is sent back
    also: list[str]  # other faults that were seen in the same line
    signature: str  # the identity of a blocker that has no quote to know it by


class _Claim(Blocker):
    path: str
    line: int
    quote: str
    severity: Severity


class Finding(_Claim, total=False):
    """A fault at a place in the code. A seat gives the claim, and code adds the rest."""

    located: bool  # whether code found the quote
    removed: bool  # whether the quote is from lines that the change removed
    probe: Probe
    probed: Probed
    roles: list[str]  # who found it, once the findings have been pooled


class RaisedDispute(Finding):
    """A finding that whoever edits holds to be wrong."""

    reason: str


class Dispute(RaisedDispute):
    """A raised dispute, and what has become of it."""

    ruling: Optional[RulingName]  # None until the final auditor has spoken
    why: str


class Ruling(TypedDict):
    """What became of a dispute."""

    ruling: RulingName
    why: str


class Unpublished(TypedDict):
    """An earlier run's change, which is still in the working files and nowhere else."""

    run: str
    before: str
    after: str
    has_passed: bool


class Earlier(TypedDict):
    """What a run takes over from the one that it amends."""

    run: str
    title: str
    request: str
    plan: str
    findings: list[Blocker]  # those that it left
    met: dict[str, str]  # the requirements that it and those before it met, with the evidence
    needs_team: bool  # whether the new words are worth a debate
    has_reserve: bool  # whether the quick depth that is handed on was triage's choice
    unpublished: list[Unpublished]  # its change and those that it amended, oldest first


class Turn(TypedDict):
    """The project before the first edit of a turn of ordinary chat."""

    tree: str
    head: Optional[str]
    at: float


class Options(TypedDict, total=False):
    """What the user gave besides the request. An option that was not given has no key."""

    preset: str
    depth: Depth
    profile: str
    supervised: bool
    plan_only: bool
    plan: str  # the text of the user's own plan
    approve: bool
    amend: bool
    earlier: Earlier
    milestone: int  # which of the plan's this run is, after the first
    context: str  # what the main model knows and the seats do not
    in_plan_mode: bool  # the session was, when the run began
    turn: Turn  # for the guard, where the change under review begins
    clarify: bool
    tdd: bool
    parallel: bool
    staged: bool
    range: str
    comparing: str  # what a review compares, as a sentence for the user
    role: str  # who is asked, in a question to one role
    paths: list[str]  # the files that such a question is about


class Concern(TypedDict):
    text: str
    blocking: bool


class _Named(TypedDict):
    symbol: str
    path: str


class Candidate(_Named, total=False):
    """Existing code that a seat says could be reused."""

    found: Optional[str]  # `path:line`, if the project really defines it


class ReuseAnalysis(TypedDict):
    candidates: list[Candidate]
    reason: str
    decision: Literal["reuse", "extend", "new"]


class PeerSignature(TypedDict):
    """One seat's vote on another's proposal."""

    proposal: str
    reason: str
    vote: Vote


class Response(TypedDict):
    """The plan's reply to a numbered concern."""

    concern: str
    text: str
    resolution: Resolution


class _Mark(TypedDict):
    evidence: str
    status: CriterionStatus


class Mark(_Mark, total=False):
    """The final auditor's mark for one acceptance criterion."""

    probe: Probe  # its fault is that the criterion is not met
    probed: Probed


class RequirementsMark(TypedDict):
    numbers: str  # such as `1-7, 9`
    evidence: str
    status: Literal["met", "unmet", "deferred"]


class GivenRuling(TypedDict):
    finding: str
    reason: str
    ruling: RulingName


class GivenLesson(TypedDict):
    kind: str
    text: str
    path: str
    symbol: str


class Proposal(TypedDict, total=False):
    """An answer in a round of deliberation. The first round has all but `peer_signatures`."""

    summary: str
    stance: Stance
    proposal: list[str]
    concerns: list[Concern]
    reuse_analysis: ReuseAnalysis
    needs: list[str]  # files and symbols that the seat asks to see
    peer_signatures: list[PeerSignature]


class Draft(TypedDict, total=False):
    """The orchestrator's plan, before it becomes Markdown."""

    title: str
    decision: str
    steps: list[Step]
    criteria: list[str]
    limits: list[str]
    alternatives: list[str]
    responses: list[Response]
    readings: list[str]


class Opinion(TypedDict, total=False):
    """An answer with findings. An analysis has no verdict, and only the final auditor marks."""

    findings: list[Finding]
    summary: str
    verdict: Verdict
    criteria: list[Mark]
    requirements: list[RequirementsMark]
    rulings: list[GivenRuling]


class Prose(TypedDict, total=False):
    """What the scribe wrote."""

    summary: str
    design: str
    requirement: str
    impact: str
    next_steps: list[str]
    lessons: list[GivenLesson]


class Triage(TypedDict, total=False):
    """The light call that sorts a request. A call for search terms has only `terms`."""

    risky: list[str]
    reason: str
    preset: str
    depth: Depth
    terms: list[str]


class ProposedChecks(TypedDict):
    """The light call that reads how a project is tested, where the rules found no command."""

    commands: list[str]


class Dialogue(TypedDict, total=False):
    """Words for the user: the planner's questions, or one role's answer to a question."""

    questions: list[str]
    answer: str


# A seat's part of a handover: by topic, its paragraphs, or one text for the summary.
Topics = dict[str, Union[str, list[str]]]


class _Link(TypedDict):
    link: str


class By(_Link, total=False):
    """Who answered a call and what it cost, from the server's own record."""

    model: str
    seconds: float
    tokens_in: int  # all that the model read, cached or not
    tokens_out: int
    cache_read: int  # the part of `tokens_in` that came from the provider's cache
    cache_write: int  # the part of `tokens_in` that was put into it
    brief: int  # the tokens of a sub-agent's brief, guessed from its characters
    requests: int  # how many a sub-agent made
    agent: str  # the host's id of a sub-agent; a later record of it replaces an earlier one
    estimated: bool  # whether the tokens were guessed from the characters
    attested: bool  # whether the host's hooks vouched for the sub-agent
    dropped: list[str]  # the sections of the brief that did not fit the model's window


class Detail(TypedDict, total=False):
    """What a move hands to the stage that it leads to."""

    reason: str  # why the run ends
    for_good: bool  # the ending cannot be resumed
    points: list[str]  # what was said against halted work
    overruled: str  # how the user overruled the gate
    split: bool  # the team is divided, so the plan must be ratified
    tree: str  # the tree that is audited, or that was sent back
    parts: dict[str, int]  # by auditor, how many parts of the diff it reads
    keep: list[str]  # the seats whose answers from the last visit still stand
    source: ReworkSource  # who sent the work back
    blockers: list[Blocker]
    lesser: list[Finding]  # the other located findings, which go back with the blockers
    disputes: list[RaisedDispute]  # in a review, code raises them for the final auditor
    rulings: dict[str, Ruling]  # by the id of the disputed finding
