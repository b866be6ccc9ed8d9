"""What code itself says about secrets that a change adds: findings if sure, and else questions."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ensembra.conductor.core.run import Run
from ensembra.conductor.measure.subject import Subject
from ensembra.evidence.diffs import diff, readable
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.fences import Fences
from ensembra.git import read_configuration
from ensembra.pipeline.model.records import Finding
from ensembra.pipeline.risk.file_change import Change
from ensembra.pipeline.risk.path_roles import is_test
from ensembra.redact import is_secret_file, redact, secrets_in
from ensembra.redact.secret_files import credentials, secret_values, without_open_lines
from ensembra.sections import Section
from ensembra.text import and_more

ALLOW_SETTING = "ensembra.allowSecret"  # in git's configuration, which no change and no clone holds
_MOST_FINDINGS = 40  # of one file
_MOST_QUESTIONS = 30
_LONGEST_QUOTE = 200
_ALLOW_COMMENT = (
    r"(?i)gitleaks:allow|pragma: ?(?:allow|white)list[ -]secret|trufflehog:ignore|ggignore"
    r"|\bnosec\b|nosemgrep|noqa:.{0,40}S10[5-7]|NOSONAR|secretlint-disable-line|nolint:gosec"
)
_ALLOWS_NEXT_LINE = r"(?i)allowlist[ -]nextline[ -]secret|secretlint-disable-next-line"
_AMONG_FIXTURES = (
    r"(?i)(?:^|/)(?:(?!latest|contest)[\w-]*test(?:s|ing|data|certs?)?"
    r"|_*fixtures?_*|specs?|mocks?)/"
)
_ILLUSTRATION = r"(?i)(?:^|/)(?:examples?|samples?|demos?|docs?)/|\.(?:md|mdx|rst|adoc)$"
_TRANSLATION = r"(?i)(?:^|/)(?:locales?|i18n|l10n|lang|translations?)/|\.(?:po|xlf|arb|strings)$"
# Documents are full of these, made for the purpose.
_OFTEN_ILLUSTRATED = ("private key", "Google API key", "hard-coded", "password")
_PERSONAL_ENVIRONMENT = r"(?:^|/)\.env(?:(?:\.\w+)?\.local)?$"
_KEY_STORE = r"(?i)(?<!debug)\.(?:p8|p12|pfx|ppk|jks|keystore|kdbx|key)$"
_PUBLIC_FILE = r"(?i)trust|cacerts|pub"
_REVOKE = "and revoke it if it is real"

Weight = Literal["blocks", "noted", "asked"]  # what is noted is a finding, and a question too


class Suspect(NamedTuple):
    change: Change
    line: int  # 0 for a file whose content is not shown
    kind: str
    weight: Weight
    remark: str = ""  # why it does not block


def findings(run: Run, changes: list[Change], subject: Subject) -> list[Finding]:
    """Returns the sure things. Files that are not shown are read from the subject's snapshots."""
    found: list[Finding] = []
    for suspects in _suspects_by_file(run, changes, subject):
        sure = [each for each in suspects if each.weight != "asked"]
        sure.sort(key=lambda each: each.weight != "blocks")
        if sure:
            shown = redact("\n".join(sure[0].change.new)).split("\n")
            found += [_finding(each, shown) for each in sure[:_MOST_FINDINGS]]
    return found


def questions(run: Run, changes: list[Change]) -> list[Section]:
    """Returns what auditors are asked about added values that may or may not be secrets."""
    unsure = [each for change in changes for each in in_lines(change) if each.weight != "blocks"]
    if not unsure:
        return []
    unsure.sort(key=lambda each: (not each.remark, _is_fixture(each.change.path)))
    rows = [
        f"{each.change.path}:{each.line}: {'; '.join(filter(None, (each.kind, each.remark)))}"
        for each in unsure[:_MOST_QUESTIONS]
    ]
    if len(unsure) > _MOST_QUESTIONS:
        rows.append(and_more(len(unsure) - _MOST_QUESTIONS))
    task = (
        "Code has hidden a value on each of the added lines that follow, and cannot tell whether "
        "it is a real secret. Judge from the name, the file and the use. Raise a finding if a real "
        "credential is being committed, also if the change itself marks it as allowed. Raise none "
        "for a public key, an example or a value made for a test."
    )
    return [
        Section("Are these secrets?", task, data=False),
        Section("Values that may be secrets", "\n".join(rows)),
    ]


def _suspects_by_file(run: Run, changes: list[Change], subject: Subject) -> Iterator[list[Suspect]]:
    fences = Fences(run.project.root)
    for change in changes:
        if change.status == "deleted" or fences.encrypting_filter(change.path):
            continue
        if change.fate == "read":
            suspects = in_lines(change)
        elif change.withheld != diff.BINARY:
            suspects = in_unseen_file(change, *_both_sides(run, change, subject))
        else:
            continue
        if any(each.weight == "blocks" for each in suspects) and _is_allowed(run, change.path):
            remark = f"{ALLOW_SETTING} in git's configuration allows it"
            suspects = [
                each._replace(weight="noted", remark=remark) if each.weight == "blocks" else each
                for each in suspects
            ]
        yield suspects


def _both_sides(run: Run, change: Change, subject: Subject) -> tuple[str, str]:
    """Returns the old and the new text of a file that the diff does not show."""
    trees = Snapshots(run.project)
    old = trees.entry(subject.before, change.old_path)
    new = trees.entry(subject.after, change.path)
    if new and new[0] == working_files.SYMLINK:
        return "", ""
    return (
        working_files.text_of(readable.as_utf8(old[1])) if old else "",
        working_files.text_of(readable.as_utf8(new[1])) if new else "",
    )


def _is_allowed(run: Run, path: str) -> bool:
    settings = read_configuration(run.project.root)
    return any(key == ALLOW_SETTING.lower() and value == path for _, key, value in settings)


def _is_fixture(path: str) -> bool:
    return is_test(path) or re.search(_AMONG_FIXTURES, path) is not None


def in_lines(change: Change) -> list[Suspect]:
    """Returns each added line that may hold a secret. A line that only moved adds none."""
    added = set(change.added)
    if not added:
        return []
    old_lines = {line.strip() for line in change.old}
    suspects = []
    for line, kind, is_sure in secrets_in("\n".join(change.new)):
        text = change.new[line - 1]
        if line not in added or text.strip() in old_lines:
            continue
        above = change.new[line - 2] if line > 1 else ""
        is_marked_above = re.search(_ALLOWS_NEXT_LINE, above)
        if is_marked_above and line - 1 not in added:
            continue
        if is_marked_above or re.search(_ALLOW_COMMENT, text):
            remark = "the change itself adds the line with a comment that allows it"
            suspects.append(Suspect(change, line, kind, "asked", remark))
        elif is_sure:
            suspects.append(Suspect(change, line, kind, _weight_of(change.path, kind, text)))
        elif not re.search(_TRANSLATION, change.path):
            suspects.append(Suspect(change, line, kind, "asked"))
    return suspects


def _weight_of(path: str, kind: str, text: str) -> Weight:
    """Returns how much a sure find weighs in its place. Tests are full of made-up keys."""
    is_in_comment = kind == "private key" and re.match(r"\s*(?:\*|//+|#) ", text)
    is_illustration = is_in_comment or re.search(_ILLUSTRATION, path)
    if _is_fixture(path) or (is_illustration and kind.startswith(_OFTEN_ILLUSTRATED)):
        return "noted"
    if kind.startswith("hard-coded") and re.search(_TRANSLATION, path):
        return "asked"
    return "blocks"


def in_unseen_file(change: Change, old: str, new: str) -> list[Suspect]:
    """Returns what is added by a file of which no line can be quoted, such as a secret one."""
    path = change.path
    old_lines = set(old.split("\n"))
    lines = new.split("\n")
    finds = [each for each in secrets_in(new) if lines[each.line - 1] not in old_lines]
    sure = [each.kind for each in finds if each.is_sure]
    is_new = change.status == "added" or not is_secret_file(change.old_path)
    is_aside = _is_fixture(path) or re.search(_ILLUSTRATION, path)
    if sure:
        weights = [_weight_of(path, kind, "") for kind in sure]
        weight: Weight = "blocks" if "blocks" in weights else "noted"
        return [Suspect(change, 0, sure[0], weight)]
    if not is_secret_file(path):
        return []
    if is_new and re.search(_PERSONAL_ENVIRONMENT, path) and re.search(r"(?m)^[^#\n=]*= *\S", new):
        return [Suspect(change, 0, "environment file", "noted" if is_aside else "blocks")]
    is_store = re.search(_KEY_STORE, path) and not re.search(_PUBLIC_FILE, path.rpartition("/")[2])
    if (
        is_new
        and is_store
        and new.strip()
        and not re.search("PUBLIC KEY|CERTIFICATE|^PK|^ssh-", new)
    ):
        return [Suspect(change, 0, "key file", "noted" if is_aside else "blocks")]
    if "-----BEGIN" in new or re.search(_TRANSLATION, path):
        return []
    private = without_open_lines(new)
    added = secret_values(private) - secret_values(old)
    if added & credentials(private):
        is_for_development = is_aside or re.search(r"\.env\.(?:test|dev|ci)", path)
        weight = "blocks" if is_new and not is_for_development else "noted"
        return [Suspect(change, 0, "password or key", weight)]
    return [Suspect(change, 0, "possibly a password or key", "noted")] if added else []


def _finding(suspect: Suspect, shown: list[str]) -> Finding:
    change = suspect.change
    allow = f"`git config --add {ALLOW_SETTING} {shlex.quote(change.path)}`"
    if suspect.line:
        quote = shown[suspect.line - 1].strip()[:_LONGEST_QUOTE]
        problem = (
            f"This line adds a secret ({suspect.kind}). Read it from the environment, {_REVOKE}."
        )
        way_past = f"put `gitleaks:allow` in a comment on the line, or the user can run {allow}"
    else:
        quote = change.heading
        problem = f"This file adds a secret ({suspect.kind}). Keep that out of git, {_REVOKE}."
        way_past = f"the user can run {allow}"
    if suspect.weight == "blocks":
        problem += f" If it is no secret, {way_past}."
    elif suspect.remark:
        problem += f" It does not block, since {suspect.remark}."
    return {
        "path": change.path,
        "line": suspect.line or 1,
        "quote": quote,
        "problem": problem,
        "severity": "high" if suspect.weight == "blocks" else "medium",
        "located": True,
        "roles": ["code"],
    }
