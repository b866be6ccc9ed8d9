"""Writes a run's documents. Code supplies every fact; the scribe's prose is optional."""

from __future__ import annotations

import os
import re
import time

from ensembra.pipeline import consensus, findings, plan, verdict
from ensembra.pipeline.brief import Section, render
from ensembra.pipeline.flow import DOCUMENT
from ensembra.pipeline.state import State
from ensembra.store.project import Project


def write(project: Project, state: State) -> list[str]:
    """The paths written, relative to the project, the task report first."""
    prose = state.visit.body(DOCUMENT) or {}
    slug = "-".join(re.findall(r"\w+", state.request.lower())[:6])[:60] or "task"
    dated = f"{time.strftime('%Y-%m-%d')}-{slug}-{state.id[-4:]}"
    texts = {f"reports/tasks/{dated}.md": _task(state, prose.get("summary", ""))}
    others = {
        "design": f"design/{slug}",
        "requirement": f"requests/{dated}",
        "impact": f"reports/impact/{dated}",
    }
    texts.update({f"{path}.md": render([Section(state.id, prose[k])]) for k, path in others.items() if k in prose})
    for path, text in texts.items():
        os.makedirs(os.path.dirname(project.own(path)), exist_ok=True)
        with open(project.own(path), "a", encoding="utf-8") as file:
            file.write(text + "\n\n")
    return [project.relative(project.own(path)) for path in texts]


def _task(state: State, summary: str) -> str:
    rounds = [consensus.tally(state, v) for v in state.all(*consensus.ROUNDS)] if state.mode == "change" else []
    pool = verdict.audit_findings(state) or findings.pooled(state.visits[-2])
    calls = [e for e in state.events if e["kind"] in ("answered", "tried")]
    parts = {
        f"Outcome: {state.outcome}": summary or "No summary was written.",
        "Request": state.request,
        "Plan": state.plan["text"] if state.plan else "",
        "Alternatives": "\n".join(plan.draft(state).get("alternatives", ())),
        "Votes": "\n".join(f"{t.round} {consensus.percent(state, t)}% {t.stances}" for t in rounds),
        "Files": "\n".join(file["path"] for file in state.facts.get("measure", {}).get("files", ())),
        "Findings": "\n".join(map(findings.describe, pool)),
        "Who answered": "\n".join(f"{e['call'][0]} {e['by']} {e.get('fault', '')}" for e in calls),
    }
    return render(Section(title, text) for title, text in parts.items())
