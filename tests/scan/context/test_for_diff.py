"""What auditors are shown beside a diff."""

import pytest

from ensembra.scan.context.for_diff import CALLERS, COPIES, HELPERS, sections
from ensembra.scan.context.for_request import CONVENTIONS
from ensembra.scan.index.index import Index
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
    changes = [
        {"path": p, "text": t, "added": added or list(range(1, t.count("\n") + 1))}
        for p, t in files.items()
    ]
    return {
        section.title: section
        for section in sections(Index(Project(str(project))), changes, 32_000, copies)
    }


def test_a_renamed_copy_is_handed_over_with_both_places(build, filler):
    found = shown(build({**filler, "lib/text.py": SLUG}), {"shop/keys.py": RENAMED + OTHER})[COPIES]
    assert found.text.startswith(
        "make_key at shop/keys.py:1 is 100% like slugify at lib/text.py:1\n"
    )
    assert found.weight == 95
    assert "1| def slugify" in found.text
    assert "initials" not in found.text


def test_a_copy_is_found_under_other_names_and_without_its_types(build):
    assert (
        "batches at b.js:1 is " in shown(build({"lib/a.ts": CHUNK}), {"b.js": BATCHES})[COPIES].text
    )


def test_a_one_line_helper_is_found_when_it_is_the_same(project):
    assert COPIES in shown(
        project, {"b.py": SHOP["shop/utils.py"].replace("format_price", "money")}
    )


def test_stubs_are_not_copies(project):
    stub = (
        "def {}(self):\n"
        '    raise NotImplementedError("a subclass must provide this method itself, always")\n'
    )
    assert COPIES not in shown(project, {"b.py": stub.format("size") + stub.format("url")})


def test_of_two_added_twins_one_is_the_copy(project):
    assert shown(project, {"a.py": SLUG, "b.py": RENAMED})[COPIES].text.count("% like") == 1


@pytest.mark.parametrize(
    "files, copies",
    [
        ({"lib/text.py": "", "b.py": SLUG}, True),
        ({"tests/test_b.py": SLUG}, True),
        ({"b.py": SLUG}, False),
    ],
)
def test_a_move_a_test_and_reuse_off_raise_no_alarm(build, files, copies):
    assert COPIES not in shown(build({"lib/text.py": SLUG}), files, copies=copies)


def test_a_changed_function_comes_whole_with_its_callers_and_the_conventions(build):
    found = shown(
        build({"CLAUDE.md": "Use cents."}),
        {"shop/cart.py": SHOP["shop/cart.py"].replace("sum", "max")},
        [5],
    )
    assert "Use cents." in found[CONVENTIONS].text
    assert "shop/cart.py:9 in receipt: return format_price(total(items))" in found[CALLERS].text
    assert "4| def total(items):\n5|     return max(" in found["shop/cart.py"].text


def handlers(count):
    return "".join(
        f"def view_{n}(user):\n    check_{n}(user)\n    return page({n})\n\n\n"
        for n in range(count)
    )


def test_what_added_lines_call_is_shown_with_the_constants_that_it_uses(build):
    clock = (
        "SCALE = 1000\n\n\ndef pause(millis):\n"
        "    sleep(millis / SCALE)\n\n\ndef unrelated():\n    pass\n"
    )
    added = {
        "shop/retry.py": (
            "from lib import clock\n\n\ndef retry(seconds):\n    clock.pause(seconds)\n"
        )
    }
    text = shown(build({"lib/clock.py": clock}), added, copies=False)["lib/clock.py"].text
    assert "4| def pause(millis):" in text
    assert "1| SCALE = 1000" in text
    assert "unrelated" not in text


def test_a_long_file_gives_the_neighbours_of_the_change_and_a_short_one_all_of_itself(project):
    long = shown(project, {"long.py": handlers(300)}, [501, 502, 503], copies=False)["long.py"].text
    assert "check_99(" in long
    assert "check_101(" in long
    assert "check_0(" not in long
    assert (
        "check_0("
        in shown(project, {"short.py": handlers(20)}, [98], copies=False)["short.py"].text
    )


def test_a_changed_constant_brings_the_functions_that_use_it(build):
    user = (
        "from limits import TIMEOUT\n\n\ndef wait():\n"
        "    millis = TIMEOUT * 1000\n    return poll(millis)\n"
    )
    found = shown(
        build({"wait.py": user}), {"limits.py": "TIMEOUT = 5000\nOTHER = 1\n"}, [1], copies=False
    )
    assert "6|     return poll(millis)" in found["wait.py"].text


@pytest.mark.parametrize("reuse", [True, False])
def test_a_helper_that_was_written_again_in_other_tokens_is_shown_unless_reuse_is_off(
    build, filler, reuse
):
    again = "def link(post):\n    return '/' + '-'.join(post.title.lower().strip().split())\n"
    found = shown(build({**filler, "lib/text.py": SLUG}), {"shop/links.py": again}, copies=reuse)
    assert COPIES not in found
    assert (HELPERS in found) == ("lib/text.py" in found) == reuse


@pytest.mark.parametrize("budget", [2_000, 8_000, 32_000])
def test_a_wide_change_stays_within_the_budget(build, filler, budget):
    changes = [
        {"path": path, "text": text, "added": list(range(2, 160, 4))}
        for path, text in filler.items()
    ]
    found = sections(Index(Project(str(build(filler)))), changes, budget, True)
    assert budget // 2 < sum(len(section.title) + len(section.text) for section in found) <= budget


def audit_brief(project, files):
    script = Script()
    with Client(project) as server:
        start = server.call("start", arguments=f"bugfix {REQUEST}")
        relay(server, start, script, lambda folder, step: write(folder, files))
    return script.briefs["audit:qa"]


def test_a_deletion_brings_its_function_and_what_the_deleted_line_called(build):
    body = "from state import ensure_idle\n\n\ndef tidy(user):\n" + "    step()\n" * 700
    state = "def ensure_idle(user):\n    assert user.is_idle\n"
    project = build({"state.py": state, "tidy.py": f"{body}    ensure_idle(user)\n    sweep()\n"})
    brief = audit_brief(project, {"tidy.py": f"{body}    sweep()\n"})
    assert "\n4| def tidy(user):" in brief
    assert "2|     assert user.is_idle" in brief


def test_a_removed_function_brings_the_code_that_still_calls_it(project):
    assert "shop/cart.py:9 in receipt" in audit_brief(
        project, {"shop/utils.py": "CURRENCY = 'EUR'\n"}
    )


def test_an_ignored_file_is_not_quoted_though_it_changed(build):
    assert "local.py" not in shown(build({".gitignore": "local.py\n"}), {"local.py": SLUG}, [3])


@pytest.mark.parametrize("level", ["advisory", "off"])
def test_auditors_are_told_of_a_copy_unless_reuse_is_off(build, level):
    configure({"reuse.level": level})
    brief = audit_brief(build({"lib/text.py": SLUG}), {"shop/keys.py": RENAMED})
    assert ("like slugify at lib/text.py:1" in brief) == (level != "off")
