"""The one reader of front matter, for Ensembra's own files and for Claude Code's skills."""

import pytest

from ensembra.errors import EnsembraError
from ensembra.scan.project import skills
from ensembra.store import front_matter
from tests.support.projects import write

FAULTY = (
    "---\nname: pricing\nstray words\nname: other\ndescription: >-\n  Use for\n  discounts.\n---\n"
)


@pytest.mark.parametrize(
    "lines, fields",
    [
        ("Model: haiku # cheap", {"model": "haiku"}),
        ("model: 'haiku' # it's cheap", {"model": "haiku"}),
        ('description: "Post to #general"', {"description": "Post to #general"}),
        ("  a: one\n    two\n  # b: no\n  c: x:y", {"a": "one two", "c": "x:y"}),
        (
            "description: Use it.\n\n<example>\nuser: a\nuser: b\n</example>\nmodel: haiku",
            {"description": "Use it. <example> user: a user: b </example>", "model": "haiku"},
        ),
        ("a: No <example> tags\nmodel: opus", {"a": "No <example> tags", "model": "opus"}),
        ("tools:\n- Read\n- Grep", {"tools": "- Read - Grep"}),
    ],
)
def test_fields_are_read_as_people_write_them(lines, fields):
    assert front_matter.parse(f"---\n{lines}\n---\nLook.\n") == (fields, "Look.", [])


def test_a_fault_in_one_of_ensembras_files_is_an_error(tmp_path):
    write(tmp_path, {"role.md": FAULTY})
    with pytest.raises(EnsembraError) as raised:
        front_matter.read(str(tmp_path / "role.md"))
    assert raised.value.code == "bad-front-matter"


def test_a_skill_with_faults_is_read_as_far_as_it_can_be(project):
    write(project, {".claude/skills/prices/SKILL.md": FAULTY})
    assert skills.matching(str(project), "discounts") == ["skill pricing: Use for discounts."]
