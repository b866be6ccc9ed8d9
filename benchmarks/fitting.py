"""Fits the ranking's weights, and says how well such a fit holds on projects that it did not see.

Needs SciPy. It uses data/localization/fitted.jsonl and `--cases`, whose cases count three times
because people wrote them. It makes the fixed files likeliest under a softmax of the candidates'
scores. The present weights choose the candidates, so copy the result into scan/ranking/ranking.py
and run it again until it settles. For the cross-validation, each third of the projects is ranked
with weights fitted to the rest.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from benchmarks.common import options, scratch_user
from benchmarks.localization import DATA, accuracy, rankings
from ensembra.scan.ranking.ranking import CANDIDATES, TRAITS, WEIGHTS, Ranking

BY_PEOPLE = "--cases"
BY_PEOPLE_COUNTS = 3
FOLDS = 3
# The cases leave out examples and second languages, so unrestrained the fit would rule such files
# out.
TRAIT_PENALTY = 0.0125


class Sample(NamedTuple):
    source: str  # the set of cases that it is from
    form: str  # the whole request, or its title
    project: str
    fixed: list[str]  # the files of the real fix
    rows: dict[str, list[float]]  # by candidate


def rows_of(index, request):
    """Returns, by candidate, its clues and then its traits."""
    ranking = Ranking(index, request)
    rows = {}
    for path in ranking.candidates:
        clues = [ranking.evidence[name].get(path, 0) for name in WEIGHTS]
        traits = ranking.traits.get(path, [0] * len(TRAITS))
        rows[path] = [*clues, *traits]
    return rows


def fit(samples):
    """Returns the weights, and for each sample the cross-validated place of its last fixed file."""
    import numpy as np
    from scipy.optimize import minimize
    from scipy.special import logsumexp

    table = np.zeros((len(samples), CANDIDATES, len(WEIGHTS) + len(TRAITS)))
    is_fixed = np.zeros(table.shape[:2], bool)
    for at, sample in enumerate(samples):
        for place, (path, row) in enumerate(sample.rows.items()):
            table[at, place] = row
            is_fixed[at, place] = path in sample.fixed
    reachable = is_fixed.sum(1) == [len(sample.fixed) for sample in samples]
    worth = [BY_PEOPLE_COUNTS if sample.source == BY_PEOPLE else 1 for sample in samples]
    counts = np.where(is_fixed.any(1), worth, 0)
    clues, traits = np.split(table, [len(WEIGHTS)], axis=2)

    def scored(weights):
        return clues @ weights[: len(WEIGHTS)] * np.exp(traits @ weights[len(WEIGHTS) :])

    def loss(weights, counted):
        scores = scored(weights)
        surprise = logsumexp(scores, 1) - (scores * is_fixed).sum(1) / is_fixed.sum(1).clip(1)
        penalty = TRAIT_PENALTY * np.square(weights[len(WEIGHTS) :]).sum()
        return np.average(surprise, weights=counted) + penalty

    def best_weights(counted):
        neutral = [1.0] * len(WEIGHTS) + [0.0] * len(TRAITS)
        bounds = [(0, None)] * len(WEIGHTS) + [(None, None)] * len(TRAITS)
        return minimize(loss, neutral, (counted,), "L-BFGS-B", bounds=bounds, tol=1e-6).x

    projects = sorted({sample.project for sample in samples})
    folds = np.array([projects.index(sample.project) % FOLDS for sample in samples])
    places = np.full(len(samples), np.inf)
    for fold in range(FOLDS):
        held_out = folds == fold
        scores = scored(best_weights(np.where(held_out, 0, counts)))
        lowest = np.where(is_fixed, scores, np.inf).min(1, keepdims=True)
        np.copyto(places, (scores >= lowest).sum(1), where=reachable & held_out)
    return best_weights(counts).round(2).tolist(), places


def samples_of(source, path, trees):
    for case, form, rows in rankings(path, trees, rows_of):
        project = re.sub(r"-\d.*", "", case["tree"])
        yield Sample(source, form, project, case["files"], rows)


def main():
    given = options()
    if not (given.cases and given.trees):
        print("skipped: needs --cases and --trees")
        return
    sources = {BY_PEOPLE: given.cases, "fitted.jsonl": DATA / "fitted.jsonl"}
    samples = []
    with scratch_user():
        for source, path in sources.items():
            samples += samples_of(source, path, given.trees)
    if {sample.source for sample in samples} != set(sources):
        print("skipped: --trees lacks the trees of --cases or of fitted.jsonl")
        return
    weights, places = fit(samples)
    print("WEIGHTS =", dict(zip(WEIGHTS, weights)))
    print("TRAITS =", dict(zip(TRAITS, weights[len(WEIGHTS) :])))
    print("Cross-validated Acc@1 / 5 / 10, in percent")
    by_group = defaultdict(list)
    for sample, place in zip(samples, places):
        by_group[f"{sample.source}, {sample.form}"].append(place)
    for group, found in by_group.items():
        print(f"  {group}: {accuracy(found)}")


if __name__ == "__main__":
    main()
