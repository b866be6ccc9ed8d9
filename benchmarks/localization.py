"""How often the files that a real fix changed are among the first that the scan ranks.

No model is used. A case has a `request`, a `title` unless that is its first line, the `tree` that
it was filed against and the `files` of the fix; cases with a `group` are also reported by group.
Acc@k is the share whose files are all in the first k. The baseline is plain BM25 over the same
index's source files.

Besides `--cases`, there are two sets in data/localization, for the source releases in its
trees.tsv. Each case began as a hunk drawn at random from the changes between that release and a
later one, with a preference for hunks that add a condition. A model wrote the issue that a user
might have filed before it, mostly as a bare symptom, and passed over refactorings. So the file is
real and the text is model-written. No project is in both sets, and nothing is fitted to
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
# BM25's usual parameters, k1 and b.
SATURATION = 1.2
LENGTH_EFFECT = 0.75


def bm25(index, request):
    """Returns the source files that match, best first."""
    texts = {path: file.encoded for path, file in index.sources}
    average = sum(map(len, texts.values())) / len(texts)
    scores = defaultdict(float)
    for word in sorted(set(index.lexicon.encode(request))):
        counts = {path: text.count(word) for path, text in texts.items() if word in text}
        rarity = math.log(1 + (len(texts) - len(counts) + 0.5) / (len(counts) + 0.5))
        for path, count in counts.items():
            length = 1 - LENGTH_EFFECT + LENGTH_EFFECT * len(texts[path]) / average
            scores[path] += rarity * count / (count + SATURATION * length)
    return sorted(scores, key=scores.get, reverse=True)


RANKERS = {"scan": lambda index, request: Ranking(index, request).paths, "BM25": bm25}


def rankings(path, trees, ranker):
    """Yields each case whose tree is there, the form of its request, and the ranker's result."""
    by_tree = defaultdict(list)
    with open(path, encoding="utf-8") as lines:
        for case in map(json.loads, lines):
            by_tree[Path(trees, case["tree"])].append(case)
    for tree in filter(Path.is_dir, by_tree):
        index = Index(Project(str(tree)))
        for case in by_tree[tree]:
            title = case.get("title") or case["request"].partition("\n")[0]
            yield case, "request", ranker(index, case["request"])
            yield case, "title", ranker(index, title)


def last_place(files, ranked):
    """Returns the place, counted from 1, by which the ranking has all the files."""
    return max(ranked.index(file) + 1 if file in ranked else math.inf for file in files)


def accuracy(places):
    """Returns Acc@1 / 5 / 10 as text, from each case's `last_place`."""
    hits = [sum(place <= first for place in places) for first in (1, 5, 10)]
    return " / ".join(f"{100 * count / len(places):.1f}" for count in hits)


def report(path, trees):
    places = defaultdict(lambda: defaultdict(list))  # by group and ranker, then by form
    for name, ranker in RANKERS.items():
        for case, form, ranked in rankings(path, trees, ranker):
            for group in {"All", case.get("group", "All")}:
                places[group, name][form].append(last_place(case["files"], ranked))
    if not places:
        print(f"skipped {path.name}: --trees lacks its trees")
        return
    print(f"{path.name}: Acc@1 / 5 / 10, in percent")
    for (group, name), by_form in sorted(places.items()):
        figures = "; ".join(f"{form} {accuracy(found)}" for form, found in by_form.items())
        print(f"  {group} ({len(by_form['title'])} cases), {name}: {figures}")


def main():
    given = options()
    if not given.trees:
        print("skipped: needs --trees")
        return
    with scratch_user():
        if given.cases:
            report(Path(given.cases), given.trees)
        for path in sorted(DATA.glob("*.jsonl")):
            report(path, given.trees)


if __name__ == "__main__":
    main()
