"""Commits a passed run's audited changes, describes them for a pull request, and pushes when told to."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.paths import folders_above
from ensembra.evidence.repo.rules import rule_files
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.repo.working_files import Entry
from ensembra.evidence.repo.writer import Repository
from ensembra.evidence.writing import commit, push, restore
from ensembra.evidence.writing.merge import Conflict, merged
from ensembra.features import finished_run
from ensembra.json_schema import Json
from ensembra.pipeline import headline, result
from ensembra.pipeline.model.table import Signal
from ensembra.redact import is_secret_file
from ensembra.scribe.documents import commit_message
from ensembra.store.files import Lock, write_atomic
from ensembra.store.project import Project
from ensembra.text import counted, one_line

LEAVE, INCLUDE = (
    "leave",
    "include",
)  # what to do with the user's own earlier changes in the run's files
DESCRIPTION_FILE = "pull-request.md"


class File(NamedTuple):
    """One file's versions, each as git would store it."""

    head: Entry
    staged: Entry
    before: Entry
    after: Entry
    alone: Entry  # HEAD with only the run's hunks; `restore.OBSTACLE` if they cannot be told from the user's


class Publication(NamedTuple):
    run: Run
    repo: Repository
    branch: str
    files: dict[str, File]  # those that HEAD does not have yet

    @property
    def shared(self) -> list[str]:
        """The files that held the user's own changes before the run."""
        return [path for path, file in self.files.items() if file.alone != file.after]

    @property
    def choices(self) -> list[str]:
        """The ways to deal with those; none if there is nothing to ask."""
        tangled = any(file.alone == restore.OBSTACLE for file in self.files.values())
        return [] if not self.shared else [INCLUDE] if tangled else [LEAVE, INCLUDE]


def prepare(project: Project, name: str, branch: str = "") -> Publication:
    """Changes nothing."""
    run = finished_run.ended(project, name)
    if run.state.outcome != Signal.PASSED:
        raise EnsembraError(
            f"Run {run.state.id} ended as {run.state.outcome}. Only a passed run can be published."
        )
    repo = Repository(project.root)
    repo.require_at_rest()
    plan = Publication(run, repo, _branch(repo, branch), _files(run, repo))
    if (
        plan.branch != repo.branch and not plan.files
    ):  # or a push would send a branch that was not asked for
        raise EnsembraError(
            f"Its changes are committed already. To branch from here: git switch -c {plan.branch}"
        )
    return plan


def _branch(repo: Repository, wanted: str) -> str:
    if not (wanted or repo.branch):
        raise EnsembraError("HEAD is on no branch. Name a new one with --branch.")
    if wanted in ("", repo.branch):
        return repo.branch
    if repo.optional("check-ref-format", "--branch", wanted) != wanted:
        raise EnsembraError(
            f"{one_line(wanted, 60)!r} is not a name that git allows for a branch. Choose another."
        )
    if repo.optional("rev-parse", "-q", "--verify", f"refs/heads/{wanted}"):
        raise EnsembraError(
            f"The branch {wanted} exists already. Switch to it first, or name a new one."
        )
    return wanted


def _require_audited(run: Run, audited: dict[str, Entry]) -> None:
    moved = [
        path
        for path, entry in audited.items()
        if working_files.read(run.project.root, path) != entry
    ]
    if moved and run.state.fate_of_edits == "undone":
        raise EnsembraError(
            f"Run {run.state.id} was undone. `ensembra show {run.state.id}` says where its backup is."
        )
    if moved:
        raise EnsembraError(
            f"Changed since the audit: {one_line(', '.join(moved), 200)}. Put that back, or have the work "
            "audited as it is now with /ensembra:review and commit it by hand."
        )


def _paths(repo: Repository, changed: list[str]) -> list[str]:
    for folder in {folder for path in changed for folder in folders_above(path)}:
        if os.path.lexists(os.path.join(repo.root, folder, ".git")):
            raise EnsembraError(
                f"The run changed files in {folder}, a repository of its own. Commit by hand."
            )
    ignored = repo.ignored([path for path in changed if working_files.mode_of(repo.root, path)])
    return [path for path in changed if path not in ignored]


def _files(run: Run, repo: Repository) -> dict[str, File]:
    trees, first, audited = (
        Snapshots(run.project),
        finished_run.start_tree(run),
        run.state.facts["measure"]["tree"],
    )
    paths = _paths(repo, trees.changed(first, audited))
    _require_audited(run, trees.entries(audited, paths))
    rules = rule_files(paths, ".gitattributes")
    before, after = (
        commit.as_added(repo, trees.entries(tree, paths), trees.entries(tree, rules))
        for tree in (first, audited)
    )
    head, staged, uncovered = (
        repo.committed(paths),
        repo.staged(paths),
        finished_run.uncovered(trees, first, before),
    )
    files = {}
    for path in paths:
        # An ignored file that the run brought to light is the user's; and a deletion leaves no lines to share.
        alone: Entry = (
            head[path] if path in uncovered else restore.OBSTACLE if after[path] else None
        )
        if alone == restore.OBSTACLE:
            with suppress(Conflict):
                alone = merged(before[path], head[path], after[path])
        if after[path] != head[path]:
            files[path] = File(head[path], staged[path], before[path], after[path], alone)
    return files if any(file.alone != file.head for file in files.values()) else {}


def preview(plan: Publication) -> Json:
    state, repo = plan.run.state, plan.repo
    lines = [f"Run {state.id}: {headline.headline(state)}"]
    if plan.files:
        where = plan.branch if plan.branch == repo.branch else f"the new branch {plan.branch}"
        signed = "signed commit" if commit.will_sign(repo) else "commit"
        lines.append(f'Publish will make the {signed} "{result.title(state)}" on {where}:')
        lines += finished_run.listed([_row(path, file) for path, file in plan.files.items()])
        lines += [
            f"Your {hook} hook will not run." for hook in repo.hooks("pre-commit", "commit-msg")
        ]
    else:
        lines.append("Its changes are committed already.")
    if plan.shared:
        lines += [
            "These held changes of your own before the run:",
            *finished_run.listed(plan.shared),
        ]
        lines.append(
            f"{LEAVE} commits only the run's lines, which were audited beside yours; {INCLUDE} commits yours too."
            if LEAVE in plan.choices
            else f"Yours cannot be told from the run's. {INCLUDE} commits both."
        )
    fields = {
        "files": list(plan.files),
        "earlier": plan.shared,
        "message": commit_message.commit_message(state),
    }
    return {
        "run": state.id,
        "say": "\n".join(lines),
        "branch": plan.branch,
        **fields,
        "commit": None,
    }


def _row(path: str, file: File) -> str:
    action = "delete" if not file.after else "change" if file.head else "add"
    return f"{action} {path}" + (
        " (it may hold secrets)" if file.after and is_secret_file(path) else ""
    )


def perform(shown: Publication, earlier: str) -> Json:
    run, told = shown.run, preview(shown)
    if shown.choices and earlier not in shown.choices:
        options = " or ".join(f"--earlier {choice}" for choice in shown.choices)
        raise EnsembraError(
            f"{one_line(', '.join(shown.shared), 200)} held changes of your own. Give {options}."
        )
    description = run.journal.file(DESCRIPTION_FILE)
    with Lock(run.project.private("aftermath.lock")):
        plan = prepare(run.project, run.state.id, shown.branch)
        if (plan.repo.head, plan.repo.branch, plan.files) != (
            shown.repo.head,
            shown.repo.branch,
            shown.files,
        ):
            raise EnsembraError(
                "The repository has changed since the preview, so nothing was done. Publish again."
            )
        if plan.files:
            wanted = {
                path: file.alone if earlier == LEAVE else file.after
                for path, file in plan.files.items()
            }
            files = {
                path: entry for path, entry in wanted.items() if entry != plan.files[path].head
            }
            staged = {path: _staged(path, plan.files[path], entry) for path, entry in files.items()}
            made = commit.create(plan.repo, files, staged, told["message"], plan.branch)
            line = f"Committed {counted(len(files), 'file')} as {made[:10]} on {plan.branch}."
            run.note("publish", line)
            told.update(say=line, commit=made, files=list(files))
        if plan.files or not os.path.exists(description):
            write_atomic(description, commit_message.pull_request(run.state))
    path = run.project.relative(description)
    return {**told, "say": f"{told['say']}\nPull request description: {path}", "description": path}


def _staged(path: str, file: File, committed: Entry) -> Entry:
    """The index's version after the commit: what the user had staged stays staged, and nothing else is."""
    only_announced = not file.head and file.staged and not file.staged[1]  # git add --intent-to-add
    if file.staged == file.head or only_announced:
        return committed
    if file.staged in (file.before, file.after):
        return file.after
    try:
        return merged(file.head, file.staged, committed)
    except Conflict:
        raise EnsembraError(
            f"The staged version of {path} would be lost. Run `git add` or `git restore --staged` on it first."
        ) from None


def push_question(project: Project) -> tuple[push.Push, str]:
    """Raises, with the reason, if Ensembra will not push."""
    due = push.pending(Repository(project.root))
    sent = (
        f"{counted(due.ahead, 'commit')} that it lacks" if due.ahead else "no commit that it lacks"
    )
    question = f"Push {due.branch} to {due.remote} ({', '.join(due.addresses)}), with {sent}?"
    return due, one_line(" ".join([question, *due.warnings]))


def send(run: Run, shown: push.Push, cancel: Cancel) -> str:
    repo = Repository(run.project.root)
    if push.pending(repo) != shown:
        raise EnsembraError(
            "The branch or its remote has changed since you were asked, so nothing was pushed."
        )
    push.send(repo, shown, cancel)
    line = f"Pushed {shown.branch} ({shown.commit[:10]}) to {shown.remote}."
    run.note("publish", line)
    return line
