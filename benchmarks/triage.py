"""Model calls that triage leads to, against always running `feature`.

The requests are real issues (an even sample of --cases), those of data/new_code, and the chores and
questions in data/chores.tsv, which a model wrote and labelled without seeing the rules. Each is
started through the real server, and the figure is the run's own count of calls with no second round
and no rework, on both sides.

Where the rules are unsure, the triage seat gets the answer that a model gave to that very brief,
kept in data/triage.json under the request's hash. A request without one is charged the call and a
whole `feature`; --briefs DIR writes out the briefs of those, to be answered.
"""

import argparse
import hashlib
import json
from collections import Counter
from pathlib import Path

from benchmarks.common import options, scratch_user
from benchmarks.new_code import records
from tests.support.client import Client
from tests.support.projects import cli, events, make_project, write

DATA = Path(__file__).parent / "data"
RECORDED = json.loads((DATA / "triage.json").read_text("utf-8"))


def sorted_by_product(server, request, briefs=None, preset=""):
    """The path taken, its calls, and whether a model was asked."""
    project, name = server.folder, hashlib.sha256(request.encode()).hexdigest()[:12]
    run = server.call("start", arguments=f"{preset} -- {request}")["run"]
    asked = [
        event["ticket"]
        for event in events(project, run, "ticketed")
        if event["call"][1] == "triage"
    ]
    for ticket in asked:
        if name in RECORDED:
            server.call("seat", ticket=ticket, answer=RECORDED[name])
        else:
            write(briefs or project.parent, {f"{name}.md": cli(project, "seat", ticket).stdout})
            cli(project, "seat", ticket, "--skip")
        server.call("advance", run=run)
    team = next(
        event["facts"] for event in events(project, run, "worked") if event["name"] == "team"
    )
    if "preset" not in team:
        return "no team", len(asked), bool(asked)
    server.call("decide", run=run, choice="cancel")
    return f"{team['preset']['name']} {team['depth']}", len(asked) + team["calls"][0], bool(asked)


def requests():
    rows = [line.split("\t") for line in (DATA / "chores.tsv").read_text("utf-8").splitlines()]
    groups = {"chores and questions": [(request, label == "risky") for label, request in rows]}
    new = records("cases.jsonl")
    groups["new features"] = [(case["request"], False) for case in new if case["faults"]]
    groups["new small changes"] = [(case["request"], False) for case in new if not case["faults"]]
    if options().cases:
        issues = Path(options().cases).read_text("utf-8").splitlines()
        sample = (
            json.loads(issues[number * len(issues) // len(rows)]) for number in range(len(rows))
        )
        on_risky_ground = ("/auth/", "/sessions/", "/migrations/")
        groups["issues"] = [
            (c["request"], any(w in f for w in on_risky_ground for f in c["files"])) for c in sample
        ]
    return groups


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--briefs")
    briefs, totals = parser.parse_known_args()[0].briefs, []
    with scratch_user() as folder, Client(make_project(Path(folder, "project"))) as server:
        feature = sorted_by_product(server, "add a wish list", preset="feature")[1]
        for name, group in requests().items():
            paths, calls, asked = zip(
                *(sorted_by_product(server, request, briefs) for request, _ in group)
            )
            totals += calls
            risky = [path for path, (_, flagged) in zip(paths, group) if flagged]
            waved = sum(path == "no team" or "quick" in path for path in risky)
            print(
                f"{len(group)} {name}: {sum(calls) / feature / len(group):.0%} of the calls; "
                f"{sum(asked)} asked a model"
            )
            print(f"  {dict(Counter(paths).most_common())}")
            print(f"  risky and sent down the quick path: {waved} of {len(risky)}")
    print(
        f"all {len(totals)}: {sum(totals) / feature / len(totals):.0%} of the calls of always "
        f"running feature"
    )


if __name__ == "__main__":
    main()
