"""Narrows an answer's schema for the links that enforce one.

The narrower schema only steers the model. The brief shows the plain one, and the answer is checked
against that, so a sub-agent's brief does not grow and a link may do without it.
"""

from __future__ import annotations

import re

from ensembra.conductor.core.run import Run
from ensembra.git import list_files
from ensembra.json_schema import Json
from ensembra.sections import Section, render

# Providers limit the number and the length of an enum's values, and a grammar slows down with each.
_MOST_PATHS = 100
_MOST_CHARACTERS = 6_000
_UNSAFE_IN_A_GRAMMAR = r'["\\\x00-\x1f\ud800-\udfff]'
_WORD = r"\w+"
_FOLDER_SUMMARY = r"Diff of (.+/) \("
_MOST_ITEMS_OF_A_SMALL_MODEL = 3


def narrowed(run: Run, schema: Json, sections: list[Section], is_small: bool) -> Json | None:
    """Returns the schema that a link should enforce, or None if that is the plain one."""
    narrow = _shortened(schema) if is_small else schema
    if "findings" in schema["properties"]:
        narrow = _with_paths(narrow, _paths_named(run, sections))
    return None if narrow == schema else narrow


def _paths_named(run: Run, sections: list[Section]) -> list[str]:
    """Returns each file that the brief names, be it changed, shown whole or only listed."""
    measured = run.state.facts.get("measure")
    changed = [file["path"] for file in measured["files"]] if measured else []
    text = render(section for section in sections if section.data)
    words = set(re.findall(_WORD, text))
    # The words rule out most of a large project's files, far sooner than a search for each would.
    files = [
        path
        for path in dict.fromkeys([*changed, *list_files(run.project.root)])
        if words.issuperset(re.findall(_WORD, path)) and path in text
    ]
    summaries = (re.match(_FOLDER_SUMMARY, section.title) for section in sections)
    return list(dict.fromkeys([*files, *(summary[1] for summary in summaries if summary)]))


def _with_paths(schema: Json, paths: list[str]) -> Json:
    """Returns the schema with all of the paths on offer, or with none.

    A list that lacked one would force a finding about that file under another's name.
    """
    joined = "".join(paths)
    fits = 0 < len(paths) <= _MOST_PATHS and len(joined) <= _MOST_CHARACTERS
    if not fits or re.search(_UNSAFE_IN_A_GRAMMAR, joined):
        return schema
    findings = schema["properties"]["findings"]
    path = {**findings["items"]["properties"]["path"], "enum": paths}
    finding = _with_field(findings["items"], "path", path)
    return _with_field(schema, "findings", {**findings, "items": finding})


def _with_field(schema: Json, name: str, field: Json) -> Json:
    return {**schema, "properties": {**schema["properties"], name: field}}


def _shortened(schema: Json) -> Json:
    """Returns the schema with short lists and no optional field. A small model fills them all."""
    if "items" in schema:
        most = min(schema["maxItems"], _MOST_ITEMS_OF_A_SMALL_MODEL)
        most = max(most, schema.get("minItems", 0))
        return {**schema, "items": _shortened(schema["items"]), "maxItems": most}
    if "properties" in schema:
        fields = {name: _shortened(schema["properties"][name]) for name in schema["required"]}
        return {**schema, "properties": fields}
    return schema
