"""How often the files that a real fix changed are among the first that the scan ranks, with no model.

A case has a `request`, a `title` unless that is its first line, the `tree` that it was filed against and the `files` of
the fix; cases with a `group` are also reported by group. Acc@k is the share whose files are all in the first k. The
baseline is plain BM25 over the same index's source files.

Besides `--cases`, there are two sets in data/localization, for the source releases in its trees.tsv. Each case began as
a hunk drawn at random from the changes between that release and a later one, with a preference for hunks that add a
condition. A model wrote the issue that a user might have filed before it, mostly as a bare symptom, and passed over
refactorings. So the file is real and the text is model-written. No project is in both sets, and nothing is fitted to
held-out.jsonl.
"""

import json
import math
from collections import defaultdict
from pathlib import Path

from benchmarks.common import options, scratch_user
from ensembra.scan.index.index import Index
from ensembra.scan.ranking.ranking import Ranking
from ensembra.store.project import Project

DATA = Path(__file__).parent / "data" / "localization"


def bm25(index, request):
    codes = {path: file.code for path, file in index.sources}
    average, scores = sum(map(len, codes.values())) / len(codes), defaultdict(float)
    for letter in sorted(set(index.lexicon.code(request))):
        counts = {path: code.count(letter) for path, code in codes.items() if letter in code}
        rarity = math.log(1 + (len(codes) - len(counts) + 0.5) / (len(counts) + 0.5))
        for path, count in counts.items():
            scores[path] += (
                rarity * count / (count + 1.2 * (0.25 + 0.75 * len(codes[path]) / average))
            )
    return sorted(scores, key=scores.get, reverse=True)


RANKERS = {"scan": lambda index, request: Ranking(index, request).paths, "BM25": bm25}


def rankings(path, trees, ranker):
    """Each case whose tree is there, the form of its request, and what the ranker makes of it."""
    by_tree = defaultdict(list)
    with open(path, encoding="utf-8") as lines:
        for case in map(json.loads, lines):
            by_tree[Path(trees, case["tree"])].append(case)
    for tree in filter(Path.is_dir, by_tree):
        index = Index(Project(str(tree)))
        for case in by_tree[tree]:
            yield case, "request", ranker(index, case["request"])
            yield (
                case,
                "title",
                ranker(index, case.get("title") or case["request"].partition("\n")[0]),
            )


def accuracy(places):
    """Of the place at which each case has all its files."""
    return " / ".join(
        f"{100 * sum(place <= k for place in places) / len(places):.1f}" for k in (1, 5, 10)
    )


def report(path, trees):
    places = defaultdict(lambda: defaultdict(list))
    for name, ranker in RANKERS.items():
        for case, form, paths in rankings(path, trees, ranker):
            place = max(
                paths.index(file) + 1 if file in paths else math.inf for file in case["files"]
            )
            for group in {"All", case.get("group", "All")}:
                places[group, name][form].append(place)
    print(
        f"{path.name}: Acc@1 / 5 / 10, in percent"
        if places
        else f"skipped {path.name}: --trees lacks its trees"
    )
    for (group, name), found in sorted(places.items()):
        figures = "; ".join(f"{form} {accuracy(rows)}" for form, rows in found.items())
        print(f"  {group} ({len(found['title'])} cases), {name}: {figures}")


def main():
    given = options()
    if not given.trees:
        return print("skipped: needs --trees")
    with scratch_user():
        for path in [*map(Path, filter(None, [given.cases])), *sorted(DATA.glob("*.jsonl"))]:
            report(path, given.trees)
    return None


if __name__ == "__main__":
    main()
