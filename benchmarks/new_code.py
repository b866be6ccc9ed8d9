"""The audit on code that no model had seen: what each kind of review names and sends back.

`data/new_code/README.md` says how the cases were made. With no arguments, this prints the figures
from the recorded answers. To play the cases anew, open each one's review by hand:

    python -m benchmarks.new_code --checkouts DIR --into DIR [--group unseen] [-- REVIEW'S OPTIONS]

`--checkouts` holds a clone of each project, under the last part of its name. Each review then waits
for `ensembra seat` in a folder of its own under `--into`. Whoever plays must not see the data.
"""

import argparse
import json
from pathlib import Path

from ensembra.features.audition.scratch_review import PROVIDERS_OFF, configure, on_one_chain
from ensembra.providers import HAND
from ensembra.store.config.configuration import Configuration
from ensembra.store.project import Project
from tests.support.projects import cli, git

DATA = Path(__file__).parent / "data" / "new_code"
# Each row of the table pools these recorded reviews, or only one role's findings in them.
ROWS = {
    "The reviewer of 0.1.0": (["single1"], None),
    "That reviewer, three times": (["single1", "single2", "single3"], None),
    "Quick depth, by reading": (["quick"], None),
    "qa alone, by reading": (["reading"], "qa"),
    "The team, by reading": (["reading"], None),
    "qa alone, with probes": (["probes"], "qa"),
    "The team, with probes": (["probes"], None),
}


def records(name):
    return [json.loads(line) for line in (DATA / name).read_text("utf-8").splitlines()]


def apply(case, folder):
    """Makes the case's change. An edit is a place, how many lines go there, and the new text."""
    for path, edits in case["edits"].items():
        file = Path(folder, path)
        lines = file.read_bytes().splitlines(keepends=True) if file.exists() else []
        for start, deleted, added in reversed(edits):
            lines[start : start + deleted] = [added.encode()]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"".join(lines))


def open_review(case, checkouts, folder, options):
    source = Path(checkouts, case["project"].rpartition("/")[2]).resolve()
    git(".", "clone", "-q", "--shared", "--no-checkout", source, folder)
    git(folder, "checkout", "-q", case["commit"])
    apply(case, folder)
    project = Project(str(folder))
    roles = Configuration(project, trusted=False).roles
    configure(project, {**PROVIDERS_OFF, **on_one_chain(roles, [HAND])})
    print(folder, cli(folder, "review", *options, "--", case["request"]).stdout, sep="\n")


def faults_in(findings):
    return {number for finding in findings for number in finding["faults"]}


def score(cases, reviews, arms, role=None):
    """Returns the counts of one row."""
    total = dict.fromkeys(["faults", "named", "blocking", "calls", "sound", "blocked", "false"], 0)
    for case in cases:
        held = [reviews[case["id"], arm] for arm in arms if (case["id"], arm) in reviews]
        found = [each for one in held for each in one["findings"] if role in (None, each["role"])]
        blocking = [finding for finding in found if finding["blocks"]]
        if case["faults"]:
            total["faults"] += len(case["faults"])
            total["named"] += len(faults_in(found))
            total["blocking"] += len(faults_in(blocking))
            total["calls"] += sum(review["calls"] for review in held) if role is None else 1
        else:
            total["sound"] += 1
            total["blocked"] += bool(blocking)
            total["false"] += bool(blocking) and not any(each["is_real"] for each in blocking)
    return total


def print_figures(cases):
    reviews = {(review["case"], review["arm"]): review for review in records("reviews.jsonl")}
    faulty = sum(bool(case["faults"]) for case in cases)
    for name, (arms, role) in ROWS.items():
        if (cases[0]["id"], arms[-1]) not in reviews:  # the harder cases have only some rows
            continue
        row = score(cases, reviews, arms, role)
        print(
            f"{name:27} of {row['faults']} faults, named {row['named']:2} and blocking "
            f"{row['blocking']:2}, in {row['calls'] / faulty:.1f} calls; of {row['sound']} sound "
            f"changes, blocked {row['blocked']}, {row['false']} for no real fault"
        )
    plans = [plan for plan in records("plans.jsonl") if plan["case"] in {c["id"] for c in cases}]
    for depth in dict.fromkeys(plan["depth"] for plan in plans):
        own = [plan for plan in plans if plan["depth"] == depth]
        print(
            f"Plans at {depth} depth: {sum(len(plan['headed_off']) for plan in own)} faults headed "
            f"off, with {sum(plan['bytes'] for plan in own) / len(own) / 1000:.1f} kB written each"
        )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--checkouts")
    parser.add_argument("--into")
    parser.add_argument("--group", choices=["seen", "unseen", "harder"])
    given, rest = parser.parse_known_args()
    cases = [case for case in records("cases.jsonl") if given.group in (None, case["group"])]
    if not (given.checkouts and given.into):
        for is_harder, title in ((False, "Clearly worded"), (True, "Harder")):
            chosen = [case for case in cases if (case["group"] == "harder") == is_harder]
            if chosen:
                print(f"{title} requests")
                print_figures(chosen)
        return
    options = rest[rest.index("--") + 1 :] if "--" in rest else []
    for case in cases:
        open_review(case, given.checkouts, Path(given.into, case["id"]).resolve(), options)


if __name__ == "__main__":
    main()
