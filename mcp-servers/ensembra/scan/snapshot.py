"""Ranks the project's files for a request, and quotes the best with line numbers."""

from __future__ import annotations

import math
import os
import re
from collections import Counter

from ensembra.git import list_files
from ensembra.pipeline.brief import Section
from ensembra.redact import is_secret_file

MAX_FILE = 500_000


def sources(root: str) -> dict[str, str]:
    texts = {}
    for path in list_files(root):
        full = os.path.join(root, path)
        inside = os.path.realpath(full) == os.path.normpath(full)
        if inside and os.path.isfile(full) and os.path.getsize(full) < MAX_FILE and not is_secret_file(path):
            with open(full, encoding="utf-8-sig", errors="replace") as file:
                text = file.read()
            if "\0" not in text:
                texts[path] = text
    return texts


def ranked(texts: dict[str, str], request: str) -> list[str]:
    scores: Counter[str] = Counter()
    lowered = {path: f"{path} {text}".lower() for path, text in texts.items()}
    for word in set(re.findall(r"[^\W_]{3,}", request.lower())):
        hits = {path: text.count(word) for path, text in lowered.items() if word in text}
        for path, count in hits.items():
            scores[path] += round(100 * math.log(1 + len(texts) / len(hits)) * count / (count + 1.5))
    return sorted(texts, key=lambda path: -scores[path])


def excerpts(texts: dict[str, str], paths: list[str], budget: int) -> list[Section]:
    sections = []
    for rank, path in enumerate(paths):
        numbered = "\n".join(f"{n}| {line}" for n, line in enumerate(texts[path].split("\n")[:200], 1))
        budget -= len(numbered)
        if budget < 0:
            break
        sections.append(Section(path, numbered, max(1, 90 - rank)))
    return sections


def definition(texts: dict[str, str], symbol: str) -> str | None:
    pattern = re.compile(rf"\b(?:def|class|function|func|fn|const) {re.escape(symbol.split('.')[-1])}\b")
    for path, text in texts.items():
        found = pattern.search(text)
        if found:
            return f"{path}:{text.count(chr(10), 0, found.start()) + 1}"
    return None
