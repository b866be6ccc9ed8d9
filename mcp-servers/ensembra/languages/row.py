"""The columns of the table of languages. A column marked "pooled" is tried on every language."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from ensembra.languages.patterns import BRACED_BODY_START

# Each has one function in `scan/code/resolvers.py`, which gives an example.
ImportStyle = Literal["path", "script", "python", "rust", "go", "namespace", "class"]
# What a file may use, with no import, of the other files in its folder. With "names" it reaches
# their definitions. With "bare calls", a call that names no owner may be of their functions too.
FolderAccess = Literal["nothing", "names", "bare calls"]
# Which methods are offered for reuse. Where everything lives in a class, they are what is shared.
SharedMethods = Literal["none", "of helpers", "all"]

# The scan takes these for comments in every file, since many files have no row or mix languages.
_USUAL_LINE_COMMENTS = ("#", "//")
BLOCK_COMMENT_LINES = ("/*", "* ")  # how the lines of a block comment start
DOCSTRING = '"""'


class Comments(NamedTuple):
    line: str = ""  # starts a comment that runs to the end of the line
    block_margins: tuple[bytes, ...] = ()  # one of these stands on each line of a block comment
    docstring: bytes = b""  # opens and closes text that counts as a comment
    other_lines: str = ""  # matches any other line that is all comment, after its indentation

    def cover(self, bare: str) -> bool:
        """Returns whether a line without its indentation is all comment, by these marks alone."""
        if self.line and bare.startswith(self.line):
            return True
        return bool(self.other_lines and re.match(self.other_lines, bare))


class Compiled(NamedTuple):
    """The endings of files that are built into other source files, and of what is built."""

    sources: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()


class Tests(NamedTuple):
    """How tests are written, beyond what `patterns.USUAL_TEST_FILE` finds. Patterns are pooled."""

    files: tuple[str, ...] = ()  # found in the name of a file of tests
    functions: tuple[str, ...] = ()  # each finds a test, and its one group is the name
    keywords: tuple[str, ...] = ()  # each stands before the name of a test function
    assertions: tuple[str, ...] = ()
    skips: tuple[str, ...] = ()  # each finds a mark that switches tests off
    inline: tuple[str, ...] = ()  # each finds a test that stands in the same file as its subject
    inline_mark: str = ""  # the plain text that shows a file to have such tests
    inline_heading: str = ""  # the line below which a file holds only such tests
    # Whether a folder named `test` holds tests at any depth. In some languages it may also be an
    # environment, or a package that helps its users to test.
    in_any_test_folder: bool = True


class Language(NamedTuple):
    name: str
    extensions: str  # in lower case, with spaces between

    # What the scan finds. Each pattern is tried after a line's indentation, and its one group is
    # the name. Every repeat that can be retried is bounded, so none goes quadratic on a long line.
    functions: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    imports: tuple[str, ...] = ()
    # Found in a definition's first line, up to the end of its name, if other files cannot use it.
    private: str = ""

    # How the text is laid out.
    comments: Comments = Comments()
    fence: str = ""  # opens and closes a string of several lines
    continuations: tuple[str, ...] = ()  # words that go on with a definition at its margin; pooled
    body_start: str = BRACED_BODY_START  # finds the end of a function's heading
    unindented_method: str = ""  # how a method starts, if methods stand outside their type
    calls_need_brackets: bool = True

    # What functions are for.
    initializers: tuple[str, ...] = ()  # names of the methods that set an object up; pooled
    conventional_names: tuple[str, ...] = ()  # patterns for names that many types define; pooled
    stub_starts: tuple[str, ...] = ()  # a body that begins with such a word is a stub; pooled
    shared_methods: SharedMethods = "of helpers"

    # How files reach each other.
    import_style: ImportStyle = "path"
    imports_as: str = ""  # the language whose files it imports too, and is imported by
    import_starts: tuple[str, ...] = ()  # how a line starts that imports or exports; pooled
    folder_files: tuple[str, ...] = ()  # stems of files that go by their folder's name; pooled
    folder_summaries: tuple[str, ...] = ()  # names of files that say what a folder is for; pooled
    folder_access: FolderAccess = "nothing"
    compiled: Compiled = Compiled()

    # What the risk rules read in a diff.
    # Each finds a function up to the bracket before its parameters; the group is its name. Pooled.
    heads: tuple[str, ...] = ()
    types_bind_callers: bool = True  # whether a parameter's new type can break a call
    constructor: str = ""  # the method that is called by its class's name
    tests: Tests = Tests()

    @property
    def is_scanned(self) -> bool:
        return bool(self.functions or self.types or self.values)

    @property
    def family(self) -> str:
        """Returns one name for all the languages that import each other's files."""
        return self.imports_as or self.name

    @property
    def line_comments(self) -> tuple[str, ...]:
        """Returns the marks that the scan takes to start a comment in a file of this language."""
        if self.comments.line:
            return (self.comments.line, *_USUAL_LINE_COMMENTS)
        return _USUAL_LINE_COMMENTS

    def is_unindented_method(self, heading: str) -> bool:
        return bool(self.unindented_method) and heading.startswith(self.unindented_method)
