"""One table of how each language defines and imports things.

A pattern is tried after a line's indentation, and its one group is the name. Every repeat that can be
retried is bounded, so none goes quadratic on a long line.
"""

from __future__ import annotations

from typing import NamedTuple


class Language(NamedTuple):
    name: str
    extensions: str
    functions: tuple[str, ...]
    types: tuple[str, ...]
    values: tuple[str, ...]
    imports: tuple[str, ...]
    private: str  # found in a definition's first line, up to the end of its name, when other files cannot use it
    fence: str = ""  # opens and closes a string of several lines


_NAME = r"((?!\d)[\w$]{1,200})(?![\w$])"
_TOP = r"(?<=\n)"
_NO_STATEMENT = (
    r"(?!(?:if|else|for|foreach|while|switch|catch|return|new|throw|await|yield|do|try|case|using|lock|with"
    r"|sizeof|typeof|function|synchronized ?\()(?![\w$]))"
)
_GENERIC = r"(?:<[^\n(]{0,200})?"
_PARAMETERS = r"\([^()]{0,600}(?:\([^()]{0,200}\)[^()]{0,300}){0,6}\)"
_ARROW = (
    rf"(?:async ?)?(?:function\b|{_GENERIC}{_PARAMETERS}(?::[^=\n;]{{1,200}}| )?=>|\w{{1,60}} ?=>)"
)
_SCRIPT = r"(?:(?:export|default|declare|async|abstract|public|private|protected|static|readonly|override|get|set) ){0,5}"
_RUST = r"(?:pub(?:\([\w :]{1,60}\))? )?(?:(?:default|const|async|unsafe|extern(?: \"\w{1,20}\")?) ){0,4}"
_MODIFIERS = _NO_STATEMENT + r"(?:(?:[a-z]{3,12}|@\w{1,40}) ){0,6}"
_METHOD = (
    rf"{_NO_STATEMENT}(?:[\w<>\[\],.?@]{{1,120}} ){{1,9}}{_NAME}{_GENERIC} ?{_PARAMETERS}"
    r"(?:\s{0,40}: ?(?:base|this)\([^\n]{0,200}\))?[^;{}()=]{0,200}(?:\{|=>)"
)
_DOTTED = r"([\w.]{1,300})"
_QUOTED = r"[\"']([^\"'\n]{1,300})[\"']"

LANGUAGES = (
    Language(
        "Python",
        "py pyi pyx",
        functions=(rf"(?:async |cp)?def {_NAME}",),
        types=(rf"(?:cdef )?class {_NAME}",),
        values=(rf"{_TOP}{_NAME}(?:: [^=\n]{{1,120}}| )?=(?!=)",),
        imports=(
            r"from ([\w.]{1,300} import (?:\([^()]{0,4000}\)|[^\n#]{1,1000}))",
            r"import ([\w., ]{1,300})",
        ),
        private=r"\b_\w*$",
        fence='"""',
    ),
    *(
        Language(
            name,
            extensions,
            functions=(
                rf"{_SCRIPT}function[ *]{{1,3}}{_NAME}",
                rf"{_SCRIPT}(?:const|let|var) {_NAME}(?::[^=\n]{{1,200}}| )?= ?{_ARROW}",
                rf"{_SCRIPT}[*#]?{_NO_STATEMENT}{_NAME}{_GENERIC} ?{_PARAMETERS}(?::[^\n;]{{1,200}}| )?\{{",
                rf"{_SCRIPT}(?:[\w$]{{1,60}}\.){{0,3}}{_NAME}"
                rf"(?: ?= ?{_ARROW}|: {_ARROW}(?! ?[\w.<>\[\]| ]{{1,80}}[;\n]))",
            ),
            types=(
                rf"{_SCRIPT}(?:class|interface|(?:const )?enum|type(?= [\w$]{{1,200}} ?[=<])) {_NAME}",
            ),
            values=(rf"{_TOP}(?:export )?(?:const|let|var) {_NAME}(?! ?= ?require\()",),
            imports=(
                rf"(?:import|export|\}})[^\n\"']{{0,400}}?(?<![\w$])from ?{_QUOTED}",
                rf"import ?{_QUOTED}",
                rf"[^\n(]{{0,200}}\((?:(?<=require\()|(?<=import\()){_QUOTED}",
            ),
            private=r"^(?:private|protected) |[ #]_\w*$|#"
            if name == "JavaScript"
            else r"^(?!export )",
        )
        for name, extensions in (
            ("JavaScript", "js jsx mjs cjs"),
            ("TypeScript", "ts tsx mts cts vue svelte"),
        )
    ),
    Language(
        "Go",
        "go",
        functions=(rf"{_TOP}func (?:\([^()\n]{{1,200}}\) )?{_NAME}",),
        types=(rf"type {_NAME}", rf"{_NAME} (?:struct|interface) \{{"),
        values=(rf"{_TOP}(?:var|const) (?!_ ){_NAME}",),
        imports=(r"(?:import )?(?:[\w.]{1,60} )?\"([\w./~-]{1,300})\"(?= ?//|\n)",),
        private=r"\b[a-z_]\w*$",
        fence="`",
    ),
    Language(
        "Rust",
        "rs",
        functions=(rf"{_RUST}fn {_NAME}", rf"macro_rules! {_NAME}"),
        types=(rf"{_RUST}(?:struct|enum|trait|union|{_TOP}type|(?<=pub )type) {_NAME}",),
        values=(rf"{_RUST}(?:const|static(?: mut)?) {_NAME}(?=:)",),
        imports=(rf"{_RUST}use ([^;]{{1,2000}});", rf"{_RUST}mod (\w{{1,100}});"),
        private=r"^(?!pub|macro)",
    ),
    Language(
        "Java",
        "java",
        functions=(rf"(?!(?:\w{{1,12}} ){{0,3}}record ){_METHOD}",),
        types=(rf"{_MODIFIERS}(?:class|@?interface|enum|record) {_NAME}",),
        values=(rf"(?:\w{{1,12}} )?static final [\w<>\[\],.? ]{{1,100}} {_NAME} =",),
        imports=(rf"import (?:static )?{_DOTTED}",),
        private=r"\bprivate ",
        fence='"""',
    ),
    Language(
        "Kotlin",
        "kt kts",
        functions=(
            rf"{_MODIFIERS}fun (?:<[^\n(]{{1,100}}> )?(?:[\w<>?, .]{{1,100}}\.)?{_NAME}(?=\()",
        ),
        types=(rf"{_MODIFIERS}(?:class|interface|object|typealias) {_NAME}",),
        values=(rf"{_TOP}{_MODIFIERS}va[lr] {_NAME}",),
        imports=(rf"import {_DOTTED}",),
        private=r"\bprivate ",
        fence='"""',
    ),
    Language(
        "C#",
        "cs",
        functions=(rf"(?!(?:\w{{1,12}} ){{0,3}}(?:record|class) ){_METHOD}",),
        types=(rf"{_MODIFIERS}(?:class|interface|struct|enum|record) {_NAME}",),
        values=(rf"{_MODIFIERS}const \w{{1,60}} {_NAME}",),
        imports=(rf"(?:global )?using (?:static )?(?:\w{{1,60}} = )?{_DOTTED};",),
        private=r"^(?!public|internal)",
    ),
    *(
        Language(
            name,
            extensions,
            functions=(
                rf"{_NO_STATEMENT}(?:[\w:<>,]{{1,80}}[ \t*&]{{1,8}}){{0,8}}(?:[\w<>]{{1,80}}::){{0,4}}~?{_NO_STATEMENT}"
                rf"{_NAME} ?{_PARAMETERS}(?:\s{{0,40}}:[^;{{}}]{{1,400}}|[\w\s>&:-]{{0,80}})\{{",
            ),
            types=(
                rf"(?:typedef )?(?:class|struct|union|enum(?: class)?) {_NAME}(?=[^;(){{}}=*]{{0,200}}\{{)",
                rf"{_TOP}\}} {_NAME};",
            ),
            values=(rf"# ?define {_NAME}",),
            imports=(r"# {0,8}(?:include|import) ?[\"<]([^\">\n]{1,300})",),
            private=r"^static ",
        )
        for name, extensions in (("C", "c h"), ("C++", "cc cpp cxx hh hpp hxx"))
    ),
    Language(
        "Ruby",
        "rb rake",
        functions=(rf"(?:private )?def (?:self\.)?{_NAME}",),
        types=(rf"(?:class|module) (?:\w{{1,60}}::){{0,6}}{_NAME}",),
        values=(r"([A-Z][A-Z0-9_]{1,100}) = ",),
        imports=(rf"require(?:_relative)?[ (]{_QUOTED}",),
        private=r"^private |\b_\w*$",
    ),
    Language(
        "PHP",
        "php",
        functions=(rf"(?:[a-z]{{3,12}} ){{0,4}}function &?{_NAME}",),
        types=(rf"{_MODIFIERS}(?:class|interface|trait|enum) {_NAME}",),
        values=(rf"{_MODIFIERS}const {_NAME}",),
        imports=(
            r"use (?:function )?([\w\\]{1,300})",
            rf"(?:require|include)(?:_once)?[^\"'\n]{{1,40}}{_QUOTED}",
        ),
        private=r"\b(?:private|protected) ",
    ),
    Language(
        "Swift",
        "swift",
        functions=(rf"{_MODIFIERS}func {_NAME}",),
        types=(
            rf"{_MODIFIERS}(?:class|struct|enum|protocol|actor|typealias) (?!var |func ){_NAME}",
        ),
        values=(rf"{_TOP}{_MODIFIERS}(?:let|var) {_NAME}",),
        imports=(rf"(?:@testable )?import {_DOTTED}",),
        private=r"private ",
        fence='"""',
    ),
)
_BY_EXTENSION = {
    extension: language for language in LANGUAGES for extension in language.extensions.split()
}


def language_of(path: str) -> Language | None:
    return _BY_EXTENSION.get(path.rpartition(".")[2].lower())
