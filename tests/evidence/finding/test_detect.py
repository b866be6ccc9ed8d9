"""Which commands are offered for a project."""

import json

import pytest

from ensembra.evidence.finding import detect

CI = ".github/workflows/ci.yml"
PYTEST = {"tests/test_a.py": "def test_a(): pass\n"}
UNIT = "import unittest\nclass T(unittest.TestCase): pass\n"
BUILT = '[build-system]\n[dependency-groups]\ndev = ["pytest"]\n'
GO = {"go.mod": "", "a_test.go": ""}
TOOLS = (
    "python3 npm npx node pnpm yarn bun go cargo make just task uv poetry mvn dotnet cmake ctest"
)


def scripts(**named):
    return json.dumps({"scripts": {name.replace("_", ":"): body for name, body in named.items()}})


def workflow(*commands):
    return "jobs:\n  a:\n    steps:\n" + "".join(f"      - run: {one}\n" for one in commands)


@pytest.mark.parametrize(
    "files, offered",
    [
        ({}, []),
        ({"package.json": "[broken"}, []),
        ({"package.json": scripts(test='echo "Error: no test specified" && exit 1')}, []),
        (
            {
                "package.json": "\ufeff"
                + scripts(test="vitest", lint="eslint --fix .", typecheck="tsc")
            },
            ["npm test", "npm run typecheck"],
        ),
        (
            {"package.json": scripts(format="prettier -w .", format_check="prettier --check .")},
            ["npm run format:check"],
        ),
        ({"package.json": scripts(test="jest --watchAll=false")}, ["npm test"]),
        ({"package.json": scripts(test="ng test --watch=false")}, ["npm test"]),
        ({"package.json": scripts(test="react-scripts test")}, ["npm test -- --watchAll=false"]),
        ({"package.json": scripts(test="jest --watch", test_ci="jest")}, ["npm run test:ci"]),
        ({"package.json": scripts(test="xo && ava", lint="xo")}, ["npm test"]),
        (
            {"Makefile": "test: all\r\n\tgo test\r\nlint:=1\r\n", **GO},
            ["make test", "go vet ./..."],
        ),
        ({"justfile": "test *args:\n  cargo test {{args}}\n", "Cargo.toml": ""}, ["just test"]),
        (
            {"Taskfile.yml": "tasks:\n  test:\n    cmds:\n      - cargo test\n", "Cargo.toml": ""},
            ["task test"],
        ),
        ({"Makefile": "test:\n\t./run.sh\n"}, ["make test"]),
        (
            {"Cargo.toml": "[workspace]\n", "a/Cargo.toml": "", "a/tests/t.rs": ""},
            ["cargo test --workspace"],
        ),
        ({"gradlew": "", "build.gradle.kts": "", "a/build.gradle.kts": ""}, ["./gradlew test"]),
        ({"mvnw": "", "pom.xml": ""}, ["./mvnw test"]),
        (
            {"src/A.sln": "", "src/A.Tests/A.Tests.csproj": "xunit", "src/A.Tests/T.cs": ""},
            ["cd src && dotnet test"],
        ),
        (
            {"CMakeLists.txt": 'option(A_TESTS "" OFF)\nenable_testing()\n'},
            [
                "cmake -S . -B build -DA_TESTS=ON && cmake --build build && "
                "ctest --test-dir build --output-on-failure"
            ],
        ),
        ({"composer.json": scripts(test="phpunit")}, []),  # Composer is not installed
    ],
)
def test_manifests_and_task_files_give_commands(tree, install, files, offered):
    install(TOOLS)
    assert detect.commands(tree(files)) == offered


@pytest.mark.parametrize(
    "files, command",
    [
        (PYTEST, "python3 -m pytest -q"),
        (
            {**PYTEST, ".venv/bin/pytest": "", ".venv/bin/python": ""},
            ".venv/bin/python -m pytest -q",
        ),
        (
            {**PYTEST, "pyproject.toml": BUILT, "uv.lock": "", ".venv/bin/python": ""},
            "uv run pytest -q",
        ),
        (
            {**PYTEST, "pyproject.toml": BUILT.replace("dev", "tests"), "uv.lock": ""},
            "uv run --group tests pytest -q",
        ),
        ({**PYTEST, "pyproject.toml": '[tool.poetry]\npytest = "*"\n'}, "poetry run pytest -q"),
        ({**PYTEST, "tox.ini": "[testenv]\ncommands = pytest\n"}, "tox -e py"),
        (
            {**PYTEST, "pyproject.toml": BUILT, "uv.lock": "", "Makefile": "test:\n\tpytest\n"},
            "uv run make test",
        ),
        (
            {**PYTEST, "Makefile": "test:\n\t. venv/bin/activate; python3 -m pytest\n"},
            "python3 -m pytest -q",
        ),
        ({"app/tests.py": "", "manage.py": "import django"}, "python3 manage.py test"),
        ({"tests/unit/test_a.py": UNIT}, "python3 -m unittest discover -s tests/unit"),
        ({"tests/__init__.py": "", "tests/test_a.py": UNIT}, "python3 -m unittest discover"),
        ({"a_test.py": UNIT}, 'python3 -m unittest discover -p "*test*.py"'),
        ({"tests/test_a.py": "import unittest.mock\ndef test_a(): pass\n"}, "python3 -m pytest -q"),
    ],
)
def test_python_tests_run_in_the_environment_that_has_the_tool(tree, install, files, command):
    install(f"{TOOLS} tox")
    assert detect.commands(tree(files)) == [command]


def test_ruff_is_kept_from_fixing_what_it_is_set_to_fix(tree, install):
    install("ruff")
    root = tree({"pyproject.toml": "[tool.ruff]\nfix = true\n[tool.ruff.format]\n"})
    assert detect.commands(root) == ["ruff check --no-fix .", "ruff format --check ."]


@pytest.mark.parametrize(
    "files, command",
    [
        ({"CLAUDE.md": "Test with `go test -tags unit ./...`."}, "go test -tags unit ./..."),
        ({"AGENTS.md": "```sh\n$ go test -short ./...  # all\n```\n"}, "go test -short ./..."),
        ({"CLAUDE.md": "Never run `go test -tags live ./...`."}, "go test ./..."),
        ({"CLAUDE.md": "One: `go test -run TestA ./...`, `go test ./nowhere`."}, "go test ./..."),
        ({CI: workflow("go mod download", "go test -race ./...")}, "go test -race ./..."),
        ({CI: workflow("go test -race ./...", "go test -tags a ./...")}, "go test ./..."),
        ({CI: workflow("go test ${{ matrix.flags }} ./...")}, "go test ./..."),
        ({".gitlab-ci.yml": "t:\n  script:\n    - go test -race ./...\n"}, "go test -race ./..."),
    ],
)
def test_what_people_wrote_for_the_whole_suite_comes_first(tree, install, files, command):
    install(TOOLS)
    assert detect.commands(tree({**GO, **files}))[0] == command


@pytest.mark.parametrize(
    "job",
    [
        "    steps:\n      - run: go test -race ./...\n        working-directory: api\n",
        "    steps:\n      - working-directory: ./api\n        run: go test -race ./...\n",
        "    steps:\n    - name: t\n      run: |\n        cd api\n        go test -race ./...\n",
        "    defaults:\n      run:\n        working-directory: api\n"
        "    steps:\n      - run: go test -race ./...\n",
    ],
)
def test_a_workflow_says_in_which_folder_a_command_runs(tree, install, job):
    install(TOOLS)
    other = "  b:\n    steps:\n      - run: ls\n        working-directory: web\n"
    root = tree(
        {"api/go.mod": "", "api/a_test.go": "", "web/x": "", CI: f"jobs:\n  a:\n{job}{other}"}
    )
    assert detect.commands(root)[0] == "cd api && go test -race ./..."


@pytest.mark.parametrize(
    "body",
    [
        "mocha -w",
        "jest -u",
        "vitest watch",
        "jest --watchAll",
        "nodemon --exec mocha",
        "prettier --write . && jest",
        "biome check --write && jest",
        "black . && jest",
        "npm run inner && jest",
        "run-s inner",
        "npm ci && jest",
        "jest && npm publish",
        "jest && node scripts/deploy.js",
        "sh ship.sh",
        "make ship",
    ],
)
def test_nothing_that_watches_rewrites_installs_or_deploys_is_offered(tree, install, body):
    install(TOOLS)
    files = {
        "package.json": scripts(test=body, inner="eslint --fix . && jest"),
        "ship.sh": "jest\ngit push\n",
        "Makefile": "UP = rsync\nship: up\n\tjest\nup:\n\t$(UP) . there:\n",
    }
    assert detect.commands(tree(files)) == []


def test_a_script_that_runs_before_the_tests_counts_too(tree, install):
    install(TOOLS)
    assert (
        detect.commands(tree({"package.json": scripts(pretest="eslint --fix", test="jest")})) == []
    )


def test_each_package_of_a_monorepo_gets_its_own_test_command(tree, install):
    install(TOOLS)
    member = scripts(test="vitest run", lint="eslint .")
    files = {
        **PYTEST,
        "package.json": scripts(test="pnpm -r test", lint="eslint ."),
        "pnpm-lock.yaml": "",
        "packages/a/package.json": member,
        "packages/it's b/package.json": member,
        "packages/a/test/fixtures/x/package.json": member,
        "examples/x/package.json": member,
    }
    assert detect.commands(tree(files)) == [
        "python3 -m pytest -q",
        "cd packages/a && pnpm test",
        """cd 'packages/it'"'"'s b' && pnpm test""",
        "pnpm run lint",
    ]


def test_a_very_large_workspace_gets_its_one_recursive_command(tree, install):
    install(TOOLS)
    members = {f"packages/{n}/package.json": scripts(test="jest") for n in range(20)}
    root = tree({"package.json": scripts(test="turbo run test"), **members})
    assert detect.commands(root) == ["npm test"]


def test_a_workspace_that_builds_before_it_tests_is_tested_whole(tree, install):
    install(TOOLS)
    members = {f"packages/{n}/package.json": scripts(test="jest", build="tsup") for n in "ab"}
    top = scripts(pretest="npm run build -ws", test="npm test -ws")
    assert detect.commands(tree({"package.json": top, **members})) == ["npm test"]


def test_scripts_that_call_each_other_end(tree, install):
    install(TOOLS)
    root = tree({"package.json": scripts(test="npm run a && jest", a="npm test -- x")})
    assert detect.commands(root) == ["npm test"]


def test_a_models_proposals_pass_the_same_rules(tree, install):
    install(f"{TOOLS} bats")
    finder = detect.Finder(tree({"t/a.bats": "", "package.json": scripts(t="jest --watch")}))
    fit = ["bats t", "cd t && bats ."]
    unfit = ["npm run t", "npm run gone", "absent t", "bats $(id)", "bats t; id", "cd .. && bats ."]
    assert finder.fit_proposals([*fit, *unfit, "git push", ""]) == fit
