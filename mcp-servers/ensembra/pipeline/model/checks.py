"""What the project's own checks said about a change."""

# Annotations are not deferred here: TypedDict would compile each one when the file is loaded.
from typing import Literal, Optional, TypedDict

CheckKind = Literal["test", "lint", "types", "format", "build"]
CheckStatus = Literal[
    "passed",
    "failed",  # only in ways in which it failed before the change
    "broken",  # something fails newly, which sends the work back
    "weakened",  # nothing fails newly, but tests are newly skipped or gone
    "empty",  # it is meant to run tests, and ran none
    "unstartable",  # its program, or its runner, could not start
    "unknown",  # it fails, and whether it did so before the change could not be told
    "pending",  # it has not ended yet
]
ProofResult = Literal["proven", "not_proven", "unknown"]


class Check(TypedDict):
    """One check, judged against the code before the change.

    Each list holds names of tests or, for a linter or a type checker, its findings.
    """

    command: str  # redacted, and so only a name: it is never run from here
    kind: CheckKind
    status: CheckStatus
    output: str  # what matters of it, redacted
    signature: str  # a hash of what newly fails, which tells one failure from another
    seconds: float
    tests_run: Optional[int]  # None if its output does not say
    new_failures: list[str]
    old_failures: list[str]
    flaky: list[str]  # they failed, and passed when run once more
    newly_skipped: list[str]
    gone: list[str]


class Proof(TypedDict):
    """Whether a new test fails on the old code and passes on the new."""

    result: ProofResult
    text: str


class CheckFacts(TypedDict):
    checks: list[Check]
    proof: Optional[Proof]
    unverified: list[str]  # what no check vouches for, in a few words each, for the headline
