"""Gathers what the seats of a handover read, and has the document written with their citations checked."""

from __future__ import annotations

import posixpath

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import documents
from ensembra.conductor.jobs.gather import index_of
from ensembra.errors import Interrupted
from ensembra.json_schema import Json
from ensembra.pipeline import handover_topics
from ensembra.pipeline.flow import search_terms
from ensembra.pipeline.model.steps import move
from ensembra.pipeline.model.table import Signal
from ensembra.scan.handover import facts as wide
from ensembra.scan.handover import scope, secret_places
from ensembra.scan.handover.citations import Citations
from ensembra.scan.handover.components import Parts
from ensembra.scan.handover.reading import Material
from ensembra.scan.index.index import Index
from ensembra.scan.project import overview
from ensembra.scribe.documents import files, task_report
from ensembra.scribe.documents import handover as pages
from ensembra.scribe.formats import markdown
from ensembra.sections import Section
from ensembra.store import lessons

THIN_LINES = 200
_MANNER = (
    "Nothing is being changed or judged here, so your role lends only its point of view. Write plain sentences, "
    "with no headings, tables or code blocks. Give paths from the project's root, and commands whole. Backticks are "
    "only for what the project really has: whatever code cannot find there is marked as unconfirmed. The material "
    "is a sample, so do not call something absent because you were not shown it."
)
_THIN = "There is very little code. One or two sentences are enough for a section, and an empty one is fine."


def gather(run: Run, cancel: Cancel) -> Json:
    """`handover` names the stored facts that the document will print."""
    state, index = run.state, index_of(run)
    cancel.check()
    chosen = _scope(run, index)
    if chosen.is_vague and search_terms(state) is None:
        outline = Section("Project structure", "\n".join(overview.summary(index)))
        return {"files": chosen.files, "context": run.journal.put([outline]), "weak": True}
    parts = Parts(index, chosen.files)
    facts = wide.facts(index, chosen, parts, state.settings)
    cancel.check()
    material, seats = (
        Material(index, chosen, parts, facts, state.settings["scan.budget"]),
        state.preset["seats"],
    )
    context = run.journal.put(material.shared())
    thin = facts["size"]["lines"] < THIN_LINES
    by_role = {
        role: run.journal.put(_own(run, material, handover_topics.topics_of(seats, role), thin))
        for role in seats
    }
    return {
        "files": [path for path, _, _ in facts["central"]],
        "context": context,
        "by_role": by_role,
        "weak": False,
        "total": len(chosen.files),
        "examined": len(material.quoted.intersection(chosen.files)),
        "handover": run.journal.put(facts),
    }


def _scope(run: Run, index: Index) -> scope.Scope:
    """A scope that names nothing ends the run, before any seat is paid for and with nothing left to resume."""
    terms = search_terms(run.state)
    try:
        chosen = scope.read(index, run.state.request, " ".join(terms or ()))
        if chosen.files or terms is None:
            return chosen
        reason = "No file matches this subject. Give a path, or words that the code uses."
    except scope.NoSuchScope as error:
        reason = str(error)
    run.move(move(Signal.CANCELLED, reason=reason))
    raise Interrupted


def _own(run: Run, material: Material, topics: list[str], thin: bool) -> list[Section]:
    sections = {section.title: section for name in topics for section in material.of(name)}
    known = (
        lessons.load(run.project)[0]
        if "pitfalls" in topics and run.state.settings["lessons.enabled"]
        else []
    )
    learned = [one for one in known if one.kind == "pitfall"][:10]
    rows = [
        f"{one.path} {one.text}"[:300] for one in learned if not lessons.is_stale(run.project, one)
    ]
    asked = [f"- `{name}`: {handover_topics.TOPICS[name].tells}" for name in topics]
    return [
        *sections.values(),
        Section("Pitfalls that earlier runs met", "\n".join(rows), 90),
        Section("Your sections", "\n".join([*asked, "", _MANNER, _THIN * thin]), data=False),
    ]


def write(run: Run, cancel: Cancel) -> Json:
    state = run.state
    report = documents.write(run, cancel)["documents"][0]
    if state.outcome == Signal.CANCELLED:
        return {"documents": [report]}
    facts = run.journal.get(state.facts["gather"]["handover"])
    said = pages.entries(
        secret_places.without_values(run.project.root, handover_topics.written(state))
    )
    citations = Citations(index_of(run), _told(facts))
    cited = {
        span.text
        for entries in said.values()
        for pieces in entries
        for span in pieces
        if span.style == "code"
    }
    doubts = {text: citations.doubt(text) for text in cited}
    name = f"{task_report.started(state)}-{files.slug(facts['scope']['name'] or 'project')}"
    ending = files.PRIVATE if report.endswith(files.PRIVATE) else ".md"
    path = posixpath.join(report.rpartition("reports/tasks/")[0], "transfer", name + ending)
    path = files.write(
        run.project,
        path,
        state.id,
        markdown.render(pages.document(state, facts, said, doubts, path)),
    )
    marked = sum(map(bool, doubts.values()))
    remarks = ["incomplete"] * bool(handover_topics.missing(state))
    remarks += [f"{marked} of {len(doubts)} citations unconfirmed"] * bool(marked)
    run.note("handover", f"Handover: {path}" + f" ({'; '.join(remarks)})" * bool(remarks))
    # Once more, so that the task report has the note.
    return {"documents": [*documents.write(run, cancel)["documents"], path]}


def _told(facts: Json) -> list[str]:
    past = facts["history"] or {}
    return [
        *(commit[0] for commit in [*past.get("commits", ()), *past.get("reverts", ())]),
        *(place for place, _ in facts["secrets"]),
        *(earlier["path"] for earlier in facts["tasks"]),
        *(name for names in (facts["dependencies"] or {}).values() for name in names),
    ]
