"""Reads the tasks that a folder declares, for each task runner. A task is given as shell text."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from ensembra.evidence.finding.layout import Layout, resolve

_QUOTED = r"(?s)\"\"\"(.*?)\"\"\"|'''(.*?)'''|\"((?:[^\"\\\n]|\\.)*)\"|'([^'\n]*)'"
# A rule's targets, its prerequisites and its recipe. A recipe of `just` may have parameters.
_RULE = (
    r"(?m)^@?((?!\.[A-Z])[\w./][^:=#\n]*(?:=[^\s:][^:#\n]*)?)::?(?!=)([^\n]*)"
    r"((?:\n(?:[ \t#][^\n]*|if[nde][^\n]*|else|endif)?)*)"
)
_TASKFILE_DETAIL = r"desc|summary|sources|generates|vars|env|aliases|status"
_VARIABLE = r"(?m)^(?:export )?([\w-]+) *(?::{0,2}|\?)= *([^\n#]*)"
_REFERENCE = r"\$[({]([\w-]+)[)}]|\{\{ *\.?([\w-]+) *\}\}"
_SHELL_SETTING = r"(?m)^(?:.*\bSHELL(?:FLAGS)? *[:?+]*=|set shell\b| *set:| *- pipefail).*"
_DEEPEST_VARIABLE = 4
_LONGEST_RECIPE = 20_000

Tasks = dict[str, str]


class TaskFile(NamedTuple):
    runner: str  # what stands before a task's name
    names: tuple[str, ...]  # the first that is there is read
    read: Callable[[Layout, str], Tasks]


def section(text: str, name: str) -> str:
    """Returns the body of a TOML table or an INI section."""
    found = re.search(rf"(?ms)^\[{re.escape(name)}\][^\n]*(.*?)(?=^\[|\Z)", text)
    return found[1] if found else ""


def entries(body: str) -> dict[str, str]:
    """Returns the text of each value in a TOML table or an INI section."""
    pieces = re.split(r"(?m)^\"?([\w:.-]+)\"? *=", re.sub(r"(?m)^\s*#.*", "", body))
    return dict(zip(pieces[1::2], pieces[2::2]))


def strings(value: str) -> list[str]:
    """Returns the quoted strings in a piece of TOML or Python."""
    return ["".join(groups).replace('\\"', '"') for groups in re.findall(_QUOTED, value)]


def _json_scripts(key: str, runner: str) -> Callable[[Layout, str], Tasks]:
    def read(layout: Layout, path: str) -> Tasks:
        scripts = layout.json(path).get(key)
        if not isinstance(scripts, dict):
            return {}
        return {name: _script_text(body, runner) for name, body in scripts.items()}

    return read


def _script_text(body: object, runner: str) -> str:
    if isinstance(body, dict):
        body = body.get("command", "")
    lines = body if isinstance(body, list) else [body]
    # Composer writes a call of another script as `@name`.
    text = re.sub(r"(?m)^@(?=php |composer )|^@putenv .*", "", "\n".join(map(str, lines)))
    return re.sub(r"(?m)^@(?=[\w:-]+(?: |$))", f"{runner} ", text)


def _with_includes(layout: Layout, path: str) -> str:
    text = layout.text(path)
    for included in re.findall(r"(?m)^-?(?:include|import\??) +['\"]?([\w./-]+)", text):
        text += "\n" + layout.text(resolve(path.rpartition("/")[0], included))
    return text.replace("\\\n", " ")


@lru_cache(maxsize=256)
def shell_setup(layout: Layout, program: str, path: str) -> str:
    """Returns the text that gives its options to the shell in which a file's tasks run."""
    lines = re.findall(_SHELL_SETTING, _with_includes(layout, path))
    if program == "task":  # its own shell stops at the first failure
        lines.append("set -e")
    return "\n".join(lines)


def lacks_an_argument(layout: Layout, folder: str, words: list[str]) -> bool:
    """Returns whether a call of `just` leaves out a parameter that has no default."""
    path, recipes = declared(layout, folder, "just")
    asked = words[1:] or list(recipes)[:1]
    for position, name in enumerate(asked):
        head = rf"(?m)^@?{re.escape(name)}((?: +\+?\$?[\w-]+(?![\w-]| *=))+)"
        needed = re.search(head, _with_includes(layout, path)) if name in recipes else None
        if needed:
            return len(needed[1].split()) > len(asked[position + 1 :])
    return False


def _rules(runner: str) -> Callable[[Layout, str], Tasks]:
    def read(layout: Layout, path: str) -> Tasks:
        text = _with_includes(layout, path)
        values = {name: value.strip().strip("\"'") for name, value in re.findall(_VARIABLE, text)}
        for name, added in re.findall(r"(?m)^([\w-]+) *\+= *([^\n#]*)", text):
            values[name] = f"{values.get(name, '')} {added}".strip()
        values["MAKE"] = "make"
        ignores_all = re.search(r"(?m)^\.IGNORE *: *$", text)
        tasks: Tasks = {}
        for head, needs, recipe in re.findall(_RULE, _with_plain_heads(text, values)):
            needs, _, inline = needs.partition("#")[0].partition(";")
            if "=" in needs:  # it sets a variable for the target
                continue
            lines = [
                f"{runner} {need}" for need in re.findall(r"(?<![^\s(])[\w./][\w:./-]*", needs)
            ]
            is_up_to_date = (
                runner == "make" and not lines and _is_a_folder(layout, path, head, text)
            )
            lines.append(inline)
            for marks, line in re.findall(r"(?m)^[ \t]+([@+-]*)(.*)", recipe):
                lines.append(f"- {line}" if "-" in marks or ignores_all else line)
            body = "" if is_up_to_date else _filled("\n".join(lines), values)
            for name in head.split() if runner == "make" else head.split()[:1]:
                tasks[name] = f"{tasks.get(name, '')}\n{body}".strip()
        return tasks

    return read


def _is_a_folder(layout: Layout, path: str, target: str, makefile: str) -> bool:
    """Returns whether Make takes a target for the folder of that name, and so does nothing."""
    target = target.strip()
    named = rf"\.PHONY\s*:.*(?:[$*]|(?<![\w./-]){re.escape(target)}(?![\w./-]))"
    is_phony = re.search(rf"{named}|always-make", makefile)
    return not is_phony and layout.has_folder(path.rpartition("/")[0], target)


def _with_plain_heads(text: str, values: dict[str, str]) -> str:
    """Returns a Makefile with the variables filled in where it names targets and prerequisites."""

    def plain(line: re.Match[str]) -> str:
        return re.sub(r"\$\([^()]*\)", "_", _filled(line[0], values))  # what a function gives

    return re.sub(r"(?m)^(?=[^\n]*\$)[^\s#=][^\n=]*$", plain, text)


def _filled(text: str, values: dict[str, str]) -> str:
    for _ in range(_DEEPEST_VARIABLE):
        text = re.sub(_REFERENCE, lambda use: values.get(use[1] or use[2], ""), text)
        text = text[:_LONGEST_RECIPE]
    return text


def _taskfile(layout: Layout, path: str) -> Tasks:
    block = re.search(
        r"(?ms)^tasks:[^\n]*\n(?:\s*\n|\s*#[^\n]*\n)*(( +).*?)(?=^\w|\Z)", layout.text(path)
    )
    if not block:
        return {}
    pieces = re.split(rf"(?m)^{block[2]}['\"]?([\w:-]+)['\"]?:(?= |$)", block[1])
    tasks = {}
    for name, body in zip(pieces[1::2], pieces[2::2]):
        body = re.sub(
            rf"(?m)^( +)(?:{_TASKFILE_DETAIL}):.*(?:\n\1(?: +|- ).*)*",
            "",
            body,
        )
        ignores_all = re.search(rf"(?m)^(?:{block[2]}){{2}}ignore_error: *true", body)
        body = re.sub(r"(?m)^( *- cmd: *)(.*)(?=\n +ignore_error: *true)", r"\1- \2", body)
        body = re.sub(r"(?m)^( +)deps:(.*(?:\n\1(?: +|- ).*)*)", _dependencies_as_calls, body)
        body = re.sub(r"(?m)^ *(?:- )?task: *", "task ", body)
        body = re.sub(r"(?m)^ *(?:- )?(?:cmds?:|\w+:.*)? *[|>]?", "", body)
        body = _filled(re.sub(r"(?m)^(['\"])(.*)\1$", r"\2", body), {}).strip()
        tasks[name] = re.sub(r"(?m)^(?=.)", "- ", body) if ignores_all else body
    return tasks


def _dependencies_as_calls(found: re.Match[str]) -> str:
    names = re.findall(r"\w[\w:-]*", found[2].replace("task:", ""))
    return "\n".join(f"task {name}" for name in names)


def _toml_tasks(table: str, runner: str) -> Callable[[Layout, str], Tasks]:
    def read(layout: Layout, path: str) -> Tasks:
        text = layout.text(path)
        values = entries(section(text, table))
        for name in re.findall(rf"(?m)^\[{re.escape(table)}\.([\w-]+)\]", text):
            values[name] = section(text, f"{table}.{name}")
        tasks = {}
        for key, value in values.items():
            if key.endswith(".help"):
                continue
            name = key.partition(".")[0]
            lines = strings(re.sub(r"\b(?:help|description) *= *\"[^\"]*\"", "", value))
            calls = [
                f"{runner} {line}" if line in values and line != name else line for line in lines
            ]
            tasks[name] = re.sub(r"\{args:?([^}]*)\}", r"\1", "\n".join(calls))
        return tasks

    return read


def _hatch(layout: Layout, path: str) -> Tasks:
    """Returns Hatch's scripts. One outside the default environment is named `ENV:SCRIPT`."""
    tasks = {}
    tables = re.findall(r"(?m)^\[((?:tool\.hatch\.)?envs\.([\w-]+)\.scripts)\]", layout.text(path))
    for table, environment in tables:
        prefix = "" if environment == "default" else f"{environment}:"
        for name, body in _toml_tasks(table, "hatch run")(layout, path).items():
            tasks[prefix + name] = re.sub(r"(?m)^hatch run (?=[\w-]+$)", rf"\g<0>{prefix}", body)
    return tasks


def _tox(layout: Layout, path: str) -> Tasks:
    text = layout.text(path)
    tasks = {}
    for table in re.findall(r"(?m)^\[(testenv(?::[\w-]+)?)\]", text):
        tasks[table.partition(":")[2] or "py"] = entries(section(text, table)).get("commands", "")
    for table in re.findall(r"(?m)^\[((?:tool\.tox\.)?(?:env_run_base|env\.[\w-]+))\]", text):
        lists = entries(section(text, table)).get("commands", "")
        lists = re.sub(r"\{ *replace[^{}]*\}", "", lists)
        name = table.rpartition(".")[2].replace("env_run_base", "py")
        tasks[name] = "\n".join(" ".join(strings(words)) for words in lists.split("]"))
    for name, body in tasks.items():
        body = re.sub(r"\{envpython\}", "python", body)
        body = re.sub(r"\{posargs:?([^{}]*)\}", r"\1", body)
        tasks[name] = re.sub(r"(?m)^\s*(?:[\w!,{}-]+: )?", "", body)
    return {name: body for name, body in tasks.items() if body.strip()}


def _nox(layout: Layout, path: str) -> Tasks:
    tasks = {}
    for block in re.split(r"(?m)^@(?:nox\.)?session\b", layout.text(path))[1:]:
        name = re.search(r"\bname=[\"']([\w-]+)|\ndef (\w+)", block)
        calls = re.findall(r"session\.run\(([^)]*)", block)
        if name:
            tasks[name[1] or name[2]] = "\n".join(" ".join(strings(call)) for call in calls)
    return tasks


# By the program that reads each.
TASK_FILES = {
    "npm": TaskFile("npm run", ("package.json",), _json_scripts("scripts", "npm run")),
    "composer": TaskFile("composer", ("composer.json",), _json_scripts("scripts", "composer")),
    "deno": TaskFile("deno task", ("deno.json", "deno.jsonc"), _json_scripts("tasks", "deno task")),
    "make": TaskFile("make", ("GNUmakefile", "makefile", "Makefile"), _rules("make")),
    "just": TaskFile("just", ("justfile", "Justfile", ".justfile"), _rules("just")),
    "task": TaskFile("task", ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml"), _taskfile),
    "poe": TaskFile("poe", ("pyproject.toml",), _toml_tasks("tool.poe.tasks", "poe")),
    "pdm": TaskFile("pdm run", ("pyproject.toml",), _toml_tasks("tool.pdm.scripts", "pdm run")),
    "hatch": TaskFile("hatch run", ("hatch.toml", "pyproject.toml"), _hatch),
    "tox": TaskFile("tox -e", ("tox.ini", "tox.toml", "setup.cfg", "pyproject.toml"), _tox),
    "nox": TaskFile("nox -s", ("noxfile.py",), _nox),
}


class Declared(NamedTuple):
    path: str  # of the file that declares them
    tasks: Tasks


@lru_cache(maxsize=256)  # a Makefile is asked for at each target that is followed
def declared(layout: Layout, folder: str, program: str) -> Declared:
    """Returns the tasks that a program would find in a folder."""
    task_file = TASK_FILES[program]
    for name in task_file.names:
        path = resolve(folder, name)
        if layout.has(path) and (tasks := task_file.read(layout, path)):
            return Declared(path, tasks)
    return Declared("", {})
