"""Projects whose files suggest a command that would do harm, or would test too little."""

import json

import pytest

from ensembra.evidence.finding import detect
from ensembra.evidence.finding.dependents import affected
from ensembra.evidence.finding.packages import untested

TOOLS = "python3 npm pnpm go cargo make uv ruff bundle"
GO = {"go.mod": "", "a_test.go": "", "p/b_test.go": ""}
PYTHON = {"pytest.ini": "", "tests/test_a.py": "", "tests/unit/test_b.py": ""}
PYTEST = "python3 -m pytest -q"


def manifest(name="x", **scripts):
    return json.dumps({"name": name, "scripts": scripts})


def commands_of_kind(root, kind):
    return [found.check for found in detect.Finder(root).offers if found.kind == kind]


@pytest.mark.parametrize(
    "script, harm",
    [
        ("pnpm -r inner {}", "--fix"),
        ("turbo run inner -- {}", "--fix"),
        ('run-s "inner -- {}"', "--fix"),
        ("./lint.sh {}", "--fix"),
        ("make plain OPTIONS={}", "--fix"),
        ("eslint . && make {}", "added"),
        ("eslint . && make -f other.mk {}", "push"),
        ("eslint . && make {}", "moved"),
        ("eslint . # everything\n{}", "git push"),
        ("{} eslint .", "UPDATE_SNAPSHOTS=1"),
        ("eslint . && {}", "vue-cli-service lint"),
    ],
)
def test_harm_is_seen_wherever_it_is_written(tree, install, script, harm):
    install(TOOLS)
    files = {
        "a/package.json": manifest(inner="eslint ."),
        "lint.sh": 'eslint "$@" .\n',
        "push.sh": "git push\n",
        "other.mk": "plain:\n\truff check\npush:\n\tgit push\n",
        "Makefile": "A = -q\nA += --fix\nplain:\n\truff check $(OPTIONS)\n"
        "added:\n\truff check $(A)\nmoved:\n\tcd a && ls\n\t./push.sh\n",
    }
    for word, is_offered in (("", True), (harm, False)):
        files["package.json"] = manifest(lint=script.format(word), inner="eslint .")
        assert ("npm run lint" in detect.commands(tree(files))) == is_offered


@pytest.mark.parametrize(
    "files, instructions, command",
    [
        (PYTHON, "`pytest tests/unit`", PYTEST),
        (PYTHON, "`pytest tests`", "python3 -m pytest tests"),
        (PYTHON, "`pytest -m slow`", PYTEST),
        (PYTHON, '`pytest -m "not slow"`', 'python3 -m pytest -m "not slow"'),
        (PYTHON, "Do not run:\n\n- `ls`\n- `pytest -n 64`", PYTEST),
        (PYTHON, "`pytest -n 64` must never be used.", PYTEST),
        (
            {"pytest.ini": "", "tests/unit/test_a.py": "", "tests/integration/test_b.py": ""},
            "`pytest tests/unit`",
            "python3 -m pytest tests/unit",
        ),
        (GO, "`go test ./p/...`", "go test ./..."),
        (GO, "`go test -v`", "go test ./..."),
        ({"package.json": manifest(test="jest")}, "`npm test -- button`", "npm test"),
        ({"Cargo.toml": ""}, "`cargo test test_name`", "cargo test"),
    ],
)
def test_an_example_does_not_stand_for_the_suite(tree, install, files, instructions, command):
    install(TOOLS + " pytest")
    assert commands_of_kind(tree({**files, "CLAUDE.md": instructions}), "test") == [command]


@pytest.mark.parametrize(
    "files, command",
    [
        (
            {"Gemfile": "", "spec/spec_helper.rb": "minitest/autorun", "Rakefile": "TestTask"},
            "bundle exec rake test",
        ),
        (
            {**GO, "x/go.mod": "", "x/a_test.go": "//go:build goexperiment.simd && amd64\n"},
            "go test ./...",
        ),
        (
            {
                "pyproject.toml": '[tool.uv]\n[dependency-groups]\ndev = ["pytest"]\n',
                "a/pyproject.toml": "[build-system]\n[tool.uv.sources]\nb = { workspace = true }\n",
                "a/tests/test_a.py": "",
            },
            "cd a && uv run pytest -q",
        ),
    ],
)
def test_a_usual_command_that_could_not_work_gives_way(tree, install, files, command):
    install(TOOLS)
    assert commands_of_kind(tree(files), "test") == [command]


@pytest.mark.parametrize(
    "files",
    [
        {"a/setup.py": "name='acme'", "a/src/core/__init__.py": "", "b/m.py": "import core\n"},
        {
            "a/pyproject.toml": 'authors = [{name = "Bo"}]\nname = "core"',
            "b/requirements.txt": "core",
        },
        {
            "package.json": "{}",
            "src/i.js": "import 'lib'",
            "a/package.json": manifest("lib"),
            "b/package.json": "{}",
            "b/i.js": "import x from '../src/i.js'",
        },
    ],
)
def test_a_dependent_is_checked_whatever_it_calls_the_package(tree, files):
    root = tree({"b/setup.py": "", "c/setup.py": "", **files})
    checks = ["cd a && t", "cd b && t", "cd c && t"]
    assert affected(root, checks, {"a/m.py": ""}) == checks[:2]


@pytest.mark.parametrize("check", ["pytest --ignore a", "pytest --ignore=a"])
def test_an_ignored_package_is_untested(tree, check):
    root = tree({f"{name}/{file}": "" for name in "ab" for file in ("setup.py", "test_m.py")})
    assert untested(root, [check], ["a/m.py", "b/m.py"]) == ["a"]


def test_members_that_the_roots_jest_runs_are_not_run_twice(tree, install):
    install(TOOLS)
    files = {
        "package.json": manifest(test="jest"),
        "a/package.json": manifest("a", test="jest"),
        "a/a.test.js": "",
        "b/package.json": manifest("b", test="vitest run"),
        "b/b.test.js": "",
    }
    assert commands_of_kind(tree(files), "test") == ["npm test", "cd b && npm test"]
