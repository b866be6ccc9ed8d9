"""How many added functions the near-copy check points at, and how many seeded copies it finds.

Real changes are the commits of `--repository` (a clone of it is walked), and the steps between
consecutive releases in `--trees`, whose folders are named NAME-VERSION. There a function counts as
added if its file had no function of that name. `--pairs` prints what was pointed at, to be judged:
some are true copies, so the share is an upper bound on false alarms. A seeded copy is an existing
function of 6 to 40 lines, put in a new file under another name, with its assigned variables renamed
and its comments removed.
"""

import argparse
import random
import re
from itertools import groupby
from pathlib import Path

from benchmarks.common import options, scratch_user
from ensembra.scan.code.excerpts import span_of
from ensembra.scan.context.for_diff import edited
from ensembra.scan.context.near_copies import near_copies
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import FUNCTION
from ensembra.store.project import Project
from tests.support.projects import ROOT, git

BATCH = 10  # files in one change


def functions(index):
    return {
        path: [s for s in index.symbols(path) if s.kind == FUNCTION] for path, _ in index.sources
    }


def step(before, index, show):
    """How many functions were added, and how many of them were pointed at."""
    changes, total = [], 0
    for path, symbols in functions(index).items():
        old = {symbol.name for symbol in before.get(path, ())}
        spans = [
            span_of(path, index.lines(path), symbol) for symbol in symbols if symbol.name not in old
        ]
        added = [number for first, last in spans for number in range(first, last + 1)]
        changes += [{"path": path, "text": index.text(path), "added": added}] * bool(added)
        total += len(spans)
    batches = (edited(index, changes[at : at + BATCH]) for at in range(0, len(changes), BATCH))
    found = [copy for edits in batches for copy in near_copies(index, edits)]
    for added, original, likeness in found if show else ():
        print(
            f"  {likeness:.2f} {added.symbol.name} {added.place} ~ {original.symbol.name} "
            f"{original.place}"
        )
    return total, len(found)


def seeded(index):
    bodies = []
    for path, symbols in functions(index).items():
        spans = [(s, span_of(path, index.lines(path), s)[1]) for s in symbols if not s.indent]
        bodies += [
            (path, s.name, index.lines(path)[s.line - 1 : last])
            for s, last in spans
            if 5 <= last - s.line < 40
        ]
    sample, found = random.Random(0).sample(bodies, min(50, len(bodies))), 0
    for path, name, lines in sample:
        text = re.sub(r'(?s)""".*?"""|(?:# |// )[^\n]*', "", "\n".join(lines))
        for number, old in enumerate(
            [name, *sorted(set(re.findall(r"(?<![.\w])(\w+) :?= ", text)))]
        ):
            text = re.sub(rf"(?<![.\w]){re.escape(old)}\b", f"renamed{number}", text)
        change = {
            "path": "seeded" + Path(path).suffix,
            "text": text,
            "added": range(1, len(lines) + 1),
        }
        found += bool(near_copies(index, edited(index, [change])))
    return found, len(sample)


def report(name, counts):
    added, pointed = map(sum, zip(*counts))
    print(
        f"{name}: {pointed} of {added} added functions ({pointed / max(1, added):.1%}) in "
        f"{len(counts)} changes"
    )


def releases(trees, show):
    folders = [
        (*match.groups(), path)
        for path in trees.iterdir()
        if (match := re.fullmatch(r"(.+)-([\d.]+)", path.name))
    ]
    ordered = sorted(folders, key=lambda row: (row[0], list(map(int, row[1].split(".")))))
    for name, rows in groupby(ordered, key=lambda row: row[0]):
        counts, before = [], None
        for _, _, path in rows:
            index = Index(Project(str(path)))
            counts += [step(before, index, show)] if before else []
            before = functions(index)
        if counts:
            report(name, counts)
        print("{}: {} of {} seeded copies found".format(name, *seeded(index)))


def commits(repository, folder, show):
    git(folder, "clone", "-q", str(repository), "walked")
    clone, counts, before = Path(folder, "walked"), [], None
    for commit in git(
        clone, "rev-list", "--reverse", "--first-parent", "--max-count=200", "HEAD"
    ).split():
        git(clone, "checkout", "-q", commit)
        index = Index(Project(str(clone)))
        counts += [step(before, index, show)] if before else []
        before = functions(index)
    if counts:
        report(f"commits of {repository.name}", counts)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--repository", type=Path, default=ROOT)
    parser.add_argument("--pairs", action="store_true")
    own, trees = parser.parse_known_args()[0], options().trees
    with scratch_user() as folder:
        if (own.repository / ".git").exists():
            commits(own.repository.resolve(), folder, own.pairs)
        else:
            print("skipped commits: --repository must name a git repository")
        if trees:
            releases(Path(trees), own.pairs)
        else:
            print("skipped releases: needs --trees")


if __name__ == "__main__":
    main()
