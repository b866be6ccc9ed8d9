"""Commits a passed run's audited changes, describes them for a pull request, and pushes them."""

from __future__ import annotations

import os
import posixpath
from typing import NamedTuple, TypedDict

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.evidence.repo.writer import Repository
from ensembra.evidence.writing import commit, hooks, push
from ensembra.evidence.writing.commit_hooks import CommitHooks
from ensembra.features.after_run import convention, finished_run, selection, versions
from ensembra.features.after_run.selection import INCLUDE, LEAVE
from ensembra.features.after_run.versions import Versions
from ensembra.pipeline import headline
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Signal
from ensembra.redact import is_secret_file
from ensembra.scribe.documents import commit_message
from ensembra.store.files import write_atomic
from ensembra.store.project import Project
from ensembra.text import counted, one_line

DESCRIPTION_FILE = "pull-request.md"
_SHORT_HASH = 10
_MOST_IN_A_FOLDER = 10
_LONGEST_NAME_SHOWN = 60


class Publication(NamedTuple):
    """What a publish would commit, and where."""

    run: Run
    amended: list[Run]  # the earlier runs whose changes go into the same commit
    title: str  # the commit's subject
    repo: Repository
    branch: str
    files: dict[str, Versions]  # those that HEAD does not have yet
    ignored_source: str  # what the user said of source that git ignores
    forced: list[str]  # the files that are committed although git ignores them
    left_out: dict[str, str]  # the changed files that are not committed, each with the reason
    hooks: list[str]  # the user's own, which run only on their word

    @property
    def states(self) -> list[State]:
        return [run.state for run in (*self.amended, self.run)]

    @property
    def shared(self) -> list[str]:
        """Returns the files that held the user's own changes before the run."""
        return [path for path, file in self.files.items() if file.alone != file.after]

    @property
    def choices(self) -> list[str]:
        """Returns the ways to deal with the shared files, and none if there is nothing to ask."""
        if not self.shared:
            return []
        if any(file.alone == versions.TANGLED for file in self.files.values()):
            return [INCLUDE]
        return [LEAVE, INCLUDE]


class Report(TypedDict, total=False):
    """What `--json` prints of the commit. A preview has no `description`."""

    run: str
    say: str
    branch: str
    files: list[str]
    earlier: list[str]  # the files that held the user's own changes
    forced: list[str]  # the files that are committed although git ignores them
    left_out: list[str]  # the changed files that are not committed
    hooks_run: list[str]
    hooks_not_run: list[str]
    message: str
    commit: str | None
    description: str  # the path of the pull request's text


def prepare(project: Project, name: str, branch: str = "", ignored_source: str = "") -> Publication:
    """Returns what publishing the run would commit, and changes nothing."""
    finished = finished_run.load(project, name)
    amended = finished_run.amended(finished)
    if amended and not name and finished.has_left_nothing:
        finished = amended.pop()
    amended = [each for each in amended if each.run.state.fate_of_edits != "published"]
    run, result = finished
    if result.outcome is not Signal.PASSED:
        raise EnsembraError(
            "run-not-passed",
            f"Run {result.run} ended as {result.outcome.value}. Only a passed run can be "
            "published.",
        )
    repo = Repository(project.root)
    repo.require_at_rest()
    branch = _branch_to_commit_on(repo, branch)
    finished = versions.without_what_is_committed([*amended, finished], repo)
    chosen = selection.select(finished, repo, ignored_source)
    files = versions.to_commit(finished, amended, repo, chosen.paths)
    forced = [path for path in chosen.forced if path in files]
    if forced and not ignored_source:
        selection.require_not_singled_out(repo, forced)
    if branch != repo.branch and not files:  # or a push would send a branch that was not asked for
        raise EnsembraError(
            "already-committed",
            f"Its changes are committed already. To branch from here: git switch -c {branch}",
        )
    if files:
        commit.require_identity(repo)
    first = [*amended, finished][0].result
    return Publication(
        run=run,
        amended=[each.run for each in amended],
        title=convention.subject(
            project.root, first.title, first.preset["name"], list(files), branch
        ),
        repo=repo,
        branch=branch,
        files=files,
        ignored_source=ignored_source,
        forced=forced,
        left_out=selection.left_out(run, repo, chosen),
        hooks=hooks.installed(repo, *hooks.OF_A_COMMIT) if files else [],
    )


def _branch_to_commit_on(repo: Repository, wanted: str) -> str:
    if not (wanted or repo.branch):
        raise EnsembraError("detached-head", "HEAD is on no branch. Name a new one with --branch.")
    if wanted in ("", repo.branch):
        return repo.branch
    if repo.optional("check-ref-format", "--branch", wanted) != wanted:
        raise EnsembraError(
            "bad-branch-name",
            f"{one_line(wanted, _LONGEST_NAME_SHOWN)!r} is not a name that git allows for a "
            "branch. Choose another.",
        )
    if repo.optional("rev-parse", "-q", "--verify", f"refs/heads/{wanted}"):
        raise EnsembraError(
            "branch-exists",
            f"The branch {wanted} exists already. Switch to it first, or name a new one.",
        )
    return wanted


def preview(plan: Publication, with_hooks: bool) -> Report:
    state = plan.run.state
    verdicts = [f"Run {each.id}: {headline.headline(each)}" for each in plan.states]
    lines = [*verdicts, *_about_the_commit(plan), *_about_ignored_and_left_out(plan)]
    lines += hooks.foretold(plan.hooks, with_hooks)
    return {
        "run": state.id,
        "say": "\n".join([*lines, *_about_shared_files(plan)]),
        "forced": plan.forced,
        "left_out": list(plan.left_out),
        "hooks_run": [],
        "hooks_not_run": plan.hooks,
        "branch": plan.branch,
        "files": list(plan.files),
        "earlier": plan.shared,
        "message": commit_message.commit_message(plan.title, plan.states),
        "commit": None,
    }


def _about_the_commit(plan: Publication) -> list[str]:
    if not plan.files:
        return ["Its changes are committed already."]
    repo = plan.repo
    where = plan.branch if plan.branch == repo.branch else f"the new branch {plan.branch}"
    kind = "signed commit" if commit.will_sign(repo) else "commit"
    return [
        f'Publish will make the {kind} "{plan.title}" on {where}:',
        *finished_run.listed([_row(path, file) for path, file in plan.files.items()]),
    ]


def _about_ignored_and_left_out(plan: Publication) -> list[str]:
    lines = []
    if plan.forced:
        lines.append("Git ignores this source, but it is the run's work, so the commit holds it:")
        lines += finished_run.listed(plan.forced)
    if plan.left_out:
        lines.append("Changed, and left out of the commit:")
        lines += finished_run.listed(_by_folder(plan.left_out))
    return lines


def _by_folder(reasons: dict[str, str]) -> list[str]:
    """Returns a row for each file, or one for a crowded folder, which would bury the others."""
    groups: dict[tuple[str, str], list[str]] = {}
    for path, why in reasons.items():
        groups.setdefault((path.partition("/")[0], why), []).append(path)
    rows = []
    for (_, why), paths in groups.items():
        if len(paths) > _MOST_IN_A_FOLDER:
            rows.append(f"{counted(len(paths), 'file')} in {posixpath.commonpath(paths)}/: {why}")
        else:
            rows += [f"{path}: {why}" for path in paths]
    return rows


def _row(path: str, file: Versions) -> str:
    if not file.after:
        return f"delete {path}"
    action = "change" if file.head else "add"
    warning = " (it may hold secrets)" if is_secret_file(path) else ""
    return f"{action} {path}{warning}"


def _about_shared_files(plan: Publication) -> list[str]:
    if not plan.shared:
        return []
    if LEAVE in plan.choices:
        ways = (
            f"{LEAVE} commits only the run's lines, which were audited beside yours; "
            f"{INCLUDE} commits yours too."
        )
    else:
        ways = f"Yours cannot be told from the run's. {INCLUDE} commits both."
    heading = "These held changes of your own before the run:"
    return [heading, *finished_run.listed(plan.shared), ways]


def perform(shown: Publication, earlier: str, with_hooks: bool, cancel: Cancel) -> Report:
    """Commits what was shown, if anything is left to commit, and writes the description."""
    run = shown.run
    report = preview(shown, with_hooks)
    if shown.choices and earlier not in shown.choices:
        options = " or ".join(f"--earlier {choice}" for choice in shown.choices)
        raise EnsembraError(
            "earlier-changes",
            f"{versions.in_a_sentence(shown.shared)} held changes of your own. Give {options}.",
        )
    description = run.journal.file(DESCRIPTION_FILE)
    with finished_run.one_at_a_time(run.project):
        plan = _prepare_again(shown)
        if plan.files:
            agreed = CommitHooks(plan.hooks if with_hooks else [], cancel)
            report.update(_commit(plan, earlier, report["message"], agreed))
            for each in (*plan.amended, run):
                each.note("publish", report["say"])
            report["say"] = "\n".join([report["say"], *_about_ignored_and_left_out(plan)])
        if plan.files or not os.path.exists(description):
            write_atomic(description, commit_message.pull_request(plan.title, plan.states))
    report["description"] = run.project.relative(description)
    report["say"] += f"\nPull request description: {report['description']}"
    return report


def _prepare_again(shown: Publication) -> Publication:
    """Returns the publication as it is now, and refuses if that is not what the user saw."""
    plan = prepare(shown.run.project, shown.run.state.id, shown.branch, shown.ignored_source)
    has_moved = plan.repo.head != shown.repo.head or plan.repo.branch != shown.repo.branch
    if has_moved or plan.files != shown.files or plan.hooks != shown.hooks:
        raise EnsembraError(
            "changed-since-preview",
            "The repository has changed since the preview, so nothing was done. Publish again.",
        )
    return plan


def _commit(plan: Publication, earlier: str, message: str, agreed: CommitHooks) -> Report:
    """Makes the commit, and returns the fields in which the report then differs."""
    files = {}
    staged = {}
    for path, file in plan.files.items():
        wanted = file.alone if earlier == LEAVE else file.after
        if wanted != file.head:
            files[path] = wanted
            staged[path] = versions.staged_after_commit(path, file, wanted)
    created = commit.create(plan.repo, files, staged, message, plan.branch, agreed)
    line = f"Committed {counted(len(files), 'file')} as {created[:_SHORT_HASH]} on {plan.branch}."
    return {
        "say": " ".join([line, *hooks.recounted(plan.hooks, bool(agreed.names))]),
        "commit": created,
        "files": list(files),
        "hooks_run": agreed.names,
        "hooks_not_run": [name for name in plan.hooks if name not in agreed.names],
    }


def due_push(run: Run) -> push.Push:
    """Returns the push that is due. Raises, with the reason, if Ensembra will not push."""
    return push.pending(Repository(run.project.root))


def push_question(due: push.Push, with_hooks: bool) -> str:
    commits = counted(due.ahead, "commit") if due.ahead else "no commit"
    addresses = ", ".join(due.addresses)
    question = f"Push {due.branch} to {due.remote} ({addresses}), with {commits} that it lacks?"
    return one_line(" ".join([question, *due.warnings, *hooks.foretold(due.hooks, with_hooks)]))


def send(run: Run, shown: push.Push, with_hooks: bool, cancel: Cancel) -> str:
    """Pushes what was shown, and returns the line that says so."""
    repo = Repository(run.project.root)
    if push.pending(repo) != shown:
        raise EnsembraError(
            "changed-since-preview",
            "The branch or its remote has changed since you were asked, so nothing was pushed.",
        )
    if with_hooks and shown.hooks:
        push.ask_hook(repo, shown, cancel)
    push.send(repo, shown, cancel)
    line = f"Pushed {shown.branch} ({shown.commit[:_SHORT_HASH]}) to {shown.remote}."
    line = " ".join([line, *hooks.recounted(shown.hooks, with_hooks)])
    run.note("publish", line)
    return line
