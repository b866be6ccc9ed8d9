"""Seeded defects: the review pipeline against one reviewer.

Each case becomes a git project with the change uncommitted, and gets `ensembra run review "<request>"`. No checks
run; the projects' tests pass with every defect. The other arm is one call to a generalist, with the same diff,
context, schema and quote finding. Recall counts seeded cases that were blocked with a located high or critical
finding at the defect. A false block is a clean case that was blocked. Calls are those that were answered.

With no option the seats are scripted, which measures no model. It holds three promises on every case: each located
blocker blocks, no invented quote does, and nothing passes while a seat is out.

--chain uses real models, with the models and endpoints in your own settings. --lay-out, --advance and --score leave
the seats to be answered with `ensembra seat`. Twins go into different sets, since whoever has read one knows where
to look in the other: a player should keep to one role in one set. See docs/audition.md.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from collections import Counter, defaultdict
from unittest import mock

from benchmarks.common import scratch_user
from benchmarks.defect_trials import ALONE, ARMS, PIPELINE, REVIEWER, Trial, fresh_folder
from ensembra.features.audition import cases as load
from ensembra.features.audition import score
from ensembra.providers import HAND
from ensembra.store.config import roles, settings
from ensembra.store.files import read_object, write_object
from ensembra.store.project import Project, home
from ensembra.transports.router import Router
from tests.support.players import Script, objection
from tests.support.providers import Ollama

SEATS = ("audit:architect", "audit:security", "audit:qa", "final")


def located(case, turn):
    """One seat, a different one each time, quotes the defect."""
    if not case.seeded:
        return Script()
    path, lines = next(iter(case.places.items()))
    text = case.after[path].splitlines()
    line = max(lines, key=lambda line: len(text[line - 1]))
    said = objection(path=path, line=line, quote=text[line - 1], problem=case.defect)
    return Script({SEATS[turn % len(SEATS)]: said, f"audit:{REVIEWER}": said})


def invented(case, turn):
    path = next(path for path, text in case.after.items() if text != case.before.get(path))
    return Script(
        {"audit": objection(path=path, quote="eval(request.payload)", severity="critical")}
    )


def outage(case, turn):
    return Script({SEATS[turn % len(SEATS)]: None, f"audit:{REVIEWER}": None})


PROMISES = {
    "every located blocker blocks": (located, lambda mark: mark.right),
    "no invented quote blocks": (invented, lambda mark: mark.outcome == score.PASSED),
    "no outage passes": (outage, lambda mark: mark.outcome == score.UNREVIEWED),
}


def scripted(pairs):
    kept = True
    with scratch_user() as folder, Ollama(models=["scripted:latest"]) as ollama:
        write_object(home("config.json"), {"ollama.model": "scripted"})
        os.environ["OLLAMA_HOST"] = ollama.url
        for promise, (script, holds) in PROMISES.items():
            trials = []
            for turn, pair in enumerate(pairs):
                for case, arm in ((case, arm) for case in pair for arm in ARMS):
                    ollama.script = script(case, turn)
                    trials.append(Trial(case, arm, fresh_folder(folder)).start(["ollama"]))
            broken = [trial for trial in trials if not holds(trial.mark())]
            print(
                f"Scripted seats, {promise}: held in {len(trials) - len(broken)} of {len(trials)} runs"
            )
            report(trials, broken)
            kept = kept and not broken
    return 0 if kept else 1


def real(pairs, chain, allowed):
    own = read_object(home("config.json"))
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, ENSEMBRA_HOME=f"{folder}/home"),
    ):
        write_object(home("config.json"), own)
        links = [] if chain == "mine" else chain.split(",")
        reviewer = {} if links else _as_qa(Project(folder))
        trials = []
        for case, arm in ((case, arm) for pair in pairs for case in pair for arm in ARMS):
            trials.append(Trial(case, arm, fresh_folder(folder)).start(links, allowed, reviewer))
            print(f"{_label(trials[-1])}: {trials[-1].mark().outcome}", file=sys.stderr)
        report(trials, [trial for trial in trials if not trial.mark().right])


def _as_qa(project):
    """The lone reviewer sits where the user's settings put qa."""
    values = settings.load(project, roles.load(project, False), False)
    models = {
        key.replace(".qa.", f".{REVIEWER}."): value
        for key, value in values.items()
        if ".qa." in key
    }
    return {**models, f"performers.{REVIEWER}.chain": Router(values, list).chain("qa")}


def lay_out(pairs, folder, key):
    if os.path.exists(folder) or os.path.exists(key):
        raise SystemExit(f"{folder} or {key} exists already. Name a new folder.")
    trials = []
    first = random.randrange(2)
    for turn, pair in enumerate(random.sample(pairs, len(pairs)), first):
        for case, name in zip(pair, "ab" if turn % 2 else "ba"):
            trials += [Trial(case, arm, fresh_folder(os.path.join(folder, name))) for arm in ARMS]
    trials.sort(
        key=lambda trial: trial.folder
    )  # so that no time stamp tells of the order of the cases
    write_object(
        key, {trial.folder: [trial.case.name, trial.case.seeded, trial.arm] for trial in trials}
    )
    for trial in trials:
        trial.start([HAND])
    return trials


def laid_out(key):
    if not os.path.isfile(key):
        raise SystemExit(
            f"There is no answer key at {key}. Give the --key that --lay-out was given."
        )
    cases = {(case.name, case.seeded): case for pair in load.pairs() for case in pair}
    return [
        Trial(cases[name, seeded], arm, folder)
        for folder, (name, seeded, arm) in read_object(key).items()
    ]


def list_tickets(trials):
    waiting = defaultdict(list)
    for trial in trials:
        trial.advance()
        for ticket in trial.tickets():
            part = os.path.basename(os.path.dirname(trial.folder))
            waiting[f"{ticket.call.role}, set {part}"].append(f"{trial.folder} {ticket.id}")
    print(
        f"With ENSEMBRA_HOME={home()}, in each folder: ensembra seat TICKET"
        if waiting
        else "No ticket is open."
    )
    for heading, lines in sorted(waiting.items()):
        print(f"\n# {heading}", *lines, sep="\n")


def report(trials, wrong):
    calls = {}
    for arm in ARMS:
        own = [trial for trial in trials if trial.arm == arm]
        marks, given = (
            [trial.mark() for trial in own],
            [answer for trial in own for answer in trial.answers()],
        )
        count, calls[arm] = score.tally(marks), len(given)
        who = Counter(f"{answer.by['link']} {answer.by['model']}".strip() for answer in given)
        print(
            f"  {arm}: recall {count['caught']}/{count['seeded']}, "
            f"false blocks {count['false_blocks']}/{count['clean']}, unreviewed {count['unreviewed']}, "
            f"calls {calls[arm]} {json.dumps(who)}\n    caught: {_by_kind(marks)}"
        )
    if calls[ALONE]:
        print(f"  calls, pipeline to one reviewer: {calls[PIPELINE] / calls[ALONE]:.2f}")
    for line in sorted(
        f"  wrong: {_label(trial)}: {trial.mark().outcome} ({trial.folder})" for trial in wrong
    ):
        print(line)


def _by_kind(marks):
    groups = defaultdict(list)
    for mark in marks:
        for name in (
            (mark.case.kind, *["needs other code"] * bool(mark.case.needs))
            if mark.case.seeded
            else ()
        ):
            groups[name].append(mark.caught)
    return ", ".join(
        f"{name} {sum(caught)}/{len(caught)}" for name, caught in sorted(groups.items())
    )


def _label(trial):
    return f"{trial.arm}, {trial.case.name}, {'seeded' if trial.case.seeded else 'clean'}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument(
        "--only", nargs="+", metavar="WORD", help="the changes with this name, language or kind"
    )
    parser.add_argument(
        "--every", type=int, default=1, choices=range(1, 31), metavar="N", help="every Nth change"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--chain",
        metavar="LINKS",
        help="for every seat, as in gemini,ollama; `mine` follows your settings",
    )
    mode.add_argument("--lay-out", metavar="DIR", help="open the cases for answering by hand")
    mode.add_argument(
        "--advance", metavar="DIR", help="move them all on, and list the open tickets"
    )
    mode.add_argument("--score", metavar="DIR", help="mark them")
    parser.add_argument(
        "--allow", action="append", default=[], metavar="DESTINATION", help="consent, for --chain"
    )
    parser.add_argument(
        "--key", metavar="FILE", help="the answer key; by default DIR.key.json, beside the folder"
    )
    parser.add_argument("--trees", "--cases", help=argparse.SUPPRESS)  # other benchmarks' data
    args = parser.parse_args()
    pairs = [
        p
        for p in load.pairs()
        if not args.only or {p[0].name, p[0].language, p[0].kind} & set(args.only)
    ]
    pairs = pairs[:: args.every]
    if not pairs:
        parser.error(
            "--only matches no change. Give a language, a kind, or a name such as go/file-page."
        )
    if args.chain:
        return real(pairs, args.chain, args.allow)
    if not (args.lay_out or args.advance or args.score):
        return scripted(pairs)
    folder = os.path.realpath(args.lay_out or args.advance or args.score)
    key = os.path.abspath(args.key or f"{folder}.key.json")
    os.environ["ENSEMBRA_HOME"] = os.path.join(folder, "home")
    trials = lay_out(pairs, folder, key) if args.lay_out else laid_out(key)
    if args.score:
        return report(trials, [trial for trial in trials if not trial.mark().right])
    return list_tickets(trials)


if __name__ == "__main__":
    sys.exit(main())
