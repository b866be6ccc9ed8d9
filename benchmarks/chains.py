"""What the chains add to the models' own time.

Side by side: a whole `feature` run, start-up included, against a loopback Gemini whose every answer
takes one second. Its critical path is one second for each stage that called a model. "One at a
time" is the same run against a server that takes its calls in turn. With --trees it is repeated on
the first release there. Best of three.

Absent providers: a one-seat run up to its ticket, against the same run with the `claude` profile.
Best of fifteen.

Prefix: with --ollama DIR (as .ci/components/ollama.sh fills it), three requests of a `feature`
run's first round go to a real Ollama in turn, and its own `prompt_eval_duration` is read.
"""

import argparse
import json
import os
import shutil
import threading
from functools import partial
from pathlib import Path
from urllib.request import urlopen

from benchmarks.common import best_of, options, refuse_checks, scratch_user
from tests.support.client import Client
from tests.support.players import relay, relay_cli
from tests.support.projects import (
    REQUEST,
    ROOT,
    SHOP,
    cli,
    cli_json,
    configure,
    events,
    git,
    make_project,
)
from tests.support.providers import KEY, Gemini, Ollama
from tests.support.real_ollama import MODEL, real_ollama

FEATURE = f"feature {REQUEST}"


def through_mcp(project):
    with Client(project) as client:
        return relay(client, client.call("start", arguments=FEATURE))


def through_cli(project):
    return relay_cli(project, cli_json(project, "run", FEATURE))


def side_by_side(name, project):
    turn = threading.Lock()
    shapes = set()

    def in_turn(request):
        with turn:
            serial.closing.wait(1)

    def timed(drive, server):
        os.environ.update(GOOGLE_GEMINI_BASE_URL=server.url, GEMINI_API_KEY=KEY)
        step = drive(project)
        assert step["outcome"] == "passed", step
        answers = events(project, step["run"], "answered")
        shapes.add((len(answers), len({answer["visit"] for answer in answers})))

    configure({"performers.final-auditor.chain": ["gemini"]})
    cli(refuse_checks(project), "allow", "gemini")
    with Gemini(delay=1) as parallel, Gemini(before=in_turn) as serial:
        best = best_of(
            3,
            MCP=partial(timed, through_mcp, parallel),
            CLI=partial(timed, through_cli, parallel),
            serial=partial(timed, through_mcp, serial),
        )
    ((calls, stages),) = shapes
    for entry_point in ("MCP", "CLI"):
        seconds = best[entry_point]
        print(
            f"{name}, {entry_point}: {calls} calls in {seconds:.2f} s; "
            f"{seconds / stages:.2f} times the critical path of {stages} s, "
            f"and {best['serial'] / seconds:.2f} times faster than one at a time"
        )


def absent(project):
    def one_seat(profile, key=""):
        os.environ["GEMINI_API_KEY"] = key
        step = cli_json(project, "run", f"source-analysis --depth quick --profile {profile} cart")
        assert step["agents"]

    with Gemini() as gone:
        os.environ["GOOGLE_GEMINI_BASE_URL"] = gone.url
    best = best_of(
        15,
        baseline=partial(one_seat, "claude"),
        unset=partial(one_seat, "auto"),
        refusing=partial(one_seat, "auto", KEY),
    )
    os.environ.pop("GEMINI_API_KEY")
    for name, what in (
        ("unset", "no key and no Ollama"),
        ("refusing", "Gemini refusing connections"),
    ):
        added_ms = (best[name] - best["baseline"]) * 1000
        print(f"{what}: {added_ms:+.0f} ms, {best[name] / best['baseline']:.2f} times the baseline")


def prefix(folder, installed):
    sources = sorted((ROOT / "mcp-servers" / "ensembra" / "transports").rglob("*.py"))
    project = make_project(folder, {path.name: path.read_bytes() for path in sources})
    with Ollama(models=[MODEL]) as recorder, real_ollama(installed) as url:
        configure({"ollama.endpoint": recorder.url, "ollama.model": MODEL, "ollama.context": 5120})
        cli(project, "run", "feature --plan-only retry a fault once more")
        replies = []
        for call in recorder.calls[:3]:
            body = {**call.body, "options": {**call.body["options"], "num_predict": 1}}
            with urlopen(f"{url}/api/chat", json.dumps(body).encode()) as reply:
                replies.append(json.load(reply))
    for number, reply in enumerate(replies, 1):
        spent = reply["prompt_eval_duration"]
        share = spent / replies[0]["prompt_eval_duration"]
        tokens = reply["prompt_eval_count"]
        print(f"seat {number}: {tokens:,} tokens in {spent / 1e9:.1f} s, {share:.2f} of the first")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--ollama", default=os.environ.get("ENSEMBRA_TEST_OLLAMA"))
    ollama = parser.parse_known_args()[0].ollama
    trees = options().trees
    with scratch_user() as folder:
        small = make_project(Path(folder, "small"))
        side_by_side("five files", small)
        if trees:
            release = min(path for path in Path(trees).iterdir() if path.is_dir())
            large = make_project(
                shutil.copytree(release, Path(folder, "large")),
                {"shop/cart.py": SHOP["shop/cart.py"]},
            )
            side_by_side(f"{release.name} ({git(large, 'ls-files').count(chr(10)):,} files)", large)
        else:
            print("A large project was skipped: give --trees DIR.")
        absent(small)
        if ollama:
            prefix(Path(folder, "prefix"), ollama)
        else:
            print("The prefix was skipped: give --ollama DIR.")


if __name__ == "__main__":
    main()
