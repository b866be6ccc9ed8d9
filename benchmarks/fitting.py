"""Fits the ranking's weights, and says how well such a fit holds on projects that it did not see. Needs SciPy.

It uses data/localization/fitted.jsonl and `--cases`, whose cases count three times because people wrote them. It makes
the fixed files likeliest under a softmax of the candidates' scores. The present weights choose the candidates, so copy
the result into scan/ranking.py and run it again until it settles. For the cross-validation, each third of the projects
is ranked with weights fitted to the rest.
"""

import re

from benchmarks.common import options, scratch_user
from benchmarks.localization import DATA, accuracy, rankings
from ensembra.scan.ranking.ranking import CANDIDATES, TRAITS, WEIGHTS, Ranking


def rows_of(index, request):
    """By candidate, its signals and then its traits."""
    ranking = Ranking(index, request)
    return {
        path: [
            *(ranking.evidence[name].get(path, 0) for name in WEIGHTS),
            *ranking.traits.get(path, [0] * len(TRAITS)),
        ]
        for path in ranking.candidates
    }


def fit(samples):
    import numpy as np
    from scipy.optimize import minimize
    from scipy.special import logsumexp

    table = np.zeros((len(samples), CANDIDATES, len(WEIGHTS) + len(TRAITS)))
    wanted = np.zeros(table.shape[:2], bool)
    for at, (_, case, _, rows) in enumerate(samples):
        for place, (path, row) in enumerate(rows.items()):
            table[at, place], wanted[at, place] = row, path in case["files"]
    reachable = wanted.sum(1) == [len(case["files"]) for _, case, _, _ in samples]
    counts = wanted.any(1) * np.array([3 if source == "--cases" else 1 for source, *_ in samples])
    signals, traits = np.split(table, [len(WEIGHTS)], axis=2)

    def scored(weights):
        return signals @ weights[: len(WEIGHTS)] * np.exp(traits @ weights[len(WEIGHTS) :])

    def loss(weights, counted):
        scores = scored(weights)
        surprise = logsumexp(scores, 1) - (scores * wanted).sum(1) / wanted.sum(1).clip(1)
        # The cases leave out examples and second languages, so unrestrained the fit would rule such files out.
        return (
            np.average(surprise, weights=counted)
            + 0.0125 * np.square(weights[len(WEIGHTS) :]).sum()
        )

    def fitted(counted):
        neutral = [1.0] * len(WEIGHTS) + [0.0] * len(TRAITS)
        bounds = [(0, None)] * len(WEIGHTS) + [(None, None)] * len(TRAITS)
        return minimize(loss, neutral, (counted,), "L-BFGS-B", bounds=bounds, tol=1e-6).x

    projects = sorted({re.sub(r"-\d.*", "", case["tree"]) for _, case, _, _ in samples})
    thirds = np.array(
        [projects.index(re.sub(r"-\d.*", "", case["tree"])) % 3 for _, case, _, _ in samples]
    )
    places = np.full(len(samples), np.inf)
    for third in range(3):
        scores = scored(fitted(counts * (thirds != third)))
        lowest = np.where(wanted, scores, np.inf).min(1, keepdims=True)
        np.copyto(places, (scores >= lowest).sum(1), where=reachable & (thirds == third))
    return fitted(counts).round(2).tolist(), places


def main():
    given = options()
    if not (given.cases and given.trees):
        return print("skipped: needs --cases and --trees")
    sources = {"--cases": given.cases, "fitted.jsonl": DATA / "fitted.jsonl"}
    with scratch_user():
        samples = [
            (name, *found)
            for name, path in sources.items()
            for found in rankings(path, given.trees, rows_of)
        ]
    if {name for name, *_ in samples} != set(sources):
        return print("skipped: --trees lacks the trees of --cases or of fitted.jsonl")
    weights, places = fit(samples)
    print("WEIGHTS =", dict(zip(WEIGHTS, weights)))
    print("TRAITS =", dict(zip(TRAITS, weights[len(WEIGHTS) :])))
    print("Cross-validated Acc@1 / 5 / 10, in percent")
    for key in dict.fromkeys((name, form) for name, _, form, _ in samples):
        print(
            f"  {', '.join(key)}: {accuracy([p for p, s in zip(places, samples) if (s[0], s[2]) == key])}"
        )
    return None


if __name__ == "__main__":
    main()
