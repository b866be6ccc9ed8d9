"""Tells from a shell command's words whether it may run tests.

Each step of the command is read from the left, until a word says what is run. That passes over
whatever only starts another program (`python -m`, `npx`, `uv run`, `timeout 60`), and never reaches
the arguments of a known one, so `mypy shop tests` runs no tests and `pytest tests/lint` does.
"""

from __future__ import annotations

import re

from ensembra.evidence.finding.shell.chains import links
from ensembra.pipeline.model.checks import CheckKind
from ensembra.pipeline.risk.path_roles import is_test

# These three are matched against each whole word of a name, such as `lint` in `lint:tests`.
_TESTS = r"(?!latest|attest)\w*test\w*|jest|mocha|r?spec|phpunit|eunit"
_TYPES = (
    r"d?mypy|\w*pyright|pytype|pyre|pyrefly|ty|tsc|tsgo|tsd|types?|typing|typecheck\w*"
    r"|phpstan|psalm"
)
_FORMAT = (
    r"(?:go|rust|sh|ox|nix|kt|scala)?fmt"
    r"|format\w*|black|isort|prettier|dprint|spotless|gofumpt|goimports|pint|fixer"
)
_LINT = (
    r"\w*lint|lint\w*|ruff|flake8|pyflakes|pycodestyle|bandit|biome|vet|xo|standard(?:rb)?|knip"
    r"|staticcheck|shellcheck|clippy|rubocop|phpcs|checkstyle|credo|codespell"
)
_READS_CODE = f"{_TYPES}|{_FORMAT}|{_LINT}"
_PREPARES = r"build|compile|compileall|clean|install|sync|restore"
_KINDS: tuple[tuple[CheckKind, str], ...] = (
    ("types", _TYPES),
    ("format", _FORMAT),
    ("lint", _LINT),
    ("build", _PREPARES),
)
_OTHER_RUNNERS = r"ava|tape?|uvu|borp|jasmine|karma|pest|trial|nose2|ginkgo|bats|behave|busted"
_OTHER_TYPE_CHECKERS = r"(?:svelte|astro|deno)[ -]check\b|flow\b|attw\b|(?:dart|flutter) analyze"
_COMPILERS = r"(?:cc|gcc|clang|[cg]\+\+|clang\+\+|javac|rustc)(?:-\d+)?"
# With one of these, a test runner only builds or lists its tests.
_RUNS_NONE = (
    r" (?:--(?:listTests|list-tests|collect-only|co|no-run)|-x test"
    r"|-D(?:skipTests|maven\.test\.skip)(?:=true)?)(?: |$)"
    r"|^go test (?:.* )?(?:-c|-run[= ]\^\$+)(?: |$)|^vitest (?:bench|list)\b"
)
# These only start the program that follows them.
_STARTERS = r"npx|pnpx|bunx|uvx|env|cross-env|dotenv|exec|time|timeout|nice|xvfb-run|c8|nyc|xargs"
_STARTERS_WITH_A_VERB = (
    r"(?:uv|poetry|pipenv|pdm|rye|pipx) run|(?:bundle|npm|pnpm|yarn|composer) exec"
    r"|(?:pnpm|yarn) dlx|bun x"
)
_PYTHON = r"py|python[\d.]*|coverage"
_MOST_PYTHON_OPTIONS = 6  # a later `-m` is the script's own

# A step that begins with one of these runs none of the project's code.
_SHELL_TOOLS = (
    r"cd|pushd|popd|export|set|unset|source|\.|:|true|false|exit|test|\[\[?|for|done|fi|\}|echo"
    r"|printf|cat|tee|head|tail|sort|wc|grep|sed|awk|diff|ls|find|mkdir|rm|cp|mv|touch|sleep|git"
    r"|case|esac|local|read|return|shift|trap|command|which|type|chmod|ln|tr|cut|rimraf|shx"
)
_BEFORE_A_PROGRAM = ("if", "then", "elif", "else", "while", "do", "!", "{")
# Every word after one of these is a task, and all of them are run.
_TASK_RUNNERS = r"g?make|just|rake|tox|nox|gradlew?|mvnw?|run-[sp]|npm-run-all|sbt|zig"
# By program and task, whether tests are run, where the task's name would mislead.
_EXCEPTIONS = {
    "gradle build": True,
    "gradlew build": True,
    "mvn install": True,
    "mvnw install": True,
    "cargo check": False,
    "deno check": False,
    "npm ci": False,
    "mvn verify": True,
    "mvnw verify": True,
    "gradle check": True,
    "gradlew check": True,
}
# The word after one of these is no program, as in `uv run --with pytest mypy`.
_OPTION_WITH_VALUE = (
    r"-[Cfnp]|--(?:with|group|extra|from|package|python|project|directory|dir|cwd|prefix|filter"
    r"|workspace|name|file|build|only-group)"
)


def steps(command: str) -> list[list[str]]:
    """Returns the words of each command in a chain or a pipe, without options and assignments."""
    return [step for step in map(without_options, whole_steps(command)) if step]


def whole_steps(command: str) -> list[list[str]]:
    """Returns all the words of each command in a chain or a pipe."""
    return [link.words for link in links(command)]


def without_options(words: list[str]) -> list[str]:
    return [
        word
        for previous, word in zip(["", *words], words)
        if _may_say_what_runs(word) and not re.fullmatch(_OPTION_WITH_VALUE, previous)
    ]


def name_of(program: str) -> str:
    """Returns a program's name without its folder, its version or its Windows ending."""
    return re.sub(r"\.(?:exe|cmd|bat)$|(?<=\w)@.*", "", program.rpartition("/")[2])


def unwrapped(words: list[str]) -> list[str]:
    """Returns a step from its real program on, without what only starts it, such as `uv run`."""
    for position, word in enumerate(words):
        if position and re.fullmatch(_OPTION_WITH_VALUE, words[position - 1]):
            continue
        if not _may_say_what_runs(word):
            continue
        name = name_of(word)
        rest = words[position + 1 :]
        if re.fullmatch(_STARTERS, name) and without_options(rest):
            return unwrapped(rest)
        if re.fullmatch(_PYTHON, name) and "-m" in rest[:_MOST_PYTHON_OPTIONS]:
            return unwrapped(rest[rest.index("-m") + 1 :])
        verb = next(iter(without_options(rest)), "")
        if re.fullmatch(_STARTERS_WITH_A_VERB, f"{name} {verb}"):
            return unwrapped(rest[rest.index(verb) + 1 :]) or words[position:]
        return words[position:]
    return []


def option(words: list[str], *names: str) -> list[str]:
    """Returns each value that a step gives to an option with one of these names."""
    values = []
    for word, following in zip(words, [*words[1:], ""]):
        name, has_value, value = word.partition("=")
        if name in names:
            values.append(value if has_value else following)
    return values


def is_shell_tool(words: list[str]) -> bool:
    """Returns whether a step runs none of the project's code, as `echo` and `mkdir` do."""
    return re.fullmatch(_SHELL_TOOLS, words[0]) is not None


def kind_of_step(words: list[str]) -> CheckKind | None:
    """Returns what a step's words say that it does, or None if they do not say."""
    step = without_options(words)
    if not step or is_shell_tool(step):
        return None
    if step[0] == "node" and "--test" in words:
        return "test"
    step = [_telling_name(word) for word in step]
    runs_none = re.search(_RUNS_NONE, " ".join(words)) and may_run_tests(step)
    if runs_none or re.fullmatch(_COMPILERS, step[0]):
        return "build"
    if _says_tests(step):
        return "test"
    if re.match(_OTHER_TYPE_CHECKERS, " ".join(step)):
        return "types"
    if may_run_tests(step):
        return None
    if step[:2] == ["cargo", "check"]:
        return "build"
    if step[:2] == ["ruff", "format"] or step[:2] == ["biome", "format"]:
        return "format"
    for word in step:
        for kind, pattern in _KINDS:
            if _has_word(pattern, _parts(word)):
                return kind
    return "lint"


def _telling_name(word: str) -> str:
    """Returns a program's name, in which a project's `bin/test` is not the shell's `test`."""
    return "tests" if word.endswith("/test") else name_of(word)


def _says_tests(step: list[str]) -> bool:
    named = any(_name_says_tests(*pair) for pair in zip(["", *step], step))
    if re.fullmatch(_OTHER_RUNNERS, step[0]):
        return True
    return named and may_run_tests(step)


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
        name = name_of(word)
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
    words = _parts(name)
    has_tests = _has_word(_TESTS, words)
    if has_tests and "and" in words:  # as in `lint-and-test`
        return True
    if _has_word(_READS_CODE, words):
        return False
    if _has_word(_PREPARES, words) and not is_file:  # a `build.sh` may have a task for tests
        return False
    return True if has_tests else None


def _parts(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z\d]+", name)]


def _has_word(pattern: str, words: list[str]) -> bool:
    return any(re.fullmatch(pattern, word) for word in words)
