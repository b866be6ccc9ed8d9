"""How often the files that a real fix changed are among the first that the scan ranks, with no model.

A case has a `request`, its `title`, the `tree` that it was filed against and the `files` of the fix; cases with a
`group` are also reported by group. Acc@k is the share whose files are all in the first k. The baseline is plain BM25
over the same index's source files.
"""

import json
import math
from collections import defaultdict
from pathlib import Path

from benchmarks.common import options, scratch_user
from ensembra.scan.index import Index
from ensembra.scan.ranking import Ranking
from ensembra.store.project import Project


def bm25(index, request):
    codes = {path: file.code for path, file in index.sources}
    average, scores = sum(map(len, codes.values())) / len(codes), defaultdict(float)
    for letter in sorted(set(index.lexicon.code(request))):
        counts = {path: code.count(letter) for path, code in codes.items() if letter in code}
        rarity = math.log(1 + (len(codes) - len(counts) + 0.5) / (len(counts) + 0.5))
        for path, count in counts.items():
            scores[path] += rarity * count / (count + 1.2 * (0.25 + 0.75 * len(codes[path]) / average))
    return sorted(scores, key=scores.get, reverse=True)


RANKERS = {"scan": lambda index, request: Ranking(index, request).paths, "BM25": bm25}


def accuracy(results):
    shares = (sum(set(wanted) <= set(ranked[:k]) for wanted, ranked in results) / len(results) for k in (1, 5, 10))
    return " / ".join(f"{share * 100:.0f}" for share in shares)


def main():
    given = options()
    if not (given.cases and given.trees):
        return print("skipped: needs --cases and --trees")
    by_tree = defaultdict(list)
    for case in map(json.loads, Path(given.cases).read_text("utf-8").splitlines()):
        by_tree[case["tree"]].append(case)
    results = defaultdict(lambda: defaultdict(list))
    with scratch_user():
        for tree, cases in by_tree.items():
            index = Index(Project(str(Path(given.trees, tree))))
            for case in cases:
                for name, ranker in RANKERS.items():
                    for field in ("request", "title"):
                        ranked = ranker(index, case[field])[:10]
                        for group in {"all", case.get("group", "all")}:
                            results[group, name][field].append((case["files"], ranked))
    print("Acc@1 / 5 / 10, in percent")
    for (group, name), found in sorted(results.items()):
        figures = "; ".join(f"{field} {accuracy(rows)}" for field, rows in found.items())
        print(f"{group} ({len(found['title'])} cases), {name}: {figures}")
    return None


if __name__ == "__main__":
    main()
