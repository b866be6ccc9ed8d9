"""Pieces of patterns that several languages share. None is compiled until it is used."""

# For definitions and imports.
NAME = r"((?!\d)[\w$]{1,200})(?![\w$])"
DOTTED = r"([\w.]{1,300})"
QUOTED = r"[\"']([^\"'\n]{1,300})[\"']"
UNINDENTED = r"(?<=\n)"
NO_STATEMENT = (
    r"(?!(?:if|else|for|foreach|while|switch|catch|return|new|throw|await|yield|do|try|case|using"
    r"|lock|with|sizeof|typeof|function|synchronized ?\()(?![\w$]))"
)
GENERIC = r"(?:<[^\n(]{0,200})?"
PARAMETERS = r"\([^()]{0,600}(?:\([^()]{0,200}\)[^()]{0,300}){0,6}\)"
FUNCTION_VALUE = (
    rf"(?:async ?)?(?:function\b|{GENERIC}{PARAMETERS}(?::[^=\n;]{{1,200}}| )?=>|\w{{1,60}} ?=>)"
)
MODIFIERS = NO_STATEMENT + r"(?:(?:[a-z]{3,12}|@\w{1,40}) ){0,6}"
SCRIPT_MODIFIERS = (
    r"(?:(?:export|default|declare|async|abstract|public|private|protected|static|readonly"
    r"|override|get|set) ){0,5}"
)
RUST_MODIFIERS = (
    r"(?:pub(?:\([\w :]{1,60}\))? )?"
    r"(?:(?:default|const|async|unsafe|extern(?: \"\w{1,20}\")?) ){0,4}"
)
TYPED_METHOD = (
    rf"{NO_STATEMENT}(?:[\w<>\[\],.?@]{{1,120}} ){{1,9}}{NAME}{GENERIC} ?{PARAMETERS}"
    r"(?:\s{0,40}: ?(?:base|this)\([^\n]{0,200}\))?[^;{}()=]{0,200}(?:\{|=>)"
)
BRACED_BODY_START = r"\{\n|=>\s(?![^\n]{0,200}\{\n)"

# For the heads of functions in a diff: `def pay(`, `const pay = (` and `public int pay(`.
KEYWORD_HEAD = (
    r"^[ \t]*(?:[\w()]+ ){0,3}?(?:def|fn|fun|function\*?|func(?: \([^)\n]*\))?) +"
    r"(?:self\.)?(\w+)(?:[<\[][^(\n]*)?\("
)
ARROW_HEAD = r"^[ \t]*(?:export )?(?:const|let) (\w+) = (?:async )?\((?=[^;]{0,400}?=>)"
MODIFIER_HEAD = r"^[ \t]*(?:public|protected|private|static) (?:[\w<>\[\],.?]+ ){0,6}(\w+)\("

# For tests. The first is tried on every file: `test_a.py`, `tests.rs`, `a.spec.ts`, `CartTest.kt`.
USUAL_TEST_FILE = r"^(?:test_|tests?\.\w+$)|(?:[._-](?:tests?|spec)|[a-z0-9]Tests?)\.\w+$"
# Among the files that count as tests, this finds those that are no helper, such as `conftest.py`.
NAMED_AS_TEST = r"(?i)(?<!conf)(?:test|spec)[^/]*$"
TEST_NAME = r"\s+([Tt]est\w*)"  # after the keyword that defines a function
MARKED_NAME = r"\s+(?:\w+ )+(\w+)"  # after the mark that makes a function a test
DESCRIBED_TEST_START = r"(?:it|test)[ (.]"
DESCRIBED_TEST = r"""\b(?:it|test)(?:\.\w+)?[ (]\s*["'`](.+?)["'`]"""

# For comments. A line of a block comment, unless code follows its end. `*p = 0;` is none.
BLOCK_COMMENT_LINE = r"(?!.*\*/\s*\S)(?:/\*|\*+(?:\s|/|$))"
# Where a comment starts within a line, in a file of any kind, even one that has no row.
ANY_COMMENT_MARK = r"(?:^|\s)(?:#|//|/?\*|--|<!--){1,3}\s"

# The start of a line that the risk rules pass over in every language.
PLAIN_IMPORT = r"import |from \S+ import "
