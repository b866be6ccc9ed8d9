"""The kinds of project for which real repositories got a wrong command, each in a few files."""

import json

import pytest

from ensembra.evidence.finding import detect
from ensembra.evidence.finding.commands import kind_of

TOOLS = (
    "python3 pytest npm npx pnpm go cargo make bundle php hatch poe ruff gradle mvn sbt dart "
    "flutter cabal lein rebar3 dune zig meson cmake ctest swift bats Rscript just task tox"
)
GO = {"go.mod": "", "p/a_test.go": ""}
JEST = "npx --no-install jest"
PYTEST = "python3 -m pytest -q"
PHP = {"composer.json": '{"require-dev": {"phpunit/phpunit": "9"}}', "tests/ATest.php": ""}
DJANGO = {"manage.py": "import django", "shop/tests.py": ""}
CMAKE = "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure"


def manifest(needs="jest", **scripts):
    return json.dumps({"scripts": scripts, "devDependencies": {needs: "1"}})


def workflow(*commands):
    steps = "".join(f"      - run: {command}\n" for command in commands)
    return {".github/workflows/ci.yml": f"jobs:\n  a:\n    steps:\n{steps}"}


@pytest.fixture
def offered(tree, install):
    install(TOOLS)

    def commands(files, kind="test"):
        return [found.check for found in detect.Finder(tree(files)).offers if found.kind == kind]

    return commands


@pytest.mark.parametrize(
    "script, command",
    [
        ("jest || true", JEST),
        ("jest; exit 0", JEST),
        ("jest || echo failed", JEST),
        ("jest 2>&1 | tee log", JEST),
        ("jest; echo done", JEST),
        ("(jest || true) && echo done", JEST),
        ("jest || true && node tidy.js", JEST),
        ("jest && rm log || true", JEST),
        ("jest a; jest b", JEST),
        ("jest & wait", JEST),
        ("nx affected -t test", JEST),
        ("npx nx affected:test", JEST),
        ("turbo run test --affected", JEST),
        ("turbo run test --filter=[main]", JEST),
        ("lerna run test --since main", JEST),
        ("npx prisma@latest migrate reset && jest", JEST),
        ("jest --onlyChanged", JEST),
        ("set -o pipefail; jest | tee log", "npm test"),
        ("bash -o pipefail -c 'jest | tee log'", "npm test"),
        ("set -e; jest; echo done", "npm test"),
        ("jest; code=$?; rm log; exit $code", "npm test"),
        ("jest && (rm log || true)", "npm test"),
        ("jest && cat log | head", "npm test"),
        ("jest | tap-spec", "npm test"),
        ("echo start; jest;", "npm test"),
        ("node server.js & jest", "npm test"),
        ("jest --listTests", JEST),
        ("vitest bench", JEST),
        ("prisma migrate reset --force && jest", JEST),
        ("docker compose up", JEST),
        ("jest && open coverage/index.html", JEST),
        ("sed -i s/a/b/ src/a.js && jest", JEST),
        ("sed -i s/a/b/ ./build/esm/a.js && jest", "npm test"),
        ("rm out.log || true\njest", "npm test"),
        ("jest || (echo failed && exit 1)", "npm test"),
        ("NODE_ENV=test prisma migrate reset --force && jest", "npm test"),
        ("docker compose up -d && jest", "npm test"),
    ],
)
def test_a_test_script_must_run_its_tests_fail_with_them_and_do_no_harm(offered, script, command):
    assert offered({"package.json": manifest(test=script), "a.test.js": ""}) == [command]


@pytest.mark.parametrize(
    "makefile, command",
    [
        ("test:\n\t-go test ./...\n", "go test ./..."),
        ("test:\n\tgo test -c ./...\n", "go test ./..."),
        ("test:\n\tgo test -bench=. -run=^$$ ./...\n", "go test ./..."),
        ("test:\n\tgo test ./...\n\tgo tool cover -html=c.out\n", "go test ./..."),
        ("test:\n\tgo test ./...\n\tgo tool cover -html=c.out -o c.html\n", "make test"),
        ("test:\n\t-rm c.out\n\tgo test ./...\n", "make test"),
        ("test.unit:\n\tgo test ./...\n", "make test.unit"),
    ],
)
def test_so_must_a_target_of_make(offered, makefile, command):
    assert offered({**GO, "Makefile": makefile}) == [command]


RUN = "go test ./..."
SCRIPTED = {"Makefile": "test:\n\t./t.sh\n"}
TASK = "tasks:\n  test:\n"


@pytest.mark.parametrize(
    "files, command",
    [
        ({"Makefile": f"test:\n\t{RUN} ; echo done\n"}, RUN),
        ({"Makefile": f"test:\n\t{RUN}\n\techo done\n"}, "make test"),
        ({"Makefile": f"test:\n\t{RUN} | grep -v skipped\n"}, RUN),
        ({"Makefile": f"SHELL = bash -o pipefail\ntest:\n\t{RUN} | tee log\n"}, "make test"),
        ({"Makefile": f".SHELLFLAGS := -ec\ntest:\n\t{RUN}; echo done\n"}, "make test"),
        ({"Makefile": f"test:\n\tfor d in a b; do {RUN}; done\n"}, RUN),
        ({"Makefile": f"test:\n\tfor d in a b; do {RUN} || exit 1; done\n"}, "make test"),
        ({"Makefile": f".IGNORE:\ntest:\n\t{RUN}\n"}, RUN),
        ({"Makefile": f".PHONY: test-all\ntest:\n\t{RUN}\n", "test/a": ""}, RUN),
        ({**SCRIPTED, "t.sh": f"#!/bin/sh\n{RUN}\necho done\n"}, RUN),
        ({**SCRIPTED, "t.sh": f"#!/bin/sh -e\n{RUN}\necho done\n"}, "make test"),
        ({**SCRIPTED, "t.sh": f"set -euo pipefail\n{RUN} | tee log\necho done\n"}, "make test"),
        ({**SCRIPTED, "t.sh": f"case $1 in\n*) {RUN}\n;;\nb) echo b;;\nesac\n"}, "make test"),
        ({"justfile": f"test:\n  #!/bin/sh\n  {RUN}\n  echo done\n"}, RUN),
        ({"justfile": "test pkg:\n  go test {{pkg}}\n"}, RUN),
        ({"justfile": "@test +pkgs:\n  go test {{pkgs}}\n"}, RUN),
        ({"justfile": f"test $pkg flags='':\n  {RUN}\n"}, RUN),
        ({"justfile": f"test *flags:\n  {RUN}\n"}, "just test"),
        ({"justfile": f"test flags='-v':\n  {RUN}\n"}, "just test"),
        ({"justfile": f"test: (run 'a')\nrun pkg:\n  {RUN}\n"}, "just test"),
        ({"justfile": f"test pkg:\n  {RUN}\n", "AGENTS.md": "`just test all`"}, "just test all"),
        ({"Taskfile.yml": f"{TASK}    ignore_error: true\n    cmds:\n      - {RUN}\n"}, RUN),
        ({"Taskfile.yml": f"{TASK}    cmds:\n      - cmd: {RUN}\n        ignore_error: true"}, RUN),
        ({"Taskfile.yml": f"{TASK}    cmds:\n      - {RUN}; echo done\n"}, "task test"),
    ],
)
def test_a_task_is_offered_only_if_it_starts_and_fails_with_its_tests(offered, files, command):
    assert offered({**GO, **files}) == [command]


@pytest.mark.parametrize("head, command", [("", "go test ./..."), (".PHONY: test\n", "make test")])
def test_make_does_nothing_for_a_target_that_is_a_folder(offered, head, command):
    files = {**GO, "test/b_test.go": "", "Makefile": f"{head}test:\n\tgo test ./...\n"}
    assert offered(files) == [command]


@pytest.mark.parametrize(
    "command, kind",
    [
        ("pytest --collect-only", "build"),
        ("mvn package -DskipTests", "build"),
        ("mvn verify -DskipTests=false", "test"),
        ("gradle build -x test", "build"),
        ("cargo test --no-run && cargo test", "test"),
        ("flake8 -x test", "lint"),
    ],
)
def test_a_runner_that_is_told_to_run_no_tests_only_builds(tmp_path, command, kind):
    assert kind_of(str(tmp_path), command) == kind


@pytest.mark.parametrize(
    "files, command",
    [
        ({"build.sbt": "", "src/test/scala/ASpec.scala": ""}, "sbt test"),
        ({"pubspec.yaml": "dev_dependencies:\n  test: 1\n"}, "dart test"),
        ({"pubspec.yaml": "dev_dependencies:\n  flutter_test:\n"}, "flutter test"),
        ({"z.cabal": "", "stack.yaml": "", "test/Spec.hs": ""}, "cabal test all"),
        ({"project.clj": ""}, "lein test"),
        ({"rebar.config": ""}, "rebar3 do eunit, ct"),
        ({"dune-project": ""}, "dune test"),
        ({"build.zig": 'b.step("test", "")'}, "zig build test"),
        ({"DESCRIPTION": "", "tests/testthat.R": ""}, 'Rscript -e "testthat::test_local()"'),
        (
            {"meson.build": "", "tests/meson.build": "test('a', a)"},
            "meson setup build && meson test -C build --print-errorlogs",
        ),
        ({"gradlew": "", "build.gradle.kts": "", "src/commonTest/A.kt": ""}, "./gradlew check"),
        ({**GO, **workflow("go test -p 1 ./p")}, "go test -p 1 ./..."),
        ({**GO, "AGENTS.md": "`make -n test`", "Makefile": "test:\n\tgo test\n"}, "make test"),
        ({"Cargo.toml": "", "AGENTS.md": "`cargo nextest run`"}, "cargo test"),
        ({"Gemfile": "", "test/a_test.rb": "", "bin/test": "#!/usr/bin/env ruby"}, "./bin/test"),
        ({"test/a.bats": "", "README.md": "Run them:\n\n    $ bats test\n"}, "bats test"),
        ({"setup.py": "", "test_a.py": "", "tox.ini": "[testenv]\ncommands = - pytest"}, PYTEST),
        ({"requirements.txt": "", "tests.py": "", "tests/latest.py": ""}, f"{PYTEST} tests.py"),
        ({"setup.py": "", "app/manage.py": "import flask", "app/tests/test_a.py": ""}, PYTEST),
        ({"setup.py": "", "test_a.py": "", "b/setup.py": "", "b/tests/run.py": ""}, PYTEST),
        ({"setup.py": "", "test_a.py": "", "hatch.toml": "[envs.hatch-test]"}, "hatch test"),
        (
            {**DJANGO, "shop/settings/test.py": ""},
            "python3 manage.py test --settings=shop.settings.test",
        ),
        ({**DJANGO, "shop/test_settings.py": "class A(TestCase)"}, "python3 manage.py test"),
        (
            {**PHP, "Makefile": "test:\n\tcomposer install\n\tvendor/bin/phpunit -c a.xml -v\n"},
            "vendor/bin/phpunit -c a.xml",
        ),
        (
            {**PHP, **workflow("vendor/bin/phpunit -c a.xml", "vendor/bin/phpunit -c b.xml")},
            "vendor/bin/phpunit -c a.xml",
        ),
        ({"CMakeLists.txt": "enable_testing()", "Makefile": "tests:\n\tgcc test.c\n"}, CMAKE),
        (
            {"Package.swift": "", "Tests/ATests.swift": "", "CMakeLists.txt": "include(CTest)"},
            "swift test",
        ),
        (
            {
                "Cargo.toml": "[workspace]",
                "a/Cargo.toml": "# see [workspace.dependencies]",
                "a/tests/a.rs": "",
            },
            "cargo test --workspace",
        ),
        (
            {
                "package.json": manifest("vitest", test="vitest run"),
                "a.test.js": "",
                "p/package.json": json.dumps({"scripts": {"test": "jest"}}),
                "p/b.test.js": "",
            },
            "npm test",
        ),
    ],
)
def test_each_kind_of_project_gets_its_one_test_command(offered, files, command):
    assert offered(files) == [command]


def test_a_plugin_of_cargo_is_offered_once_it_is_installed(offered, install):
    install("cargo-nextest")
    files = {"Cargo.toml": "", "AGENTS.md": "Use `cargo nextest`, as in `cargo nextest run`."}
    assert offered(files) == ["cargo nextest run"]


@pytest.mark.parametrize(
    "files",
    [
        {"Gemfile": "", "Makefile": "lint:\n\tbundle exec standardrb --fix-unsafely\n"},
        {"package.json": manifest(lint="node lint.js"), "lint.js": "run('eslint --fix')"},
        {"package.json": manifest(lint="eslint . || true")},
        {"package.json": manifest(lint="stylua .")},
        {"setup.py": "", **workflow("ruff check --exit-zero .")},
        {"a.cabal": "", "AGENTS.md": "`cabal run shellcheck -- input`"},
        {
            "pyproject.toml": '[tool.poe.tasks.lint]\nscript = "devtasks:lint"\n',
            "devtasks.py": 'def lint():\n    run("pre-commit")\n',
        },
        {
            "setup.py": "",
            "hatch.toml": '[envs.style.scripts]\nlint = "ruff check --fix"\n',
            **workflow("hatch run style:lint"),
        },
    ],
)
def test_a_linter_that_rewrites_or_cannot_fail_is_not_offered(offered, files):
    assert offered(files, "lint") == []


def test_a_lint_program_that_fixes_nothing_is_offered(offered):
    files = {"package.json": manifest(lint="node lint.js"), "lint.js": "run('eslint')"}
    assert offered(files, "lint") == ["npm run lint"]
