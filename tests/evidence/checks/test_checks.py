"""Finding checks, and reading their output."""

import json
import os

import pytest

from ensembra.cancel import Cancel
from ensembra.evidence.checks.runner import FAILED_OUTPUT, run_check
from ensembra.evidence.finding import detect
from tests.support.projects import write

SCRIPTS = {"test": "vitest", "lint": "eslint --fix .", "typecheck": "tsc", "deploy": "ship"}


@pytest.mark.skipif(os.name == "nt", reason="the installed tools are stood in for by mode bits")
@pytest.mark.parametrize(
    "files, commands",
    [
        ({}, []),
        (
            {"package.json": "\ufeff" + json.dumps({"scripts": SCRIPTS})},
            ["npm test", "npm run typecheck"],
        ),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\""}}'}, []),
        ({"package.json": "[broken"}, []),
        (
            {"go.mod": "", "Cargo.toml": "", "pom.xml": ""},
            ["cargo test", "go test ./...", "go vet ./..."],
        ),
        ({"Makefile": "test: all\r\n\tgo test\r\nlint:=1\r\n", "go.mod": ""}, ["make test"]),
        (
            {"tests/test_a.py": "", "pyproject.toml": "[tool.ruff]\n[tool.mypy]\n"},
            ["python3 -m pytest -q", "ruff check ."],
        ),
        ({"app/tests.py": "", "manage.py": ""}, ["python3 manage.py test"]),
    ],
)
def test_commands_are_found_for_installed_tools(project, tmp_path, monkeypatch, files, commands):
    for name in ("npm", "go", "cargo", "make", "ruff"):
        write(tmp_path, {f"bin/{name}": ""})
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    write(project, files)
    assert detect.commands(str(project)) == commands


def failing(folder, output):
    write(
        folder,
        {"out.txt": output, "check.py": "print(open('out.txt').read()); raise SystemExit(1)"},
    )
    return run_check("python3 check.py", str(folder), 60, Cancel())


def test_a_failure_in_a_flood_of_output_is_kept(project):
    noise = "compiling module\n" * 5000
    output = failing(
        project, f"{noise}\x1b[31merror: no such field\x1b[0m\n{noise}1 problem"
    ).output
    assert "\nerror: no such field\n" in output
    assert "1 problem" in output
    assert len(output) < FAILED_OUTPUT + 100


def test_the_failure_hash_follows_the_failures_and_not_the_clock(project):
    outputs = (
        "a.py:3: bad at 0x7f3a in 0.31s",
        "a.py:9: bad at 0x11b2 in 12.5s",
        "b.py:3: bad at 0x7f3a in 0.31s",
    )
    first, again, other = (failing(project, output).failure_hash for output in outputs)
    assert first == again != other
