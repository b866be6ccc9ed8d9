"""A check's folder and kind, and the packages that it and a change reach."""

import json

import pytest

from ensembra.evidence.finding.commands import join, kind_of, split, typed_checks
from ensembra.evidence.finding.dependents import affected
from ensembra.evidence.finding.packages import untested


def member(name, *needs):
    fields = {"name": name, "dependencies": dict.fromkeys(needs, "*")}
    return json.dumps({**fields, "scripts": {"test": "node t.js"}})


WORKSPACE = {
    "package.json": '{"scripts": {"all": "turbo run test", "verify": "tsc --noEmit"}}',
    "packages/a/package.json": member("@x/a"),
    "packages/b/package.json": member("@x/b", "@x/a"),
    "packages/c/package.json": member("@x/c", "@x/b"),
    "packages/d/package.json": member("@x/d", "@x/ab"),
    "tests/test_a.py": "",
    "Makefile": "quality: one\none:\n\t@ruff check .\n",
}


@pytest.mark.parametrize("folder", ["", "a/b", "it's $HOME && x", "-a", "한글"])
def test_a_folder_comes_back_as_it_went_in(folder):
    assert split(join(folder, "a && b")) == (folder, "a && b")


@pytest.mark.parametrize("check", ["cd .. && a", "cd /tmp && a", "cd $X && a", "cd a; b"])
def test_a_check_that_may_leave_the_project_stays_whole(check):
    assert split(check) == ("", check)


def test_typed_checks_are_split_at_lines_and_double_semicolons():
    assert typed_checks(" a; b ;; `c d`\r\n\na; b\n") == ["a; b", "c d"]


@pytest.mark.parametrize(
    "check, kind",
    [
        ("./anything", "test"),
        ("cd packages/a && npm test", "test"),
        ("ruff check . && pytest tests/lint", "test"),
        ("uv run --with pytest mypy shop tests", "types"),
        ("npm run verify", "types"),
        ("make quality", "lint"),
        ("ruff format --check .", "format"),
        ("! gofmt -l . | grep .", "format"),
        ('test -z "$(gofmt -l .)"', "format"),
        ("go build ./...", "build"),
    ],
)
def test_the_kind_is_read_through_scripts_and_targets(tree, check, kind):
    assert kind_of(tree(WORKSPACE), check) == kind


@pytest.mark.parametrize(
    "changed, packages",
    [
        ("packages/a/x.js", "abc"),
        ("packages/c/x.js", "c"),
        ("packages/d/package.json", "d"),
        ("pnpm-lock.yaml", "abcd"),
        ("packages/gone/x.js", "abcd"),
    ],
)
def test_a_change_reaches_its_package_and_those_that_depend_on_it(tree, changed, packages):
    def checks(names):
        return ["npm run verify", *(f"cd packages/{name} && npm test" for name in names)]

    assert affected(tree(WORKSPACE), checks("abcd"), {changed: ""}) == checks(packages)


@pytest.mark.parametrize(
    "files",
    [
        {"lib/go.mod": "module x.org/lib\n", "app/go.mod": "module app\nrequire x.org/lib v0\n"},
        {"lib/pyproject.toml": 'name = "My_Lib"\n', "app/requirements.txt": "my-lib\n"},
        {"lib/package.json": "{}", "app/package.json": "{}", "app/tsconfig.json": '"../lib/src"'},
        {"lib/package.json": "{}", "app/package.json": "{}", "app/a.js": "require('../lib/x')"},
    ],
)
def test_a_dependency_is_known_by_name_or_by_path(tree, files):
    checks = ["cd app && check", "cd lib && check"]
    assert affected(tree(files), checks, {"lib/x": ""}) == checks
    assert affected(tree(files), checks, {"app/x": ""}) == checks[:1]


@pytest.mark.parametrize(
    ("files", "old"),
    [
        (
            {"lib/package.json": '{"name": "b"}', "app/package.json": '{"dependencies": {"x": 1}}'},
            {"lib/package.json": '{"author": {"name": "Ann"}, "name": "x"}'},
        ),
        (
            {"lib/go.mod": "module x.org/new\n", "app/go.mod": "module app\nrequire x.org/old v0"},
            {"lib/go.mod": "module x.org/old\n"},
        ),
        (
            {"lib/setup.py": "", "app/setup.py": "", "app/main.py": "import money\n"},
            {"lib/src/money/__init__.py": "", "lib/src/cash/__init__.py": ""},
        ),
        (
            {"lib/setup.py": "", "app/setup.py": "", "app/main.py": "from money import add\n"},
            {"lib/money.py": ""},
        ),
    ],
)
def test_a_dependent_that_uses_the_name_from_before_the_change_is_checked(tree, files, old):
    checks = ["cd app && check", "cd lib && check"]
    root = tree(files)
    assert affected(root, checks, old) == checks
    assert affected(root, checks, {"lib/x": ""}) == checks[1:]


@pytest.mark.parametrize(
    "checks, left",
    [
        ([], ["", "packages/a"]),
        (["pytest"], ["packages/a"]),
        (["pnpm -r test"], [""]),
        (["npm run all", "python3 -m unittest"], []),
        (["pnpm --filter @x/b test", "pytest"], ["packages/a"]),
        (["npm test -w packages/a", "pytest"], []),
        (["./anything"], []),
    ],
)
def test_a_command_covers_the_packages_that_it_runs(tree, checks, left):
    assert untested(tree(WORKSPACE), checks, ["packages/a/x.js", "calc.py", "a.md"]) == left


def test_a_package_without_tests_needs_no_command(tree):
    assert untested(tree({"web/package.json": "{}", **WORKSPACE}), [], ["web/x.js"]) == []


def test_go_does_not_enter_another_module(tree):
    root = tree({"go.mod": "", "tool/go.mod": "", "tool/a_test.go": ""})
    assert untested(root, ["go test ./..."], ["tool/a.go"]) == ["tool"]


@pytest.mark.parametrize("projects, left", [("'packages/*'", []), ("'packages/b'", ["packages/a"])])
def test_a_runner_at_the_root_covers_only_the_members_that_it_lists(tree, projects, left):
    root = tree({**WORKSPACE, "vitest.config.ts": f"test: {{ projects: [{projects}] }}"})
    assert untested(root, ["npx vitest run"], ["packages/a/x.js"]) == left
