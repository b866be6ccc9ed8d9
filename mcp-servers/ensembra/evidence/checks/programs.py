"""Tells from a shell command's words whether it may run tests.

Each step of the command is read from the left, until a word says what is run. That passes over
whatever only starts another program (`python -m`, `npx`, `uv run`, `timeout 60`), and never reaches
the arguments of a known one, so `mypy shop tests` runs no tests and `pytest tests/lint` does.
"""

from __future__ import annotations

import re
import shlex

from ensembra.pipeline.risk.path_roles import is_test

# These three are matched against each whole word of a name, such as `lint` in `lint:tests`.
_TESTS = r"(?!latest)\w*test\w*|jest|mocha|r?spec|phpunit"
_READS_CODE = (
    r"\w*lint|lint\w*|\w*fmt|format|ruff|flake8|pyflakes|pycodestyle|black|isort|bandit|d?mypy"
    r"|\w*pyright|pytype|pyre|pyrefly|ty|tsc|types?|typing|typecheck\w*|prettier|biome|vet"
    r"|staticcheck|shellcheck|clippy|rubocop|phpstan|phpcs|psalm|checkstyle|spotless|credo"
)
_PREPARES = r"build|compile|compileall|clean|install|sync|restore"

# A step that begins with one of these runs none of the project's code.
_SHELL_TOOLS = (
    r"cd|pushd|popd|export|set|unset|source|\.|:|true|false|exit|test|\[\[?|for|done|fi|\}|echo"
    r"|printf|cat|tee|head|tail|sort|wc|grep|sed|awk|diff|ls|find|mkdir|rm|cp|mv|touch|sleep|git"
)
_BEFORE_A_PROGRAM = ("if", "then", "elif", "else", "while", "do", "!", "{")
# Every word after one of these is a task, and all of them are run.
_TASK_RUNNERS = r"g?make|just|rake|tox|nox|gradlew?|mvnw?|run-[sp]|npm-run-all"
# By program and task, whether tests are run, where the task's name would mislead.
_EXCEPTIONS = {
    "gradle build": True,
    "gradlew build": True,
    "mvn install": True,
    "mvnw install": True,
    "cargo check": False,
    "deno check": False,
    "npm ci": False,
}
# The word after one of these is no program, as in `uv run --with pytest mypy`.
_OPTION_WITH_VALUE = (
    r"-[Cfnp]|--(?:with|group|extra|from|package|python|project|directory|dir|cwd|prefix|filter"
    r"|workspace|name|file|build)"
)
_SEPARATORS = "();|&\n"


def steps(command: str) -> list[list[str]]:
    """Returns the words of each command in a chain or a pipe, without options and assignments."""
    found: list[list[str]] = [[]]
    previous = ""
    for word in _words(command):
        if not word.strip(_SEPARATORS):
            found.append([])
        elif _may_say_what_runs(word) and not re.fullmatch(_OPTION_WITH_VALUE, previous):
            found[-1].append(word)
        previous = word
    return [step for step in found if step]


def _words(command: str) -> list[str]:
    command = re.sub(r"\\(?=\w)", "/", command)  # a Windows path, which the lexer would unescape
    command = re.sub(r"\$\([^()]*\)|`[^`]*`", "$_", command)  # it only supplies arguments
    command = re.sub(r"&?[<>]+&? ?[\w./-]+|\\\n", " ", command)  # redirections, continued lines
    lexer = shlex.shlex(command, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    try:
        return [word for word in lexer if word]
    except ValueError:  # a quote is left open
        return command.split()


def _may_say_what_runs(word: str) -> bool:
    is_option_or_assignment = re.match(r"-|\w+=", word)
    return not (is_option_or_assignment or word.isdigit() or word in _BEFORE_A_PROGRAM)


def may_run_tests(step: list[str]) -> bool:
    """Returns False if a step is known to run no tests. A project's own script may run some."""
    if re.fullmatch(_SHELL_TOOLS, step[0]):
        return False
    previous = ""
    for position, word in enumerate(step):
        if " " in word:  # a command of its own, as after `sh -c`
            return any(map(may_run_tests, steps(word)))
        name = re.sub(r"\.(?:exe|cmd|bat)$", "", word.rpartition("/")[2])
        if re.fullmatch(_TASK_RUNNERS, name):
            return _any_task_may_test(name, step[position + 1 :])
        answer = _name_says_tests(previous, name)
        if answer is not None:
            return answer
        previous = name
    return True


def _any_task_may_test(runner: str, words: list[str]) -> bool:
    tasks = [task for task in ",".join(words).split(",") if task not in ("", "run")]
    if not tasks:  # the default task could be anything
        return True
    return any(_name_says_tests(runner, task) is not False for task in tasks)


def _name_says_tests(caller: str, name: str) -> bool | None:
    """Returns whether a program, script or task runs tests, or None if its name does not say."""
    if f"{caller} {name}" in _EXCEPTIONS:
        return _EXCEPTIONS[f"{caller} {name}"]
    is_file = "." in name
    if is_file and is_test(name):  # `test_lint.py` tests a linter
        return True
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z\d]+", name)]
    has_tests = _has_word(_TESTS, words)
    if has_tests and "and" in words:  # as in `lint-and-test`
        return True
    if _has_word(_READS_CODE, words):
        return False
    if _has_word(_PREPARES, words) and not is_file:  # a `build.sh` may have a task for tests
        return False
    return True if has_tests else None


def _has_word(pattern: str, words: list[str]) -> bool:
    return any(re.fullmatch(pattern, word) for word in words)
