"""Gathers what the seats of a handover read, and has it written with their citations checked."""

from __future__ import annotations

import posixpath

from ensembra.cancel import Cancel
from ensembra.conductor.core import lookups, weights
from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs.documents import write_documents
from ensembra.errors import Interrupted
from ensembra.pipeline import handover_topics
from ensembra.pipeline.flow import search_terms
from ensembra.pipeline.model.facts import GatherFacts, WriteFacts
from ensembra.pipeline.model.handover_facts import HandoverFacts
from ensembra.pipeline.model.steps import end
from ensembra.pipeline.model.table import Signal
from ensembra.scan.handover import facts, scope, secret_places
from ensembra.scan.handover.citations import Citations
from ensembra.scan.handover.components import Components
from ensembra.scan.handover.reading import Reading
from ensembra.scan.index.index import Index
from ensembra.scan.project import overview
from ensembra.scribe.documents import files, handover, task_report
from ensembra.scribe.formats import markdown
from ensembra.sections import Section
from ensembra.store import lessons

THIN_LINES = 200
_MOST_PITFALLS = 10
_LONGEST_PITFALL = 300
_MANNER = (
    "Nothing is being changed or judged here, so your role lends only its point of view. Write "
    "plain sentences, with no headings, tables or code blocks. Give paths from the project's root, "
    "and commands whole. Backticks are only for what the project really has: whatever code cannot "
    "find there is marked as unconfirmed. The material is a sample, so do not call something "
    "absent because you were not shown it."
)
_THIN = (
    "There is very little code. One or two sentences are enough for a section, and an empty one "
    "is fine."
)


def gather(run: Run, cancel: Cancel) -> GatherFacts:
    state = run.state
    index = lookups.index_of(run)
    cancel.check()
    chosen = _settle_scope(run, index)
    if chosen.is_vague and search_terms(state) is None:
        outline = Section("Project structure", "\n".join(overview.summary(index)))
        return {"files": chosen.files, "context": run.journal.put([outline]), "weak": True}
    components = Components(index, chosen.files)
    found = facts.collect(index, chosen, components, state.settings)
    cancel.check()
    material = Reading(index, chosen, components, found, state.settings["scan.budget"])
    context = run.journal.put(material.shared())
    is_thin = found["size"]["lines"] < THIN_LINES
    by_role = {
        role: run.journal.put(_reading_for(run, role, material, is_thin))
        for role in state.preset["seats"]
    }
    return {
        "files": [path for path, _, _ in found["central"]],
        "context": context,
        "by_role": by_role,
        "weak": False,
        "total": len(chosen.files),
        "examined": len(material.quoted.intersection(chosen.files)),
        "handover": run.journal.put(found),
    }


def _settle_scope(run: Run, index: Index) -> scope.Scope:
    """Returns the scope. One that names nothing ends the run, before any seat is paid for."""
    terms = search_terms(run.state)
    try:
        chosen = scope.read(index, run.state.request, " ".join(terms or ()))
        if chosen.files or terms is None:
            return chosen
        reason = "No file matches this subject. Give a path, or words that the code uses."
    except scope.NoSuchScope as error:
        reason = str(error)
    run.move(end(Signal.CANCELLED, reason))
    raise Interrupted


def _reading_for(run: Run, role: str, material: Reading, is_thin: bool) -> list[Section]:
    topics = handover_topics.topics_of(run.state.preset["seats"], role)
    by_title = {section.title: section for name in topics for section in material.of(name)}
    pitfalls = _learned_pitfalls(run) if "pitfalls" in topics else []
    task = [f"- `{name}`: {handover_topics.TOPICS[name].tells}" for name in topics]
    task += ["", _MANNER, _THIN if is_thin else ""]
    return [
        *by_title.values(),
        Section("Pitfalls that earlier runs met", "\n".join(pitfalls), weights.EARLIER_PITFALLS),
        Section("Your sections", "\n".join(task), data=False),
    ]


def _learned_pitfalls(run: Run) -> list[str]:
    if not run.state.settings["lessons.enabled"]:
        return []
    known, _ = lessons.load(run.project)
    pitfalls = [lesson for lesson in known if lesson.kind == "pitfall"][:_MOST_PITFALLS]
    fresh = [lesson for lesson in pitfalls if not lessons.is_stale(run.project, lesson)]
    return [f"{lesson.path} {lesson.text}"[:_LONGEST_PITFALL] for lesson in fresh]


def write(run: Run, cancel: Cancel) -> WriteFacts:
    report = write_documents(run, cancel)["documents"][0]
    if run.state.outcome == Signal.CANCELLED:
        return {"documents": [report]}
    path = _write_handover(run, report)
    # The task report is written once more, so that it has the note about the handover.
    return {"documents": [*write_documents(run, cancel)["documents"], path]}


def _write_handover(run: Run, report: str) -> str:
    """Writes the handover beside the task report, tells the user, and returns its path."""
    state = run.state
    found: HandoverFacts = run.journal.get(state.facts["gather"]["handover"])
    written = secret_places.without_values(run.project.root, handover_topics.written(state))
    said = handover.entries(written)
    spans = [span for entries in said.values() for entry in entries for span in entry]
    citations = Citations(lookups.index_of(run), _names_that_seats_were_told(found))
    cited = {span.text for span in spans if span.style == "code"}
    doubts = {text: citations.doubt(text) for text in cited}
    name = f"{task_report.started(state)}-{files.slug(found['scope']['name'] or 'project')}"
    suffix = files.PRIVATE if report.endswith(files.PRIVATE) else ".md"
    path = posixpath.join(report.rpartition("reports/tasks/")[0], "transfer", name + suffix)
    text = markdown.render(handover.document(state, found, said, doubts, path))
    path = files.write(run.project, path, state.id, text)
    remarks = []
    if handover_topics.missing(state):
        remarks.append("incomplete")
    unconfirmed = len(list(filter(None, doubts.values())))
    if unconfirmed:
        remarks.append(f"{unconfirmed} of {len(doubts)} citations unconfirmed")
    limits = f" ({'; '.join(remarks)})" if remarks else ""
    run.note("handover", f"Handover: {path}{limits}")
    return path


def _names_that_seats_were_told(found: HandoverFacts) -> list[str]:
    """Returns what may be cited although the index lacks it, such as commits and dependencies."""
    history = found["history"]
    commits = [*history["commits"], *history["reverts"]] if history else []
    dependencies = found["dependencies"] or {}
    return [
        *(commit[0] for commit in commits),
        *(place for place, _ in found["secrets"]),
        *(earlier["path"] for earlier in found["tasks"]),
        *(name for names in dependencies.values() for name in names),
    ]
