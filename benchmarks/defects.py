"""Seeded defects: the review pipeline against one reviewer.

Each case becomes a git project with the change uncommitted, and gets `ensembra run review
"<request>"`. No checks run; the projects' tests pass with every defect. The other arm is one call
to a generalist, with the same diff, context, schema and quote finding. Recall counts seeded cases
that were blocked with a located high or critical finding at the defect. A false block is a clean
case that was blocked. Calls are those that were answered.

With no option the seats are scripted, which measures no model. It holds three promises on every
case: each located blocker that the final auditor agrees with blocks, no invented quote does, and
nothing passes while a seat is out.

--chain uses real models, with the models and endpoints in your own settings. --lay-out, --advance
and --score leave the seats to be answered with `ensembra seat`. Twins go into different sets, since
whoever has read one knows where to look in the other: a player should keep to one role in one set.
See docs/audition.md.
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
from benchmarks.defect_trials import ALONE, ARMS, PIPELINE, REVIEWER, Trial, trials_of
from ensembra.features.audition import cases, score
from ensembra.providers import HAND
from ensembra.store.config.configuration import Configuration
from ensembra.store.files import read_object, write_object
from ensembra.store.project import Project, home
from ensembra.transports.router import Router
from tests.support.players import Script, objection, upholding
from tests.support.providers import Ollama

SEATS = ("audit:qa", "final")  # those that read every change
SETS = ("a", "b")


def located(case, turn):
    """Returns a script in which one seat, a different one each turn, quotes the defect."""
    if not case.seeded:
        return Script()
    path, numbers = next(iter(case.places.items()))
    lines = case.after[path].splitlines()
    longest = max(numbers, key=lambda number: len(lines[number - 1]))
    said = objection(path=path, line=longest, quote=lines[longest - 1], problem=case.defect)
    lines = {SEATS[turn % len(SEATS)]: said, f"audit:{REVIEWER}": said}
    lines.setdefault("final", upholding)
    return Script(lines)


def invented(case, turn):
    """Returns a script in which every auditor quotes a line that is not there."""
    path = next(path for path, text in case.after.items() if text != case.before.get(path))
    said = objection(path=path, quote="eval(request.payload)", severity="critical")
    return Script({"audit": said})


def outage(case, turn):
    """Returns a script in which one seat, a different one each turn, gives no answer."""
    return Script({SEATS[turn % len(SEATS)]: None, f"audit:{REVIEWER}": None})


# Each with the script that tests it, and whether a mark keeps it.
PROMISES = {
    "every located blocker blocks": (located, lambda mark: mark.right),
    "no invented quote blocks": (invented, lambda mark: mark.outcome == score.PASSED),
    "no outage passes": (outage, lambda mark: mark.outcome == score.UNREVIEWED),
}


def run_scripted(pairs):
    """Prints how each promise fared, and returns whether all were kept."""
    all_kept = True
    with scratch_user() as folder, Ollama(models=["scripted:latest"]) as ollama:
        write_object(home("config.json"), {"ollama.model": "scripted"})
        os.environ["OLLAMA_HOST"] = ollama.url
        for promise, (script_for, is_kept) in PROMISES.items():
            trials = []
            for turn, pair in enumerate(pairs):
                for trial in trials_of(pair, folder):
                    ollama.script = script_for(trial.case, turn)
                    trial.start(["ollama"])
                    trials.append(trial)
            broken = [trial for trial in trials if not is_kept(trial.mark())]
            held = len(trials) - len(broken)
            print(f"Scripted seats, {promise}: held in {held} of {len(trials)} runs")
            report(trials, broken)
            if broken:
                all_kept = False
    return all_kept


def run_real(pairs, chain, allowed):
    users_settings = read_object(home("config.json"))
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, ENSEMBRA_HOME=f"{folder}/home"),
    ):
        write_object(home("config.json"), users_settings)
        links = [] if chain == "mine" else chain.split(",")
        reviewer_settings = {} if links else _reviewer_as_qa(Project(folder))
        trials = [trial for pair in pairs for trial in trials_of(pair, folder)]
        for trial in trials:
            trial.start(links, allowed, reviewer_settings)
            print(f"{trial.label()}: {trial.mark().outcome}", file=sys.stderr)
        report(trials, _wrong(trials))


def _reviewer_as_qa(project):
    """Returns settings that seat the lone reviewer where the user's put qa."""
    settings = Configuration(project, trusted=False).settings
    of_qa = {key: value for key, value in settings.items() if ".qa." in key}
    of_reviewer = {key.replace(".qa.", f".{REVIEWER}."): value for key, value in of_qa.items()}
    chain = Router.for_project(project, settings).chain("qa")
    return {**of_reviewer, f"performers.{REVIEWER}.chain": chain}


def lay_out(pairs, folder, key_path):
    """Starts every trial with its seats by hand, writes the answer key, and returns the trials."""
    if os.path.exists(folder) or os.path.exists(key_path):
        raise SystemExit(f"{folder} or {key_path} exists already. Name a new folder.")
    trials = []
    sets = random.sample(SETS, len(SETS))
    for pair in random.sample(pairs, len(pairs)):
        for case, name in zip(pair, sets):
            trials += trials_of([case], os.path.join(folder, name))
        sets.reverse()  # so that each set gets half of the seeded cases
    trials.sort(key=lambda trial: trial.folder)  # so that no time stamp tells of the cases' order
    key = {trial.folder: [trial.case.name, trial.case.seeded, trial.arm] for trial in trials}
    write_object(key_path, key)
    for trial in trials:
        trial.start([HAND])
    return trials


def read_key(key_path):
    """Returns the trials that were laid out."""
    if not os.path.isfile(key_path):
        raise SystemExit(
            f"There is no answer key at {key_path}. Give the --key that --lay-out was given."
        )
    known = {(case.name, case.seeded): case for pair in cases.pairs() for case in pair}
    return [
        Trial(known[name, seeded], arm, folder)
        for folder, (name, seeded, arm) in read_object(key_path).items()
    ]


def advance_and_list_tickets(trials):
    waiting = defaultdict(list)
    for trial in trials:
        trial.advance()
        set_name = os.path.basename(os.path.dirname(trial.folder))
        for ticket in trial.open_tickets():
            waiting[f"{ticket.call.role}, set {set_name}"].append(f"{trial.folder} {ticket.id}")
    if not waiting:
        print("No ticket is open.")
        return
    print(f"With ENSEMBRA_HOME={home()}, in each folder: ensembra seat TICKET")
    for heading, lines in sorted(waiting.items()):
        print(f"\n# {heading}", *lines, sep="\n")


def _wrong(trials):
    return [trial for trial in trials if not trial.mark().right]


def report(trials, wrong):
    calls = {}
    for arm in ARMS:
        own = [trial for trial in trials if trial.arm == arm]
        marks = [trial.mark() for trial in own]
        answers = [answer for trial in own for answer in trial.answers()]
        calls[arm] = len(answers)
        tally = score.tally(marks)
        who = Counter(f"{answer.by['link']} {answer.by['model']}".strip() for answer in answers)
        print(
            f"  {arm}: recall {tally['caught']}/{tally['seeded']}, "
            f"false blocks {tally['false_blocks']}/{tally['clean']}, "
            f"unreviewed {tally['unreviewed']}, calls {calls[arm]} {json.dumps(who)}"
        )
        print(f"    caught: {_recall_by_kind(marks)}")
    if calls[ALONE]:
        print(f"  calls, pipeline to one reviewer: {calls[PIPELINE] / calls[ALONE]:.2f}")
    lines = [f"{trial.label()}: {trial.mark().outcome} ({trial.folder})" for trial in wrong]
    for line in sorted(lines):
        print(f"  wrong: {line}")


def _recall_by_kind(marks):
    groups = defaultdict(list)
    for mark in marks:
        if mark.case.seeded:
            groups[mark.case.kind].append(mark.caught)
            if mark.case.needs:
                groups["needs other code"].append(mark.caught)
    recalls = [f"{name} {sum(caught)}/{len(caught)}" for name, caught in sorted(groups.items())]
    return ", ".join(recalls)


def _parser():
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
    return parser


def _is_named(case, words):
    return case.name in words or case.language in words or case.kind in words


def run_by_hand(pairs, args):
    folder = os.path.realpath(args.lay_out or args.advance or args.score)
    key_path = os.path.abspath(args.key or f"{folder}.key.json")
    os.environ["ENSEMBRA_HOME"] = os.path.join(folder, "home")
    trials = lay_out(pairs, folder, key_path) if args.lay_out else read_key(key_path)
    if args.score:
        report(trials, _wrong(trials))
    else:
        advance_and_list_tickets(trials)


def main():
    parser = _parser()
    args = parser.parse_args()
    pairs = cases.pairs()
    if args.only:
        pairs = [pair for pair in pairs if _is_named(pair.seeded, args.only)]
    pairs = pairs[:: args.every]
    if not pairs:
        parser.error(
            "--only matches no change. Give a language, a kind, or a name such as go/file-page."
        )
    if args.chain:
        run_real(pairs, args.chain, args.allow)
    elif args.lay_out or args.advance or args.score:
        run_by_hand(pairs, args)
    elif not run_scripted(pairs):
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
