"""Model calls that triage leads to, against always running `feature`.

Half of the requests are real issues (an even sample of --cases), and half are the small chores and questions in
data/chores.tsv, whose `risky` labels are model-labelled. Each is started through the real command line, and the
figure is the run's own count of calls with no second round and no rework, on both sides. No model is asked: where
the rules are unsure, the request is charged the triage call and a whole `feature`, which is the worst case.
"""

import json
from collections import Counter
from pathlib import Path

from benchmarks.common import options, scratch_user
from tests.support.projects import cli, cli_json, events, make_project


def sorted_by_product(project, request, *preset):
    step = cli_json(project, "run", *preset, "--", request)
    asked = [event for event in events(project, step["run"], "ticketed") if event["call"][1] == "triage"]
    if asked:
        cli(project, "seat", asked[0]["ticket"], "--skip")
        cli(project, "resume", step["run"])
    team = next(event["facts"] for event in events(project, step["run"], "worked") if event["name"] == "team")
    cli(project, "resume", step["run"], "--cancel")
    path = f"{team['preset']['name']} {team['depth']}" if "preset" in team else "no team"
    return ("unsure" if asked else path), len(asked) + team.get("calls", [0])[0]


def main():
    rows = [
        line.split("\t") for line in (Path(__file__).parent / "data" / "chores.tsv").read_text("utf-8").splitlines()
    ]
    groups = {"chores and questions": [(request, label == "risky") for label, request in rows]}
    if options().cases:
        issues = Path(options().cases).read_text("utf-8").splitlines()
        groups["issues"] = [
            (json.loads(issues[n * len(issues) // len(rows)])["request"], False) for n in range(len(rows))
        ]
    with scratch_user() as folder:
        project = make_project(Path(folder, "project"))
        feature = sorted_by_product(project, "add a wish list", "feature")[1]
        totals = []
        for name, requests in groups.items():
            results = [(*sorted_by_product(project, request), risky) for request, risky in requests]
            totals += [calls for _, calls, _ in results]
            waved = sum(risky and (path == "no team" or "quick" in path) for path, _, risky in results)
            share = sum(calls for _, calls, _ in results) / feature / len(results)
            print(f"{len(results)} {name}: {share:.0%} of the calls")
            print(f"  {dict(Counter(path for path, _, _ in results).most_common())}")
            print(f"  risky and sent down the quick path: {waved} of {sum(risky for _, risky in requests)}")
        print(f"all {len(totals)}: {sum(totals) / feature / len(totals):.0%} of the calls of always running feature")


if __name__ == "__main__":
    main()
