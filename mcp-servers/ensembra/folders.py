"""What the names of folders say: which are installed, cached, built, vendored or shared.

The lists differ, because a wrong guess costs something different in each use. Each says why, and is
built from the named parts. Patterns are left as text, so that loading this compiles nothing.
"""

# The parts.
_NODE_PACKAGES = "node_modules"
_PYTHON_PACKAGES = "site-packages"
_BYTECODE = "__pycache__"
_HIDDEN_VENV = ".venv"
_VENV = "venv"
_VENDOR = "vendor"
_ONLY_FOR_TOOLS = (_NODE_PACKAGES, _BYTECODE, _HIDDEN_VENV)  # nobody keeps their own work in these
_TEST_RUN_STATE = (".tox", ".nox", ".hypothesis", ".nyc_output")
_USUAL_OUTPUT = ("dist", "build", "target", "coverage")
_FRAMEWORK_OUTPUT = (".next", ".nuxt", ".gradle")
_SHARED_WORDS = "utils?|common|shared|helpers?"
_ILLUSTRATION_WORDS = "examples?|samples?|demos?|docs?|fixtures"


def _any_of(*names: str) -> str:
    return "|".join(name.replace(".", r"\.") for name in names)


def _at_any_depth(*patterns: str) -> str:
    return f"(?:^|/)(?:{'|'.join(patterns)})/"


# Names of folders.

# Where package managers install to. A stack frame in one of these is not the project's code.
INSTALLED_PACKAGES = (_NODE_PACKAGES, _PYTHON_PACKAGES)
# What the checks need at the top of a scratch copy, although git may not list it.
DEPENDENCIES = (_NODE_PACKAGES, _HIDDEN_VENV, _VENV, _VENDOR)
# In the syntax of .gitignore. What these match is never seen, so only the certain cases are here.
CLUTTER = (*_ONLY_FOR_TOOLS, ".*_cache")
# What a worker's commands leave behind. Unless the plan names it, it goes with the worktree.
WORKERS_BY_PRODUCTS = (_BYTECODE, _NODE_PACKAGES)

# Patterns that are searched for in a path.

# What tools keep for themselves, with a few such files.
CACHED = (
    _at_any_depth(_any_of(*_ONLY_FOR_TOOLS, *_TEST_RUN_STATE), r"\.\w+_cache", r"[^/]+\.egg-info")
    + r"|(?:^|/)(?:\.coverage|\.DS_Store|\.eslintcache)$"
)
# What a build or an installer usually writes. A project may also keep its own code under these.
BUILT = _at_any_depth(
    _any_of(*_USUAL_OUTPUT, "out", "htmlcov", *_FRAMEWORK_OUTPUT, _VENDOR, _VENV, _PYTHON_PACKAGES)
)
# Where a test runner writes its reports.
REPORTED = _at_any_depth(r"htmlcov|lcov-report|playwright-report|allure-results|surefire-reports")
# The same, under names that a program about exams or a laboratory gives to its own code.
MAYBE_REPORTED = _at_any_depth(r"test-results|TestResults")
# The names of build folders, where they are a part of the program.
SOURCE_NAMED_AS_OUTPUT = (
    rf"(?:^|/)src/(?:[^/]+/)*(?:{_any_of('build', 'target', 'coverage', 'out')})/"
)
# What is ignored on purpose, as private, generated or installed. No code in these is ever read.
KEPT_OUT = "(?i)" + _at_any_depth(
    r"\.[^/]+|private|secrets?|local|personal|instance|conf(?:ig)?|settings|te?mp|scratch|backups?",
    r"_*gen(?:erated)?_*|_build|_?site|obj|deps|Pods|bower_components|third[_-]?party|cache",
    _any_of(_VENDOR, _VENV, _PYTHON_PACKAGES),
)
# Where markup is written by hand, and is no report.
WRITTEN_MARKUP = _at_any_depth(r"templates?|views?|layouts?|pages|partials|src|app|static|public")
# What the scan leaves out, even if git tracks it. Names that people also give to their own code
# count only at the top, or outside `src`.
NOT_THE_PROJECTS_OWN = "|".join(
    [
        _at_any_depth(
            _any_of(*_ONLY_FOR_TOOLS, _PYTHON_PACKAGES, *_FRAMEWORK_OUTPUT, ".tox", ".yarn"),
            f"_?{_VENDOR}(?:ed)?|third[_-]?party|bower_components|Pods",
            r"__generated__|[^/]*\.egg-info|(?<!src/)dist",
        ),
        f"^(?:{_VENV}|target|build/lib)/",
        r"^\.claude/(?:worktrees|ensembra)/",
    ]
)
# Code that much else depends on, so that a change to it is a risk. `lib` is often a whole project.
SHARED_CODE = rf"(?i)(?:^|/)(?:{_SHARED_WORDS}|core|commons)(?:/|\.\w+$)"
# Where to look for helpers to reuse. A wrong guess costs little, so a part of a name is enough.
REUSABLE_CODE = rf"(?i)(?:^|[/_.-])(?:{_SHARED_WORDS}|utilities|libs?|hooks|support|tools)[/_.-]"
# What comes with the product and says little about how it is built. A handover passes over it.
ASIDE_IN_A_HANDOVER = (
    rf"(?i)(?:^|/)(?:{_ILLUSTRATION_WORDS}|bench(?:marks?)?|locales?)/|^\.|/migrations/\d"
)
# What a request is seldom about. It only ranks lower, so this list can be the bolder.
ASIDE_IN_A_RANKING = (
    rf"(?:^|/)(?:{_ILLUSTRATION_WORDS}|bench\w*|man|website|mocks?|fakes?)/|\.(?:d\.ts|pyi)$"
)

# A pattern for the whole name of a folder that a build makes again, so removing it loses nothing.
REBUILT_NAME = rf"(?:{_any_of(*_ONLY_FOR_TOOLS, _VENV, *_USUAL_OUTPUT)}|\.\w*cache)"
