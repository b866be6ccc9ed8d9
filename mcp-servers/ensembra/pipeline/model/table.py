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


_S, _G = Stage, Signal
_END = Stage.DOCUMENT

TABLE: dict[Stage, dict[Signal, Stage]] = {
    _S.SETUP: {_G.NEXT: _S.TRIAGE, _G.CONSULT: _S.CONSULT, _G.CANCELLED: _END},
    _S.CONSULT: {_G.REPORTED: _END, _G.UNREVIEWED: _END, _G.CANCELLED: _END},
    _S.TRIAGE: {_G.NEXT: _S.GATHER, _G.REPORTED: _END, _G.CANCELLED: _END},
    _S.GATHER: {
        _G.NEXT: _S.PROPOSE,
        _G.LOST: _S.TERMS,
        _G.DRAFT: _S.PLAN,
        _G.REVIEW: _S.MEASURE,
        _G.REDO: _S.GATHER,
        _G.CANCELLED: _END,
    },
    _S.TERMS: {_G.NEXT: _S.GATHER, _G.CANCELLED: _END},
    _S.PROPOSE: {
        _G.CONTESTED: _S.SIGN,
        _G.DRAFT: _S.PLAN,
        _G.RETRY: _S.PROPOSE,
        _G.REDO: _S.PROPOSE,
        _G.HALTED: _END,
        _G.REPORTED: _END,
        _G.UNREVIEWED: _END,
        _G.CANCELLED: _END,
    },
    _S.SIGN: {
        _G.DRAFT: _S.PLAN,
        _G.RETRY: _S.SIGN,
        _G.REDO: _S.SIGN,
        _G.HALTED: _END,
        _G.CANCELLED: _END,
    },
    _S.PLAN: {_G.NEXT: _S.READY, _G.SPLIT: _S.RATIFY, _G.RETRY: _S.PLAN, _G.CANCELLED: _END},
    _S.RATIFY: {_G.NEXT: _S.READY, _G.RETRY: _S.RATIFY, _G.HALTED: _END, _G.CANCELLED: _END},
    _S.READY: {
        _G.NEXT: _S.EXECUTE,
        _G.REDO: _S.PLAN,
        _G.REPLAN: _S.GATHER,
        _G.PLANNED: _END,
        _G.CANCELLED: _END,
    },
    _S.EXECUTE: {_G.NEXT: _S.MEASURE, _G.CANCELLED: _END},
    _S.MEASURE: {
        _G.NEXT: _S.AUDIT,
        _G.REWORK: _S.EXECUTE,
        _G.FAILED: _END,
        _G.UNREVIEWED: _END,
        _G.CANCELLED: _END,
    },
    _S.AUDIT: {
        _G.NEXT: _S.FINAL,
        _G.REWORK: _S.EXECUTE,
        _G.REDO: _S.AUDIT,
        _G.FAILED: _END,
        _G.UNREVIEWED: _END,
        _G.CANCELLED: _END,
    },
    _S.FINAL: {
        _G.PASSED: _END,
        _G.REWORK: _S.EXECUTE,
        _G.STALE: _S.MEASURE,
        _G.REDO: _S.FINAL,
        _G.FAILED: _END,
        _G.UNREVIEWED: _END,
        _G.CANCELLED: _END,
    },
    _S.DOCUMENT: {_G.NEXT: _S.DONE, _G.STALE: _S.MEASURE, _G.UNREVIEWED: _END, _G.CANCELLED: _END},
    _S.DONE: {
        _G.DRAFT: _S.PLAN,
        _G.PROCEED: _S.READY,
        _G.REVIEW: _S.MEASURE,
        _G.RETRY: _S.PROPOSE,
        _G.CONSULT: _S.CONSULT,
    },
}

# The stages after which a supervised run waits for the user, by the names that users and presets give them.
APPROVALS = {
    "gather": Stage.GATHER,
    "r1": Stage.PROPOSE,
    "r2": Stage.SIGN,
    "plan": Stage.READY,
    "audit": Stage.AUDIT,
    "final": Stage.FINAL,
}
