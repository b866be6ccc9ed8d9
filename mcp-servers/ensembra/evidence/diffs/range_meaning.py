"""What a revision that the user typed stands for, and how to say so."""

from __future__ import annotations

import re
from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.evidence.repo.reader import History
from ensembra.pipeline.model.records import Options

_DOTS = r"\.{2,3}"
# What nobody writes as a word, so that a mistyped revision is refused and not passed on as one.
_REVISION_SYNTAX = r"[\w^~}@]\.{2,3}[\w@]|@\{|[\w@](?:[~^]\d*)+!?$"
_BRANCHES = "refs/heads/"
_MAIN_BRANCHES = ("main", "master")
_USUAL_BASES = (*_MAIN_BRANCHES, "develop", "trunk")  # meant as branches, even where git has none
_MAIN_LINES = (*_MAIN_BRANCHES, "origin/HEAD", "origin/main", "origin/master")
_LONGEST_NAME_SHOWN = 80
_ID_DIGITS = 7


class Span(NamedTuple):
    """The commits between which a review compares."""

    base: str
    tip: str
    description: str  # whole sentences, for the first line that the user sees


class _End(NamedTuple):
    name: str  # as the user is told it
    commit: str


def with_comparison(history: History, request: str, options: Options) -> tuple[str, Options]:
    """Returns a review's request and options, with `comparing` saying what it compares.

    `review main` is read as `--range main`. A revision that git does not know is refused, and so
    is a base to which the branch adds nothing.
    """
    if not options.keys() & {"staged", "range"} and _is_revision(history, request):
        options = {**options, "range": request}
        request = ""
    if "range" not in options:
        work = "the staged changes" if "staged" in options else "the uncommitted work"
        return request, {**options, "comparing": f"Comparing {work} with {_last_commit(history)}."}
    revision = options["range"]
    found = span(history, revision)
    if found.base == found.tip and not re.search(_DOTS, revision):
        raise _adds_nothing(history, revision)
    return request, {**options, "comparing": found.description}


def span_of_review(history: History, options: Options) -> Span:
    """Returns the span of a review that has a range, in the meaning that it was started with."""
    revision = options["range"]
    if "comparing" in options or re.search(_DOTS, revision):
        return span(history, revision)
    return _span_as_first_released(history, revision)


def span(history: History, revision: str) -> Span:
    """Returns what `B` adds to `A` for a range, and what HEAD adds to it for a single name."""
    names = re.split(_DOTS, revision, maxsplit=1)
    if len(names) == 2:
        start, tip = (_end(history, name or "HEAD") for name in names)
        return _between(history, start, tip)
    head = _end(history, "HEAD")
    start = _base(history, revision, head)
    found = _between(history, start, head)
    # From the main line, whoever names a branch may well have meant to review that one.
    is_other_work = revision.rpartition("/")[2] not in _MAIN_BRANCHES and start.commit != found.base
    if head.name in _MAIN_BRANCHES and is_other_work:
        return found._replace(description=f"{found.description} {_to_review(revision, head)}")
    return found


def _is_revision(history: History, request: str) -> bool:
    if len(request.split()) != 1:
        return False
    names = [name for name in re.split(_DOTS, request, maxsplit=1) if name]
    is_known = bool(names) and all(map(history.commit, names))
    return is_known or request in _USUAL_BASES or re.search(_REVISION_SYNTAX, request) is not None


def _end(history: History, name: str) -> _End:
    if not history.commit(name) and history.commit(f"refs/remotes/origin/{name}"):
        name = f"origin/{name}"  # a clone has only one branch of its own
    commit = history.commit(name)
    if commit is None:
        raise EnsembraError(
            "no-such-commit",
            f"git knows no commit or branch {name[:_LONGEST_NAME_SHOWN]!r}. "
            "Check the name, or fetch it first.",
        )
    if name in ("HEAD", "@"):
        return _End(_branch(history, "HEAD") or "HEAD", commit)
    return _End(name, commit)


def _branch(history: History, name: str) -> str | None:
    """Returns the local branch that a name stands for, if it stands for one."""
    answer = history.ask("rev-parse", "-q", "--verify", "--symbolic-full-name", name) or ""
    return answer.removeprefix(_BRANCHES) if answer.startswith(_BRANCHES) else None


def _base(history: History, name: str, head: _End) -> _End:
    """Returns the named base, or its upstream if that has more of the commits under HEAD.

    Those are other people's work. On the base itself, the work is what has not been pushed.
    """
    local = _end(history, name)
    branch = _branch(history, name)
    upstream = _upstream(history, branch) if branch else None
    if upstream is None:
        return local
    if branch == head.name:
        return upstream
    is_newer = _count(history, upstream.commit, head.commit) < _count(
        history, local.commit, head.commit
    )
    return upstream if is_newer else local


def _upstream(history: History, branch: str) -> _End | None:
    tracked = history.ask("rev-parse", "-q", "--verify", "--abbrev-ref", f"{branch}@{{upstream}}")
    name = tracked or f"origin/{branch}"
    commit = history.commit(name)
    return _End(name, commit) if commit else None


def _between(history: History, start: _End, tip: _End) -> Span:
    base = history.ask("merge-base", start.commit, tip.commit)
    if not base:
        raise EnsembraError(
            "no-merge-base",
            f"{start.name!r} and {tip.name!r} have no merge base. If this is a shallow clone, "
            "fetch the whole history.",
        )
    added = _commits(_count(history, start.commit, tip.commit))
    ids = f"{base[:_ID_DIGITS]}..{tip.commit[:_ID_DIGITS]}"
    description = f"Comparing {tip.name} with {start.name}: it adds {added} ({ids})"
    behind = 0 if base == start.commit else _count(history, tip.commit, start.commit)
    if behind:
        description += f", and lacks {_commits(behind)} of {start.name}"
    return Span(base, tip.commit, f"{description}.")


def _count(history: History, start: str, tip: str) -> int:
    """Returns how many commits lead to `tip` and not to `start`."""
    return int(history.git("rev-list", "--count", f"{start}..{tip}", "--"))


def _commits(count: int) -> str:
    return "1 commit" if count == 1 else f"{count:,} commits"


def _last_commit(history: History) -> str:
    if history.commit() is None:
        return "an empty project, as there is no commit yet"
    head = _end(history, "HEAD")
    return f"{head.name} ({head.commit[:_ID_DIGITS]})"


def _to_review(name: str, head: _End) -> str:
    return f"To review {name} itself, give {head.name}..{name}."


def _adds_nothing(history: History, name: str) -> EnsembraError:
    head = _end(history, "HEAD")
    start = _base(history, name, head)
    if _branch(history, name) == head.name:
        fault = f"{head.name} is the branch that you are on, and no commit of it awaits a push."
        way_out = "Name the branch that it started from, or a commit such as HEAD~1."
    else:
        fault = f"{head.name} adds no commit to {start.name}."
        is_ahead = start.commit != head.commit
        way_out = _to_review(start.name, head) if is_ahead else "Name an earlier commit."
    return EnsembraError(
        "empty-range", f"{fault} {way_out} For uncommitted work, give no revision."
    )


def _span_as_first_released(history: History, name: str) -> Span:
    """Returns what one name meant in 0.1.0, for a review which that release left open.

    A main line or an ancestor was the base. Any other branch was the work, from the main line on.
    """
    named = _end(history, name)
    head = _end(history, "HEAD") if history.commit() else named
    main_lines = [commit for commit in map(history.commit, _MAIN_LINES) if commit]
    is_ancestor = not _count(history, head.commit, named.commit)
    if named.commit != head.commit and (named.commit in main_lines or is_ancestor):
        return _between(history, named, head)
    others = [line for line in main_lines if line != named.commit]
    fork = history.ask("merge-base", named.commit, *others) if others else None
    return _between(history, _End("the main line", fork) if fork else head, named)
