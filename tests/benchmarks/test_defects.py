import json
import os
import re
import subprocess
import sys

from benchmarks.defects import located
from ensembra.features.audition import cases
from tests.support.players import Script
from tests.support.projects import ROOT, cli_json, configure
from tests.support.providers import Gemini


def benchmark(*words):
    command = [sys.executable, "-m", "benchmarks.defects", *map(str, words)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_every_located_blocker_blocks_no_invented_quote_does_and_no_outage_passes():
    """Uses four changes, so that qa and the final auditor take turns to object and to be out."""
    names = ("python/lookup-raises", "typescript/room-rate", "go/file-page", "go/size-subtests")
    printed = benchmark("--only", *names)
    assert printed.count("held in 16 of 16 runs") == 3
    assert "pipeline: recall 4/4, false blocks 0/4, unreviewed 0" in printed


def test_a_real_chain_is_used_only_when_it_is_allowed(monkeypatch):
    configure({"gemini.model": "gemini-3.8-flash"})
    with Gemini() as gemini:
        gemini.use(monkeypatch)
        assert "unreviewed 2, calls 0" in benchmark("--only", "go/file-page", "--chain", "gemini")
        assert not gemini.calls
        printed = benchmark("--only", "go/file-page", "--chain", "gemini", "--allow", "gemini")
    assert "pipeline: recall 0/1, false blocks 0/1, unreviewed 0, calls 6" in printed
    assert '{"gemini gemini-3.8-flash": 6}' in printed
    assert "one reviewer: recall 0/1, false blocks 0/1, unreviewed 0, calls 2" in printed
    assert len(gemini.calls) == 8


def test_seats_can_be_played_blind_by_hand(tmp_path, monkeypatch):
    seeded = next(seeded for seeded, _ in cases.pairs() if seeded.name == "go/file-page")
    folder = tmp_path / "blind"
    listed = benchmark("--lay-out", folder, "--only", seeded.name)
    assert not re.search("seeded|clean|file-page", listed)
    assert sorted(os.listdir(folder)) == ["a", "b", "home"]
    assert re.findall(r"# (\w+), set a", listed) == ["qa", "reviewer", "security"]
    monkeypatch.setenv("ENSEMBRA_HOME", str(folder / "home"))
    for _ in range(2):
        for place, ticket in re.findall(r"^([^#\n].*) (\d{6}-\S+)$", listed, re.MULTILINE):
            seat = cli_json(place, "seat", ticket)
            script = located(seeded, 1) if '"text/template"' in seat["brief"] else Script()
            answer = json.dumps(script.answer(**seat))
            assert cli_json(place, "seat", ticket, "--answer", answer)["accepted"]
        listed = benchmark("--advance", folder)
    assert listed == "No ticket is open.\n"
    printed = benchmark("--score", folder)
    assert "pipeline: recall 1/1, false blocks 0/1, unreviewed 0, calls 6" in printed
    assert "one reviewer: recall 1/1, false blocks 0/1, unreviewed 0, calls 2" in printed
