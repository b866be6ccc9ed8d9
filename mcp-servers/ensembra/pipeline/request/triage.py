"""Picks a preset and a depth from the request's words, and says when it is not sure."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ensembra.pipeline.model.records import Depth
from ensembra.pipeline.risk import rules

NO_TEAM = "none"  # stands for a preset when the request needs no team
_LONGEST_LINE = 500  # no more of a line is searched
SHORT = 160  # characters: more than this is not a small request


class Sorting(NamedTuple):
    preset: str
    depth: Depth
    reason: str
    sure: bool = True


class Rule(NamedTuple):
    pattern: str
    sorting: Sorting
    # Where the pattern is sought: in the first line of any request (`title`), of a small one
    # (`short`) or of a long one (`report`), or anywhere (`all`).
    scope: Literal["title", "short", "report", "all"] = "title"


_COURTESY = (
    r"^\W*(?:(?:please|pls|hey|hi|oops|just|also|quick (?:one|question)|(?:can|could|would) (?:you"
    r"|we)|let'?s|i (?:want|need|'d like) to)\b\W+)*"
)
_WIDE = (
    r"\b(?:all|every|everywhere|across|whole|entire|throughout)\b|\b(?:and|then) (?:add|make|fix"
    r"|rewrite)\b|전체|모든"
)
_BROKEN = (
    r"\b(?:bug|crash\w*|fail(?:s|ed|ing|ure)?|broken?|breaks|wrong(?:ly)?|incorrect(?:ly)?"
    r"|regression|hangs?|leaks?|raises?|throws?|ignore[sd]|unexpected\w*|inconsistent|invalid"
    r"|flaky|cannot|can't|doesn't|does not|don't|isn't|not work\w*)\b|\w(?:error|exception)\b|버그"
    r"|오류|에러|고쳐|안 ?[돼되됩]"
)
_UPKEEP = (
    r"\b(?:readme|changelog|docs?|docstrings?|comments?|licen[cs]e|copyright|badge|gitignore"
    r"|editorconfig|makefile|dockerfile|ci|lint\w*|formatter|pre-commit|type hints?|unused"
    r"|dead code|trailing whitespace)\b"
)
_DETAIL = (
    r"\b(?:flag|option|log (?:line|message)|error message|tooltip|label|placeholder|alias|default"
    r"|timeout|test)\b"
)

_CONTRAST = (
    r"\b(?:not|never|no longer|should|missing|instead of|unable|bad|issue with|problem)\b|n't\b"
    r"|\wwarning\b"
)
# Far wider than the risk table, since a false alarm here costs only the one call that settles it.
_NEAR_RISK = (
    r"\b(?:users?|accounts?|admin\w*|roles?|members?|owner\w*|access|allowed|private|sign\w*"
    r"|log(?:ged|s)? ?(?:in|out)|tokens?|keys?|secrets?|cookies?|hash\w*|verif\w+|expir\w+|guard"
    r"|otp|sso|cors|lock\w*|attempts?|money|pa(?:y|id)\w*|pric\w+|charg\w+|cards?|orders?|tax\w*"
    r"|vat|fees?|plans?|trial|subscri\w+|coupons?|currenc\w+|discounts?|webhooks?|receipts?"
    r"|wallets?|balances?|credits?|paddle|chargebee|klarna|razorpay|customers?|tables?|columns?"
    r"|fields?|schemas?|index|databases?|db|sql\w*|null\w*|constraints?|backfill|models?)\b|[$€£₩]"
    r"|사용자|계정|관리자|토큰|가격|요금|주문|구독|테이블|컬럼"
)

QUESTION = Sorting(NO_TEAM, "quick", "It is a question.")
UNSURE = Sorting("feature", "standard", "Nothing marks it as smaller than a feature.", sure=False)
# Most features are planned as well by one seat as by six, but no rule can tell which.
_SOMETHING_NEW = UNSURE._replace(reason="It asks for something new.")
# The first rule that matches decides.
RULES = (
    Rule(
        r"^(?:audit|check|scan|review|find|look)\b.*\b(?:secur|vulnerab|owasp|injection|xss)"
        r"|보안 ?(?:점검|감사)",
        Sorting("security-audit", "standard", "It asks for a look at security."),
    ),
    Rule(
        r"^(?:analy[sz]e|assess|evaluate)\b|^(?:explain|describe)\b.*\b(?:architecture|design"
        r"|structure)|분석해",
        Sorting("source-analysis", "standard", "It asks for an assessment and no change."),
    ),
    Rule(
        r"^(?:(?:what|where|which|who|why|how|is|are|does|do|explain)\b(?! not| about| if)"
        r"|.*[까나가]요\?$)",
        QUESTION,
        "short",
    ),
    Rule(
        r"\b(?:typos?|misspel\w+|spelling)\b|오타",
        Sorting(NO_TEAM, "quick", "It is a typo."),
        "short",
    ),
    Rule(
        rf"^(?:bump|pin|unpin|reformat|document)\b|^(?:add|update|fix|remove|delete|mention|run"
        rf"|enable)\b.*{_UPKEEP}",
        Sorting("ops", "quick", "It is a small chore."),
        "short",
    ),
    Rule(
        r"^(?:rename|inline|extract|move)\b",
        Sorting("refactor", "quick", "It is one small refactoring."),
        "short",
    ),
    Rule(
        rf"^(?:add|change|set|raise|lower|increase|reduce|update)\b.*{_DETAIL}",
        Sorting("feature", "quick", "It is a small change in a known place."),
        "short",
    ),
    Rule(
        r"^(?:delete|remove|get rid of|silence|reword|uncomment|comment out)\b",
        Sorting("ops", "quick", "It is a small clean-up."),
        "short",
    ),
    Rule(
        r"^(?:refactor\w*|restructure|split|simplify|clean ?up|deduplicate|reorgani[sz]e|rename"
        r"|extract)\b|리팩[터토]링",
        Sorting("refactor", "standard", "It changes the structure and not the behaviour."),
    ),
    Rule(
        r"^(?:upgrade|deploy|bump|rotate|provision|migrate)\b|배포",
        Sorting("ops", "standard", "It is operations work."),
    ),
    Rule(
        r"^(?:add|implement|support|allow|create|build|introduce|provide|feature request)\b|추가해"
        r"|구현해|만들어",
        _SOMETHING_NEW,
    ),
    # People say what hurts before they ask for something new, in the words of a bug report.
    Rule(
        r"[.!?:] +(?:please )?(?:add|implement|support|give|let|i(?: want|'d like| need))\b"
        r"|^i(?: want|'d like)\b",
        _SOMETHING_NEW,
    ),
    Rule(
        rf"^fix\w*\b|{_BROKEN}",
        Sorting("bugfix", "standard", "It reports something that is broken."),
    ),
    Rule(
        r"traceback \(most recent|^[ \t]+at \S+ \(\S+:\d+|\bpanicked at\b"
        r"|steps to reproduce|expected (?:behaviou?r|result)",
        Sorting("bugfix", "standard", "It has a stack trace or steps to reproduce."),
        "all",
    ),
    Rule(
        _CONTRAST,
        Sorting("bugfix", "standard", "It says that something is not as it should be.", sure=False),
        "report",
    ),
)


def sort(request: str) -> Sorting:
    text = request.lower().replace("’", "'")
    sorting = _by_first_rule(text)
    is_plainly_small = sorting.depth == "quick" and not rules.grounds(request)
    if is_plainly_small and re.search(_NEAR_RISK, text.replace("_", " ")):
        return guarded(request, sorting, ["what may be risky ground"])._replace(sure=False)
    return sorting


def _by_first_rule(text: str) -> Sorting:
    lines = [line[:_LONGEST_LINE] for line in text.split("\n")]
    title = re.sub(_COURTESY, "", lines[0])
    is_small = len(text) <= SHORT and len(lines) == 1 and not re.search(f"{_WIDE}|{_BROKEN}", text)
    scopes = {
        "short": title if is_small else "",
        "report": title if len(text) > SHORT else "",
        "title": title,
        "all": "\n".join(lines),
    }
    for rule in RULES:
        if re.search(rule.pattern, scopes[rule.scope], re.MULTILINE):
            return rule.sorting
    return UNSURE


def guarded(request: str, sorting: Sorting, grounds: Sequence[str]) -> Sorting:
    """Returns the sorting with the whole team, whoever made it, if the ground is risky."""
    skips_something = sorting.depth == "quick" or sorting.preset in (NO_TEAM, "ops")
    if not (grounds and skips_something):
        return sorting
    is_question = sorting == QUESTION or request.rstrip().endswith("?")
    safer = {NO_TEAM: "source-analysis" if is_question else "ops", "ops": "ops-safe"}
    return Sorting(
        safer.get(sorting.preset, sorting.preset),
        "standard" if sorting.depth == "quick" else sorting.depth,
        f"It touches {' and '.join(grounds)}, so nothing is skipped.",
    )
