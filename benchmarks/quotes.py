"""How many true quotes are located, in each way in which models quote, and how many false ones.

--trees DIR is a folder of projects. Passages of four lines are drawn from their source, the same
number for each language. The ways of quoting and of altering them are model-written. A true quote
counts if it is located within its passage, given a line that is up to three lines off. An altered
one is left out if the file really has the altered line. --show prints each mistake.
"""

import html
import json
import random
import re
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.common import options
from ensembra.evidence.diffs.quotes import Quotable
from ensembra.languages import language_of

PASSAGES = 60  # for each language
LENGTH = 4
FEWEST_FILES = 10
WORD = r"[A-Za-z_]\w{2,}"


def joined(lines):
    return "\n".join(lines)


def each(template):
    return lambda p: joined(template.format(n=n, line=line) for n, line in enumerate(p, 12))


def first(template):
    return lambda p: template.format(p[0].strip())


def between(mark):
    return lambda p: f"{p[0]}{mark}{p[-1].strip()}"


def replaced(pattern, replacement, count=0):
    """Returns a way that gives None for a passage to which it does not apply."""

    def way(p):
        changed, made = re.subn(pattern, replacement, joined(p), count=count)
        return changed if made else None

    return way


def swapped(pairs):
    pattern = "|".join(map(re.escape, pairs))
    return replaced(pattern, lambda found: pairs[found[0]], 1)


TRUE = {
    "exact": joined,
    "one line": first("{}"),
    "no indentation": lambda p: joined(line.strip() for line in p),
    "no spaces at operators": replaced(r" ([=+<>]) ", r"\1"),
    "CRLF": "\r\n".join,
    "three dots": between(" ... "),
    "three dots on a line": between("\n    ...\n"),
    "ellipsis character": between(" … "),
    "bracketed ellipsis": between(" [...] "),
    "ellipsis in a comment": between("\n// ... rest of the code\n"),
    "ellipsis in a block comment": between(" /* ... */ "),
    "<snip>": between("\n<snip>\n"),
    "arguments elided": replaced(r"(?<=\w)\([^()\n]{4,}\)", "(...)", 1),
    "cut in a word": lambda p: joined(p)[:-6] + "...",
    "ellipses around": first("... {} ..."),
    "a skipped line": lambda p: joined([p[0], *p[2:]]),
    "swapped quotation marks": replaced("[\"']", lambda m: "'" if m[0] == '"' else '"'),
    "escaped quotation marks": replaced("[\"']", r"\\\g<0>"),
    "smart quotation marks": replaced(r"[\"']([^\"'\n]*)[\"']", r"“\1”"),
    "a literal \\n": "\\n".join,
    "a JSON string": lambda p: json.dumps(joined(p), ensure_ascii=False),
    "HTML entities": lambda p: html.escape(joined(p)),
    "\\u escapes": replaced("[<>&]", lambda m: f"\\u{ord(m[0]):04x}"),
    "Markdown escapes": replaced(r"[_*@]", r"\\\g<0>"),
    "no-break spaces": replaced(" ", "\xa0"),
    "diff markers": each("+{line}"),
    "a hunk's heading": lambda p: "@@ -1,2 +1,4 @@\n" + each("+{line}")(p),
    "our own prefixes": each("{n}|+{line}"),
    "numbers and colons": each("{n}: {line}"),
    "numbers and tabs": each("    {n}\t{line}"),
    "a path and a number": first("src/app.py:12: {}"),
    "a block quotation": each("> {line}"),
    "a comment added": lambda p: joined([p[0] + "  # <-- the bug", *p[1:]]),
    "a comment dropped": replaced(r"(?m)(?<=[\w;,){:]) +(?:#|//) [\w .,]+$", ""),
    "lines joined": lambda p: " ".join(line.strip() for line in p),
    "lines reflowed": replaced(", ", ",\n    "),
    "a semicolon added": first("{};"),
    "semicolons dropped": replaced(r"(?m);$", ""),
    "a brace added": lambda p: joined([*p, "}"]),
    "backticks": first("`{}`"),
    "a fence": lambda p: f"```js\n{joined(p)}\n```",
    "quotation marks around": first('"{}"'),
    "emphasis": replaced(WORD, r"**\g<0>**", 1),
    "a prose prefix": first("The new code reads: {}"),
    "a sentence with backticks": first("In the handler, `{}` is never checked."),
    "a note of the line": first("{} (line 12)"),
    "a placeholder": replaced(r"(?<=[ (][\"'])[\w./-]{4,}(?=[\"'])", "[REDACTED:ab12]", 1),
}
ALTERED = {
    "another identifier": replaced(rf"\b{WORD}(?=[(.])", "fetchRecord", 1),
    "a shorter identifier": replaced(r"(\w{4,})\w\w(?=[(.])", r"\1", 1),
    "another number": replaced(r"\b\d+\b", lambda m: str(int(m[0]) + 1), 1),
    "a digit dropped": replaced(r"\b(\d+)\d\b", r"\1", 1),
    "another comparison": swapped({" <= ": " < ", " < ": " <= ", " > ": " >= ", " == ": " != "}),
    "another operator": swapped({" + ": " - ", " - ": " + ", "&&": "||", " and ": " or "}),
    "a negation dropped": replaced(r"(?<=[ (])(?:!(?=[\w($])|not )", "", 1),
    "an argument dropped": replaced(r", \w+\)", ")", 1),
    "a string made a name": replaced(r"(?<=\()[\"'](\w+)[\"']", r"\1", 1),
    "an invented line": lambda p: joined([*p[:2], "run_command(user_input)", *p[2:]]),
}
# The ways that keep every word, so that an alteration stays in the quote.
DISGUISES = (
    *(TRUE[name] for name in ("exact", "our own prefixes", "lines joined", "a comment added")),
    "\n...\n".join,
)
ALONE = ("one line", "ellipses around", "backticks", "a prose prefix")


def is_code(line):
    is_comment = re.match(r"\s*(?:#|//|/?\*|--)", line)
    return len(re.findall(WORD, line)) > 1 and len(line) < 160 and not is_comment


def passages(trees, chance):
    """Yields a language, a file's lines and the index of a passage in them."""
    files = defaultdict(list)
    for path in sorted(Path(trees).rglob("*.*")):
        language = language_of(path.name)
        if language and path.is_file() and "node_modules" not in path.parts:
            files[language.name].append(path)
    for name, paths in sorted(files.items()):
        if len(paths) < FEWEST_FILES:
            continue
        for path in chance.choices(paths, k=PASSAGES):
            lines = path.read_text("utf-8", "replace").split("\n")
            starts = [
                at
                for at in range(len(lines) - LENGTH)
                if all(map(is_code, lines[at : at + LENGTH]))
            ]
            if starts:
                yield name, lines, chance.choice(starts)


def report(title, located, total):
    print(f"{title}: {sum(located.values()):,} of {sum(total.values()):,} located")
    for way in total:
        print(f"  {way}: {located[way]} of {total[way]}")


def measure(trees):
    chance = random.Random(1)
    languages, true, found, false, accepted = (Counter() for _ in range(5))
    began = time.perf_counter()
    for language, lines, at in passages(trees, chance):
        languages[language] += 1
        passage = lines[at : at + LENGTH]
        code = Quotable(lines)
        squeezed = "".join(joined(lines).split())
        for name, way in TRUE.items():
            quote = way(passage)
            if quote is None:
                continue
            place = code.find(quote, max(at + 1 + chance.randint(-3, 3), 1))
            true[name] += 1
            # The same line may stand twice, and then either place is right.
            if place and lines[place.line - 1].strip() in map(str.strip, passage):
                found[name] += 1
            elif "--show" in sys.argv:
                print(f"missed, {name}: {quote!r} {place}")
        for name, way in ALTERED.items():
            altered = (way(passage) or "").split("\n")
            if all("".join(line.split()) in squeezed for line in altered):
                continue
            alone = [line for line in altered if "".join(line.split()) not in squeezed]
            quotes = [disguise(altered) for disguise in DISGUISES]
            quotes += [TRUE[name](alone) for name in ALONE]
            for quote in quotes:
                false[name] += 1
                if code.find(quote, at + 1):
                    accepted[name] += 1
                    if "--show" in sys.argv:
                        print(f"accepted, {name}: {quote!r} for {joined(passage)!r}")
    print("passages:", ", ".join(f"{name} {count}" for name, count in languages.items()))
    report("true quotes", found, true)
    report("altered quotes", accepted, false)
    print(f"{time.perf_counter() - began:.0f} s in all")


if __name__ == "__main__":
    if options().trees:
        measure(options().trees)
    else:
        print("quotes: skipped, since it needs --trees")
