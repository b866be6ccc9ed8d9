"""Plans as people and other tools lay them out."""

import pytest

from ensembra.pipeline.deliberation import layouts

BY_TASK = """# Files and steps: a plan

### Task 1: Sum

**Files:**
- Modify: `calc.py:1-2`
- Test: `tests/test_calc.py`

**Interfaces:**
- Consumes: nothing
- Produces: `add(a, b) -> int`

- [ ] **Step 1: Return the sum**

```sh
# Files
- not/a/file.py
```

### Task 2: Tell people
**Files:**
- Create: docs/sum.md (new)
"""


def test_tasks_under_headings_are_steps_with_their_own_files():
    layout = layouts.read(BY_TASK)
    assert layout.steps == [
        {"action": "Task 1: Sum", "files": ["calc.py", "tests/test_calc.py"]},
        {"action": "Task 2: Tell people", "files": ["docs/sum.md"]},
    ]
    assert layout.files == ["calc.py", "tests/test_calc.py", "docs/sum.md"]


@pytest.mark.parametrize(
    "text",
    [
        "## Acceptance criteria\n### Sums\n- one\n### Errors\n- two\n## Notes\n- no",
        "Acceptance criteria:\n• one\n• two",
        "## Definition of done\r\n1) one\r\n2) two\r\n",
        "**Verification**\n* [x] one\n* [ ] two",
    ],
)
def test_criteria(text):
    assert layouts.read(text).criteria == ["one", "two"]


@pytest.mark.parametrize(
    "text",
    [
        "## Files to change\n| File | Why |\n|---|---|\n| `a/b.py` | x |\n| Makefile | y |",
        "## Critical files\n- **a/b.py** - the sum\n- ./Makefile\n- Nothing else",
    ],
)
def test_files(text):
    assert layouts.read(text).files == ["a/b.py", "Makefile"]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("# Tasks: X\n## Phase 1: Files\n- [ ] T1 a\n## Notes\n- no", ["T1 a"]),
        ("## Implementation Plan\n### 1. Move files\n- how\n### 2. Go", ["1. Move files", "2. Go"]),
        ("### Task 1: a\n#### Step 1: b\n### Task 2: c", ["Task 1: a", "Task 2: c"]),
        ("### Task\u00a01: a", ["Task 1: a"]),
        ("### [M2] Task 1: a", ["[M2] Task 1: a"]),
        ("## Steps\n### User profile\n- a\n````\n```\n- no\n```\n````\n- b", ["a", "b"]),
    ],
)
def test_steps(text, wanted):
    assert [step["action"] for step in layouts.read(text).steps] == wanted


@pytest.mark.parametrize("ending", ["(files: a.py,b.py)", "(Files: `a.py`, `b.py`)."])
def test_a_steps_files_as_people_type_them(ending):
    assert layouts.read(f"## Steps\n1. Sum {ending}").steps[0]["files"] == ["a.py", "b.py"]
