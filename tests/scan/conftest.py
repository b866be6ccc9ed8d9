import pytest

from tests.support.projects import SHOP, cli_json, make_project


@pytest.fixture
def build(tmp_path):
    """Makes a project of the shop and these files."""
    return lambda files, commit=True: make_project(tmp_path / "built", {**SHOP, **files}, commit)


@pytest.fixture
def ranked():
    return lambda folder, request: [
        row["path"] for row in cli_json(folder, "scan", request)["files"]
    ]


@pytest.fixture
def sections():
    return lambda folder, request: {
        s["title"]: s["text"] for s in cli_json(folder, "scan", request)["sections"]
    }


@pytest.fixture
def filler():
    """Returns enough unrelated code that a project no longer fits in the budget."""
    body = "".join(f"def step_{n}(widget):\n    return widget.turn({n})\n\n\n" for n in range(40))
    return {f"gears/gear{n}.py": body for n in range(30)}
