"""What is read from linters, type checkers and format checks."""

import pytest

from tests.support.projects import write
from tests.support.runners import check, make_folder, needs_runners

PYTHON = ("src/my cart.py", "import os\nimport sys\ntotal:int = 'a'\n")
SCRIPT = ("src/my cart.js", "debugger;\ndebugger\n")
TYPED = ("src/my cart.ts", "export const total: number = 'a';\n")
SETTINGS = {
    "package.json": "{}\n",
    "eslint.config.mjs": 'export default [{ rules: { "no-debugger": "error" } }];\n',
    "tsconfig.json": '{"include": ["src"], "compilerOptions": {"noEmit": true, "types": []}}',
}


@needs_runners
@pytest.mark.parametrize(
    "command, file, word, count",
    [
        ("ruff check --select F src", PYTHON, "F401", 2),
        ("ruff check --select F --output-format concise src", PYTHON, "F401", 2),
        ("ruff format --check src", PYTHON, "format", 1),
        ("flake8 --select F src", PYTHON, "F401", 2),
        ("pylint --disable all --enable W0611 src/*.py", PYTHON, "W0611", 2),
        ("mypy src", PYTHON, "[assignment]", 1),
        ("pyright src", PYTHON, "not assignable", 1),
        ("black --check src", PYTHON, "format", 1),
        ("black --check --diff src", PYTHON, "format", 1),
        ("eslint src", SCRIPT, "no-debugger", 2),
        ("biome lint src", SCRIPT, "noDebugger", 2),
        ("biome format src", SCRIPT, "format", 1),
        ("prettier --check src", SCRIPT, "format", 1),
        ("prettier -l src", SCRIPT, "format", 1),
        ("tsc", TYPED, "TS2322", 1),
        ("tsc --pretty", TYPED, "TS2322", 1),
    ],
)
def test_findings_are_read_and_do_not_move_with_their_lines(tmp_path, command, file, word, count):
    path, code = file
    shop = make_folder(tmp_path / "shop", {**SETTINGS, path: code})
    result = check(command, shop)
    assert result.tests is None and result.started and result.is_complete, result.output
    assert len(result.findings or []) == count, result
    assert all(finding.startswith(f"{path}: ") and word in finding for finding in result.findings)
    write(shop, {path: "\n" + code})
    assert check(command, shop).findings == result.findings


def test_a_chain_of_linters_is_complete_only_if_its_last_has_spoken(tmp_path):
    scripts = {
        "flake8": "exit('a.py:1:1: F401 unused')",
        "mypy": "exit('a.py:2: error: bad\\nFound 1 error in 1 file (checked 1)')",
    }
    write(tmp_path, {"a.py": "", **scripts})
    assert not check("python3 flake8 && python3 mypy", tmp_path).is_complete
    both = check("python3 flake8; python3 mypy", tmp_path)
    assert both.is_complete
    assert both.findings == ["a.py: F401 unused", "a.py: error: bad"]
