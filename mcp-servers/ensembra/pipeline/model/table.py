"""Every stage of a run and every move between them."""

from __future__ import annotations

from enum import Enum


class Stage(str, Enum):
    SETUP = "setup"
    CONSULT = "consult"
    TRIAGE = "triage"
    GATHER = "gather"
    TERMS = "terms"
    PROPOSE = "propose"
    SIGN = "sign"
    PLAN = "plan"
    RATIFY = "ratify"
    READY = "ready"
    EXECUTE = "execute"
    MEASURE = "measure"
    AUDIT = "audit"
    FINAL = "final"
    DOCUMENT = "document"
    DONE = "done"


class Signal(str, Enum):
    NEXT = "next"
    CONSULT = "consult"
    LOST = "lost"
    DRAFT = "draft"
    REVIEW = "review"
    CONTESTED = "contested"
    SPLIT = "split"
    REWORK = "rework"
    STALE = "stale"
    RETRY = "retry"
    REDO = "redo"
    REPLAN = "replan"
    PROCEED = "proceed"
    PASSED = "passed"
    FAILED = "failed"
    HALTED = "halted"
    CANCELLED = "cancelled"
    REPORTED = "reported"
    UNREVIEWED = "unreviewed"
    PLANNED = "planned"


_END = Stage.DOCUMENT  # however a run ends, its report is written first

TABLE: dict[Stage, dict[Signal, Stage]] = {
    Stage.SETUP: {Signal.NEXT: Stage.TRIAGE, Signal.CONSULT: Stage.CONSULT, Signal.CANCELLED: _END},
    Stage.CONSULT: {Signal.REPORTED: _END, Signal.UNREVIEWED: _END, Signal.CANCELLED: _END},
    Stage.TRIAGE: {Signal.NEXT: Stage.GATHER, Signal.REPORTED: _END, Signal.CANCELLED: _END},
    Stage.GATHER: {
        Signal.NEXT: Stage.PROPOSE,
        Signal.LOST: Stage.TERMS,
        Signal.DRAFT: Stage.PLAN,
        Signal.REVIEW: Stage.MEASURE,
        Signal.REDO: Stage.GATHER,
        Signal.CANCELLED: _END,
    },
    Stage.TERMS: {Signal.NEXT: Stage.GATHER, Signal.CANCELLED: _END},
    Stage.PROPOSE: {
        Signal.CONTESTED: Stage.SIGN,
        Signal.DRAFT: Stage.PLAN,
        Signal.RETRY: Stage.PROPOSE,
        Signal.REDO: Stage.PROPOSE,
        Signal.HALTED: _END,
        Signal.REPORTED: _END,
        Signal.UNREVIEWED: _END,
        Signal.CANCELLED: _END,
    },
    Stage.SIGN: {
        Signal.DRAFT: Stage.PLAN,
        Signal.RETRY: Stage.SIGN,
        Signal.REDO: Stage.SIGN,
        Signal.HALTED: _END,
        Signal.CANCELLED: _END,
    },
    Stage.PLAN: {
        Signal.NEXT: Stage.READY,
        Signal.SPLIT: Stage.RATIFY,
        Signal.RETRY: Stage.PLAN,
        Signal.CANCELLED: _END,
    },
    Stage.RATIFY: {
        Signal.NEXT: Stage.READY,
        Signal.RETRY: Stage.RATIFY,
        Signal.HALTED: _END,
        Signal.CANCELLED: _END,
    },
    Stage.READY: {
        Signal.NEXT: Stage.EXECUTE,
        Signal.REDO: Stage.PLAN,
        Signal.REPLAN: Stage.GATHER,
        Signal.PLANNED: _END,
        Signal.CANCELLED: _END,
    },
    Stage.EXECUTE: {Signal.NEXT: Stage.MEASURE, Signal.CANCELLED: _END},
    Stage.MEASURE: {
        Signal.NEXT: Stage.AUDIT,
        Signal.REWORK: Stage.EXECUTE,
        Signal.FAILED: _END,
        Signal.UNREVIEWED: _END,
        Signal.CANCELLED: _END,
    },
    Stage.AUDIT: {
        Signal.NEXT: Stage.FINAL,
        Signal.REWORK: Stage.EXECUTE,
        Signal.REDO: Stage.AUDIT,
        Signal.FAILED: _END,
        Signal.UNREVIEWED: _END,
        Signal.CANCELLED: _END,
    },
    Stage.FINAL: {
        Signal.PASSED: _END,
        Signal.REWORK: Stage.EXECUTE,
        Signal.STALE: Stage.MEASURE,
        Signal.REDO: Stage.FINAL,
        Signal.FAILED: _END,
        Signal.UNREVIEWED: _END,
        Signal.CANCELLED: _END,
    },
    Stage.DOCUMENT: {
        Signal.NEXT: Stage.DONE,
        Signal.STALE: Stage.MEASURE,
        Signal.UNREVIEWED: _END,
        Signal.CANCELLED: _END,
    },
    Stage.DONE: {
        Signal.DRAFT: Stage.PLAN,
        Signal.PROCEED: Stage.READY,
        Signal.REVIEW: Stage.MEASURE,
        Signal.RETRY: Stage.PROPOSE,
        Signal.CONSULT: Stage.CONSULT,
        Signal.CANCELLED: _END,
    },
}

# The stages after which a supervised run waits, by the names that users and presets give them.
APPROVALS = {
    "gather": Stage.GATHER,
    "r1": Stage.PROPOSE,
    "r2": Stage.SIGN,
    "plan": Stage.READY,
    "audit": Stage.AUDIT,
    "final": Stage.FINAL,
}
