"""Follows a command through the scripts and tasks that it calls, to the programs that run."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from ensembra.ecosystems import NODE
from ensembra.evidence.finding.layout import Layout, is_within, resolve
from ensembra.evidence.finding.programs import (
    kind_of_step,
    name_of,
    option,
    unwrapped,
    whole_steps,
    without_options,
)
from ensembra.evidence.finding.shell.failures import with_forgiveness
from ensembra.evidence.finding.task_files import TASK_FILES, declared, shell_setup

_MANAGERS = (*(manager.name for manager in NODE.managers), "nr")
_WORKSPACE_RUNNERS = ("turbo", "lerna", "nx")
_SCRIPT_LISTS = ("run-s", "run-p", "npm-run-all", "npm-run-all2")
_EVERY_MEMBER = {"-r", "--recursive", "--workspaces", "-ws", "--ws", "workspaces"}
_BEFORE_A_SCRIPT = (
    "run",
    "run-script",
    "run-many",
    "workspaces",
    "foreach",
    "recursive",
    "affected",
)
_WITHOUT_A_VERB = ("make", "just", "task")  # for these, `run` is a task like any other
_SHELLS = ("sh", "bash", "zsh")
# Other short options are more often the caller's own, as in `pnpm -w`.
_HANDED_ON = r"(?<![\w-])(?:--\w\S*|-u\b)"
# With one of these, a program picks its work by what has changed, and may pick none.
_PICKS_BY_CHANGE = (
    r" --(?:only-?[cC]hanged|changed\w*|lastCommit|affected|testmon|picked)\b"
    r"|^jest (?:.* )?-o\b|^vitest related\b|\bnx affected\b(?!.* --all\b)"
    r"|^(?:lerna|yarn|turbo) .*--since\b|^(?:pnpm|turbo) .*(?:--filter|-F)[= ]\S*\[\S+\]"
)
_IGNORES_FAULTS = r" --exit-zero\b|^make (?:.* )?(?:-i|--ignore-errors)(?: |$)"
_MOST_TASKS = 2000  # that are followed for one command
_DEEPEST = 30
_OWN_VERBS = (
    r"install|i|add|ci|publish|pack|link|up|update|upgrade|version|test|build|deploy|dedupe"
)


class Step(NamedTuple):
    """One program that a command starts."""

    folder: str
    words: list[str]  # from the program's name on
    through: tuple[str, ...] = ()  # the scripts and tasks that lead to it, outermost first
    starters: tuple[str, ...] = ()  # the words that start it, there and here, such as `uv run`
    handed: tuple[str, ...] = ()  # the options given to those scripts, which may reach it
    is_forgiven: bool = False  # whether the command may pass although this fails, or skip it

    @property
    def program(self) -> str:
        return name_of(self.words[0])


class _Task(NamedTuple):
    folder: str
    name: str
    text: str
    starters: tuple[str, ...] = ()
    handed: tuple[str, ...] = ()
    is_forgiven: bool = False
    setup: str = ""  # the text that gives its shell its options
    is_script: bool = False  # whether one shell runs all of its lines


def unfold(layout: Layout, folder: str, command: str) -> list[Step]:
    """Returns the steps of a command. A call that cannot be followed is itself a step."""
    return list(_unfold(layout, _Task(folder, "", command), (), set()))


def _unfold(
    layout: Layout, task: _Task, through: tuple[str, ...], seen: set[_Task]
) -> Iterator[Step]:
    folder = task.folder
    for inner_command in re.findall(r"\$\((?:shell )?([^()]*)\)", task.text):
        for words in whole_steps(inner_command):
            if kind_of_step(words):  # as in `test -z "$(gofmt -l .)"`; others only supply words
                yield Step(folder, words, through, task.starters)
    for whole, is_lost in with_forgiveness(task.text, task.setup, is_script=task.is_script):
        words = unwrapped(whole)
        if not words:
            continue
        if words[0] in ("cd", "pushd") and words[1:]:
            folder = resolve(folder, words[1])
            continue
        starter = whole[: len(whole) - len(words)]
        place = _folder_named(folder, starter, "--directory", "--dir", "-C")
        if starter[:1] == ["pdm"] and words[0] in declared(layout, place, "pdm").tasks:
            words = ["pdm", *words]
        starters = (*task.starters, *starter)
        said = " ".join([name_of(words[0]), *words[1:]])
        is_lenient = re.search(_PICKS_BY_CHANGE, said) or re.search(_IGNORES_FAULTS, said)
        is_forgiven = task.is_forgiven or is_lost or bool(is_lenient)
        called = _called(layout, place, words)
        if not called:
            yield Step(place, words, through, starters, task.handed, is_forgiven)
        handed = (*task.handed, *re.findall(_HANDED_ON, " ".join(words)))
        for inner in called:
            visit = inner._replace(handed=tuple(sorted(set(handed))))
            if visit not in seen and len(seen) < _MOST_TASKS and len(through) < _DEEPEST:
                seen.add(visit)
                started = inner._replace(
                    starters=(*starters, name_of(words[0])), handed=handed, is_forgiven=is_forgiven
                )
                yield from _unfold(layout, started, (*through, inner.name), seen)


def _folder_named(folder: str, words: list[str], *options: str) -> str:
    return resolve(folder, "/".join(option(words, *options)))


def _called(layout: Layout, folder: str, words: list[str]) -> list[_Task]:
    program = name_of(words[0])
    names = without_options(words)[1:]
    if program in _MANAGERS or program in _WORKSPACE_RUNNERS or words[:2] == ["node", "--run"]:
        return _package_scripts(layout, folder, words)
    if program in _SCRIPT_LISTS:
        return [task for name in names for task in _scripts(layout, folder, name, [])]
    if program == "concurrently":
        return [_Task(folder, "", re.sub(r"^(\w+):", r"\1 run ", name)) for name in names]
    if program in TASK_FILES:
        return _tasks(layout, folder, words)
    if program in _SHELLS and (given := option(words, "-c", "-ec", "-lc")):
        return [_Task(folder, "", given[0], setup=" ".join(words), is_script=True)]
    if program in _SHELLS and names:
        scripts = _shell_script(layout, folder, names[0])
        return [one._replace(setup=f"{' '.join(words)}\n{one.setup}") for one in scripts]
    return _shell_script(layout, folder, words[0]) if "/" in words[0] else []


def _tasks(layout: Layout, folder: str, words: list[str]) -> list[_Task]:
    program = name_of(words[0])
    named = option(words, "-f", "--file", "--justfile", "--taskfile")
    if named and program not in _WITHOUT_A_VERB:
        return []
    folder = _folder_named(folder, words, "-C", "--directory", "--working-dir")
    path, tasks = declared(layout, folder, program)
    if named:
        path = resolve(folder, named[0])
        tasks = TASK_FILES[program].read(layout, path)
    others = named if program in _WITHOUT_A_VERB else ["run", "run-script"]
    names = [name for name in without_options(words)[1:] if name not in others]
    if program == "hatch":
        names = [name.removeprefix("default:") for name in names]
    if program == "deno":
        names = names[1:2] if names[:1] == ["task"] else [""]
    elif program == "tox":
        asked = ",".join(names or ["py"]).split(",")
        names = [name if name in tasks else "py" for name in asked]
    elif not names and program != "composer":
        names = list(tasks) if program == "nox" else list(tasks)[:1]
    setup = shell_setup(layout, program, path)
    found = [_Task(folder, name, tasks[name], setup=setup) for name in names if name in tasks]
    if program == "make" and tasks and not found:  # it is a file, or a pattern rule makes it
        return [_Task(folder, "", "")] if all("." in name or "/" in name for name in names) else []
    if program == "make" and ".ONESHELL" not in layout.text(path):  # a `cd` lasts for one line
        return [task._replace(text=line) for task in found for line in task.text.split("\n")]
    return found


def _package_scripts(layout: Layout, folder: str, words: list[str]) -> list[_Task]:
    program = name_of(words[0])
    folder = _folder_named(folder, words, "--prefix", "--cwd", "--dir", "-C")
    filters = option(words, "--filter", "-F", "--workspace", "workspace", "--scope")
    if program == "npm":
        filters += option(words, "-w")
    names = [name for name in without_options(words)[1:] if name not in (*filters, "workspace")]
    if program == "bun" and names[:1] == ["test"]:  # Bun's own test runner
        return []
    names = [name for name in names if name not in _BEFORE_A_SCRIPT]
    names = re.findall(r"[^,]+", ",".join(option(words, "--target", "--targets"))) or names
    if not names:
        return []
    if program in _WORKSPACE_RUNNERS:
        members = _members(layout, folder, filters)
        return [task for name in names for at in members for task in _scripts(layout, at, name, [])]
    after = words[words.index(names[0]) + 1 :] if names[0] in words else []
    arguments = [word for word in after if word not in ("--", *_EVERY_MEMBER)]
    if filters or not _EVERY_MEMBER.isdisjoint(words):
        members = _members(layout, folder, filters)
        return [task for at in members for task in _scripts(layout, at, names[0], [])]
    scripts = _scripts(layout, folder, "test" if names[0] == "t" else names[0], arguments)
    if scripts or program == "npm":
        return scripts
    # The other managers run an installed program of that name.
    is_own_verb = re.fullmatch(_OWN_VERBS, names[0]) or "run" in words[:2]
    return [] if is_own_verb else [_Task(folder, "", shlex.join([names[0], *arguments]))]


def _scripts(layout: Layout, folder: str, pattern: str, arguments: list[str]) -> list[_Task]:
    """Returns the package scripts that match, each between the two that run around it."""
    scripts = declared(layout, folder, "npm").tasks
    found = []
    for name in scripts:
        if not _matches(name, pattern):
            continue
        for each in (f"pre{name}", name, f"post{name}"):
            if each in scripts:
                added = shlex.join(arguments) if each == name else ""
                found.append(_Task(folder, each, f"{scripts[each]} {added}"))
    return found


def _matches(name: str, pattern: str) -> bool:
    """Returns whether a script is meant by a name, by a glob, or by pnpm's `/^test:.*/`."""
    if re.fullmatch(r"/.+/", pattern):
        return pattern.strip("/^$").removesuffix(".*") in name
    return fnmatchcase(name, pattern.partition(" ")[0])


def _members(layout: Layout, folder: str, filters: list[str]) -> list[str]:
    """Returns the packages below a folder that a workspace's filters choose."""
    wanted = [re.sub(r"^\./|\.\.\.|[{}^]|/$", "", one) for one in filters if one[:1] != "!"]
    members = []
    for member, markers in layout.markers.items():
        if member == folder or "package.json" not in markers or not is_within(member, folder):
            continue
        name = str(layout.json(member, "package.json").get("name"))
        known_as = (name, name.rpartition("/")[2], member.removeprefix(folder + "/"))
        if not wanted or any(fnmatchcase(each, one) for each in known_as for one in wanted):
            members.append(member)
    return members


def _shell_script(layout: Layout, folder: str, word: str) -> list[_Task]:
    path = resolve(folder, word)
    if re.search(r"(?:gradlew|mvnw)$|(?:venv|vendor|node_modules)/", path):  # these are programs
        return []
    text = layout.text(path)
    if not (path.endswith(".sh") or re.match(r"#!.*\b(?:ba|z)?sh\b", text)):
        return []
    first_line = text.partition("\n")[0]
    # A variable before a program's name, as in `${PREFIX}pytest`, says where it is installed.
    text = re.sub(r"(?m)^\s*#.*|^\s*\$\{\w+\}(?=\w)|^\s*(?:cd|pushd) .*\$.*", "", text)
    script = _Task(folder, name_of(path), text, setup=first_line, is_script=True)
    return [script] if text.strip() else []
