"""What auditors are shown beside a diff."""

import pytest

from ensembra.scan.change import COPIES, sections
from ensembra.scan.index import Index
from ensembra.store.project import Project
from tests.support.client import Client
from tests.support.players import Script, relay
from tests.support.projects import REQUEST, SHOP, configure, write

SLUG = '''def slugify(title):
    """For URLs."""
    lowered = title.strip().lower()
    dashed = re.sub(r"[^a-z0-9]+", "-", lowered)
    return dashed.strip("-")
'''
RENAMED = """def make_key(name: str) -> str:
    text = name.strip().lower()  # first
    key = re.sub(r'[^a-z0-9]+', '-', text)
    return key.strip('-')
"""
OTHER = """def initials(name):
    parts = name.strip().upper().split(" ")
    letters = [part[0] for part in parts if part]
    return ".".join(letters)
"""
CHUNK = """export function chunk<T>(items: T[], size: number): T[][] {
  const out: T[][] = [];
  for (let i = 0; i < items.length; i += size) {
    out.push(items.slice(i, i + size));
  }
  return out;
}
"""
BATCHES = """const batches = (rows, width) => {
  const result = []
  for (let at = 0; at < rows.length; at += width) {
    result.push(rows.slice(at, at + width))
  }
  return result
}
"""


def shown(project, files, added=None, copies=True):
    write(project, files)
    changes = [{"path": p, "text": t, "added": added or list(range(1, t.count("\n") + 1))} for p, t in files.items()]
    return {section.title: section for section in sections(Index(Project(str(project))), changes, 32_000, copies)}


def test_a_renamed_copy_is_handed_over_with_both_places(build, filler):
    found = shown(build({**filler, "lib/text.py": SLUG}), {"shop/keys.py": RENAMED + OTHER})[COPIES]
    assert found.text.startswith("make_key at shop/keys.py:1 is 100% like slugify at lib/text.py:1\n")
    assert found.weight == 95 and "1| def slugify" in found.text and "initials" not in found.text


def test_a_copy_is_found_under_other_names_and_without_its_types(build):
    assert "batches at b.js:1 is " in shown(build({"lib/a.ts": CHUNK}), {"b.js": BATCHES})[COPIES].text


def test_a_one_line_helper_is_found_when_it_is_the_same(project):
    assert COPIES in shown(project, {"b.py": SHOP["shop/utils.py"].replace("format_price", "money")})


def test_stubs_are_not_copies(project):
    stub = 'def {}(self):\n    raise NotImplementedError("a subclass must provide this method itself, always")\n'
    assert COPIES not in shown(project, {"b.py": stub.format("size") + stub.format("url")})


def test_of_two_added_twins_one_is_the_copy(project):
    assert shown(project, {"a.py": SLUG, "b.py": RENAMED})[COPIES].text.count("% like") == 1


@pytest.mark.parametrize(
    "files, copies",
    [({"lib/text.py": "", "b.py": SLUG}, True), ({"tests/test_b.py": SLUG}, True), ({"b.py": SLUG}, False)],
)
def test_a_move_a_test_and_reuse_off_raise_no_alarm(build, files, copies):
    assert COPIES not in shown(build({"lib/text.py": SLUG}), files, copies=copies)


def test_a_changed_function_comes_whole_with_its_callers_and_the_conventions(build):
    found = shown(build({"CLAUDE.md": "Use cents."}), {"shop/cart.py": SHOP["shop/cart.py"].replace("sum", "max")}, [5])
    conventions, callers, code = (section.text for section in found.values())
    assert "Use cents." in conventions and "shop/cart.py:9 in receipt: return format_price(total(items))" in callers
    assert code.startswith("...\n4| def total(items):\n5|     return max(") and "receipt" not in code


def test_an_ignored_file_is_not_quoted_though_it_changed(build):
    assert "local.py" not in shown(build({".gitignore": "local.py\n"}), {"local.py": SLUG}, [3])


@pytest.mark.parametrize("level", ["advisory", "off"])
def test_auditors_are_told_of_a_copy_unless_reuse_is_off(build, level):
    configure({"reuse.level": level})
    script = Script()
    with Client(build({"lib/text.py": SLUG})) as server:
        start = server.call("start", arguments=f"bugfix {REQUEST}")
        relay(server, start, script, lambda folder, step: write(folder, {"shop/keys.py": RENAMED}))
    assert ("like slugify at lib/text.py:1" in script.briefs["audit:qa"]) == (level != "off")
