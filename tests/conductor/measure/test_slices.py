import random
import re
from collections import Counter

import pytest

from ensembra.conductor.measure import slices
from ensembra.pipeline.risk.file_change import Change, Hunk

ROOM = 400_000


def changed(path, count, apart=1):
    """Returns a file to which `count` lines were added, each `apart` lines after the last."""
    new = [f"{path} line {number} of a usual length;" for number in range(count * apart)]
    old = [line for number, line in enumerate(new) if number % apart]
    hunks = [
        Hunk(range(n * (apart - 1), n * (apart - 1)), range(n * apart, n * apart + 1))
        for n in range(count)
    ]
    return Change(path, "modified", path, old, new, hunks)


def paths_in(part):
    return {section.title.split()[2] for section in part}


def added_in(part):
    return [line for section in part for line in re.findall(r"(?m)^\d+\|\+(.*)", section.text)]


@pytest.mark.parametrize(
    "module, test",
    [
        ("shop/{}.py", "tests/test_{}.py"),
        ("src/{}.ts", "test/{}.spec.ts"),
        ("src/{}/index.js", "__tests__/{}.test.js"),
        ("{}.go", "{}_test.go"),
        ("lib/{}.rb", "spec/{}_spec.rb"),
        ("src/main/java/{}.java", "src/test/java/{}Test.java"),
    ],
)
def test_a_module_stays_with_its_tests(module, test):
    pairs = [{module.format(name), test.format(name)} for name in ("cart", "latest", "tax")]
    changes = [changed(path, 250) for path in sorted(set.union(*pairs))]
    assert [paths_in(part) for part in slices.parts(changes, ROOM)] == pairs


@pytest.mark.parametrize("seed", range(25))
def test_every_changed_line_is_in_one_slice_and_each_slice_fits(seed):
    chance = random.Random(seed)
    changes = [
        changed(name.format(number), chance.choice((1, 30, 200, 1500)), chance.choice((1, 3)))
        for number in range(chance.randrange(1, 5))
        for name in ("a/m{}.py", "tests/test_m{}.py", "docs/{}.md")
    ]
    room = chance.choice((8_000, 60_000, ROOM))
    parts = slices.parts(changes, room)
    due = [line for change in changes for line in change.added_text.split("\n")]
    assert Counter(line for part in parts for line in added_in(part)) == Counter(due)
    assert all(part and sum(len(section.text) for section in part) <= room for part in parts)


def test_four_hundred_lines_are_one_slice_however_scattered():
    changes = [changed(f"m{number}.py", 20, apart=12) for number in range(20)]
    assert len(slices.parts(changes, ROOM)) == 1


def test_no_slice_is_a_few_leftover_files():
    parts = slices.parts([changed(f"m{number:02}.py", 50) for number in range(13)], ROOM)
    assert sorted(len(paths_in(part)) for part in parts) == [6, 7]


def test_one_huge_module_is_cut_up():
    sizes = [len(added_in(part)) for part in slices.parts([changed("m.py", 2400)], ROOM)]
    assert len(sizes) == 4
    assert max(sizes) < 800


def test_slices_grow_to_stay_within_a_number():
    changes = [changed(f"m{number}.py", 500) for number in range(8)]
    assert [len(paths_in(part)) for part in slices.parts(changes, ROOM, most=2)] == [4, 4]


def test_whole_hunks_do_not_take_slices_past_the_number():
    old = [f"old {number}" for number in range(3000)]
    new = [f"new {n}" if n % 1000 < 300 else line for n, line in enumerate(old)]
    hunks = [Hunk(range(at, at + 300), range(at, at + 300)) for at in (0, 1000, 2000)]
    parts = slices.parts([Change("m.py", "modified", "m.py", old, new, hunks)], ROOM, most=2)
    assert len(parts) <= 2
    assert sum(len(added_in(part)) for part in parts) == 900


def test_no_change_has_no_slice():
    assert slices.parts([], ROOM) == []
