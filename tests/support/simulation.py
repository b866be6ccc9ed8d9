"""Drives the pure pipeline with no I/O: every worker and seat is a function."""

import json
from typing import get_origin, get_type_hints

from ensembra.conductor.calls.kinds.table import answer_schema
from ensembra.pipeline import flow, fold
from ensembra.pipeline.audit import stages
from ensembra.pipeline.deliberation import plan
from ensembra.pipeline.model.facts import Facts
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Ask, Call, Edit, Move, Work
from ensembra.pipeline.model.table import Stage
from ensembra.pipeline.request import seating
from ensembra.store.config.declarations import SETTINGS
from tests.support.players import PLAN, filled
from tests.support.projects import ROOT


def a_check(status="passed", **fields):
    names = ("new_failures", "old_failures", "flaky", "newly_skipped", "gone")
    blank = {"command": "t", "kind": "test", "output": "", "signature": "", "seconds": 0}
    return {**blank, "status": status, "tests_run": 1, **{name: [] for name in names}, **fields}


def probed(result, code="", output=""):
    """Returns the fields of a finding or a mark whose probe has been run."""
    probe = {"file": "probe.py", "code": code, "command": "python3 probe.py"}
    return {"probe": probe, "probed": {"result": result, "output": output}}


class Simulation:
    """Agreeable by default. Subclasses override `say`, `choose`, `pick` and the world's facts."""

    def __init__(self, preset="feature", depth="standard", settings=None, **options):
        given = json.loads((ROOT / "presets" / f"{preset}.json").read_text())
        blank = {"seats": [], "rounds": [], "auditors": [], "approve": [], "private": False}
        self.preset = {"name": preset, **blank, **given}
        self.depth, self.tree = depth, 0
        self.settings = {
            **{key: setting.default for key, setting in SETTINGS.items()},
            **(settings or {}),
        }
        opened = {
            "kind": "opened",
            "at": 0,
            "run": "270101-0000",
            "request": "do it",
            "options": options,
        }
        self.state = State(opened)

    def emit(self, kind, **fields):
        event = {
            "kind": kind,
            "at": len(self.state.events),
            "visit": self.state.visit.index,
            **fields,
        }
        fold.apply(self.state, json.loads(json.dumps(event)))

    def run(self, until=Stage.DONE, limit=3000):
        while self.state.stage not in (until, Stage.DONE):
            assert len(self.state.events) < limit, "the run does not end"
            self.step()
        return self.state

    def step(self):
        todo = flow.todo(self.state)
        task = todo if isinstance(todo, Move) else self.pick(todo)
        if isinstance(task, Move):
            self.emit("moved", signal=task.signal, detail=task.detail)
        elif isinstance(task, Call):
            self._call(task)
        elif isinstance(task, Ask):
            self.emit("asked", **task._asdict())
            self.emit("decided", key=task.key, choice=self.choose(task), note="Because.")
        elif isinstance(task, Edit):
            self.emit("moved", signal="next", detail={"disputes": self.edit()})
        elif task == Work("draft"):
            self._draft()
        else:
            self.emit("worked", name=task.name, facts=self.work(task.name))

    def _draft(self):
        if plan.draft(self.state):
            self.emit(
                "planned", plan={**plan.for_run(self.state, plan.render(self.state)), "by": "team"}
            )
        else:
            self.emit("planned", plan={**plan.parse(self.state.options["plan"]), "by": "user"})

    def _call(self, call):
        schema = answer_schema(self.state, call)
        said = self.say(call, schema)
        if said is None:
            return self.emit("failed", call=call, reason="down")
        body = {**filled(schema), **(PLAN if call.kind == "plan" else {}), **said}
        return self.emit(
            "answered",
            call=call,
            body=body,
            by={"link": "test", "model": self.model(call), "seconds": 0},
        )

    def work(self, name):
        """Returns facts that have every key which the record's type requires, and no other."""
        found = {
            "setup": lambda: {"settings": self.settings},
            "sort": lambda: {"sure": True},
            "team": self.team,
            "gather": lambda: {"weak": False, "files": [], "examined": 1, "total": 1},
            "measure": self.measure,
            "auditors": lambda: {"reasons": dict.fromkeys(self.seated(), "")},
            "reprobe": self.reprobe,
            "verify": self.verify,
            "confirm": lambda: {"tree": self.tree},
        }.get(name, dict)()
        record = get_type_hints(Facts)[name]
        types = get_type_hints(record)
        assert found.keys() <= types.keys()
        empty = {key: [] if get_origin(types[key]) is list else None for key in types}
        return {**{key: empty[key] for key in record.__required_keys__}, **found}

    def team(self):
        calls = seating.estimate(self.preset, self.depth, self.state.options)
        return {"preset": self.preset, "depth": self.depth, "calls": calls}

    def measure(self):
        return {"tree": self.tree, "files": [{"path": "a", "size": 1}], "parts": ["p"]}

    def seated(self):
        return self.preset["auditors"]

    def reprobe(self):
        results = {
            finding["id"]: {"result": self.shows_again(finding), "output": ""}
            for finding in stages.to_reprobe(self.state)
        }
        return {"results": results}

    def shows_again(self, finding):
        return "nothing"

    def verify(self):
        return {"checks": [a_check()], "measured_in": self.state.last(Stage.MEASURE).index}

    def pick(self, tasks):
        return tasks[0]

    def say(self, call, schema):
        return {}

    def model(self, call):
        return "one"

    def choose(self, ask):
        return ask.choices[0]

    def edit(self):
        self.tree += 1
        return []
