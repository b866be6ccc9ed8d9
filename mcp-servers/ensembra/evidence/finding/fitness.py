"""Whether a command may be offered as a check: it starts, ends by itself and changes nothing."""

from __future__ import annotations

import os
import re

from ensembra.evidence.finding.commands import kind_of_steps, step_kind
from ensembra.evidence.finding.layout import Layout, folders_above, resolve
from ensembra.evidence.finding.packages import ecosystem_of
from ensembra.evidence.finding.programs import kind_of_step, whole_steps, without_options
from ensembra.evidence.finding.task_files import lacks_an_argument
from ensembra.evidence.finding.unfolding import Step
from ensembra.pipeline.risk.path_roles import is_built
from ensembra.process import find_program, program_at

# Each pattern is searched for in a step's words, which begin with its program's bare name.
_OFF = r"(?![= ](?:false|0)\b)"
_ONCE = r"(?!.* (?:--watch(?:All)?[= ]false|--no-watch\w*)\b)"
_ONLY_LOOKS = r"(?!.* (?:--check\S*|--diff|--dry\S*|--verify-no-changes|--test|-c)(?: |$))"
_ANY = r"(?:.* )?"  # other arguments
_END = r"(?: |$)"
_HARM = {
    "watches": (
        rf" --?watch(?:All|-files|-path)?(?![\w-]){_OFF}",
        rf" --(?:ui|looponfail|pdb|inspect-brk|continuous){_END}| runserver\b",
        rf"^(?:mocha|(?:vue-)?tsc|vitest|ava|tap|rollup|webpack|babel|tsup|swc) {_ANY}-w{_END}",
        rf"^(?:nodemon|watch|watchexec|chokidar|onchange|entr|ptw|pytest.watch\w*|guard){_END}",
        rf"^[\w.-]+ (?:watch|dev|serve|open|preview){_END}|^pytest {_ANY}-f{_END}|^vite$",
        rf"^(?:react-scripts|react-app-rewired|craco|kcd-scripts|ng) test\b{_ONCE}",
        rf"^docker {_ANY}-(?:it|ti){_END}",  # it needs a terminal
        r"^docker[ -]compose (?:.* )?up\b(?!.* (?:-d|--detach|--wait|--exit-code|--abort-on))",
        rf"^(?:open|xdg-open|live-server){_END}|^go tool cover (?!.*-o\b).*-html",
    ),
    "rewrites files": (
        rf" --(?:fix(?:-only|-unsafely|-layout)?|write|apply|apply-unsafe|in-place"
        rf"|auto-?correct\S*)(?![\w-]){_OFF}",
        rf" --?(?:bless|update(?:-?[sS]napshots?)?|snapshot-update|test-update-snapshots){_END}",
        rf"^(?:jest|vitest|ava|bun|playwright|react-scripts) {_ANY}-u{_END}",
        rf"^(?:prettier|gofmt|gofumpt|goimports|shfmt|codespell|typos) {_ANY}-[a-z]?w[a-z]?{_END}",
        rf"^(?:sed|perl|clang-format|yapf|autopep8|autoflake) {_ANY}-p?i",
        rf"^rubocop {_ANY}-[aAx]{_END}|spotless:?[aA]pply|ktlintFormat|^ktlint {_ANY}-F",
        rf"^(?:black|isort|rustfmt|oxfmt|pint|php-cs-fixer|csharpier|stylua|scalafmt|rector)"
        rf"(?= |$){_ONLY_LOOKS}",
        r"^dart format\b(?!.* (?:-o|--output)[= ]none)",
        r"^(?:ruff|cargo|deno|dotnet|mix|dprint|golangci-lint|hatch|zig|taplo|terraform) "
        rf"(?:\+\S+ )?(?:fmt|format)\b{_ONLY_LOOKS}",
        r"^(?:go (?:fmt|fix|generate|mod tidy)|cargo fix|phpcbf|pyupgrade)\b",
        r"^vue-cli-service lint\b(?!.* --no-fix)",
        r"^(?:pre.commit|prek|lint-staged)\b",  # their hooks may do anything
        r"^git (?:add|commit|checkout|restore|reset|clean|stash|pull|tag|apply)\b",
    ),
    "installs": (
        r"^(?:npm|pnpm|yarn|bun|pip3?|pipx|uv|poetry|pdm|pipenv|bundle|gem|composer|cargo|go|rustup"
        r"|brew|apt|apt-get|conda|playwright|dotnet|mvnw?) (?:-\S+ |pip |tool |clean |component )*"
        rf"(?:install|i|ci|add|sync|update|upgrade|get){_END}",
        r"^(?:yarn|bundle)$|^(?:sudo|curl|wget)\b| --install-types\b",
    ),
    "deploys": (
        r"^(?:ssh|scp|rsync|kubectl|twine|vercel|netlify|gh|gh-pages|codecov|coveralls"
        rf"|semantic-release){_END}",
        r"^(?:git|docker|gem) push\b|^terraform (?:apply|destroy)\b|^aws s3\b| --scan\b",
        rf"^docker[ -]compose {_ANY}down\b",
        r"^(?!\S*(?:test|lint|mypy|ruff)\S* )(?:\S+ ){0,4}(?:\S*[/:])?(?:deploy|publish|release)"
        rf"(?:\.\w+|[A-Z:]\w+)?{_END}",
    ),
}
_ERASES_DATA = (
    r"^dropdb\b|\bmigrate[ :](?:reset|fresh)\b|\b(?:db:(?:drop|reset)|ecto\.(?:drop|reset))\b"
)
# A file, or a function that a task names as `module:function`.
_OWN_PROGRAM = r"(?:(?:python[\d.]*|node|tsx) )?(\S+\.(?:py|[cm]?[jt]s))(?: |$)|([\w.]+):\w+$"
_FIXES = r"--(?:fix|write)\b|\bpre.commit\b"
# A variable that makes a test runner record its snapshots anew.
_RECORDS = (
    r"(?:\w+_)?(?:UPDATE|BLESS)(?:_(?:SNAP|GOLDEN|EXPECT)\w*)?=(?:1|true|always)|\w+=overwrite"
)
# What the name of a script or a task admits, whatever it calls.
_HARMFUL_NAME = r"(?:^|[:_.-])(?<!no[:_-])(?:watch|deploy|publish|fix|write)(?:$|[:_.-])"
# A formatter is taken to rewrite files unless something says otherwise.
_ONLY_CHECKS = r"(?i)check|verify|diff|dry|lint|test| -[cdln]\b|^biome format"
_CALLS_A_TASK = (
    r"(?:npm|pnpm|yarn) (?:run|test)|bun run|(?:make|just|task|poe|composer)\b|uv (?!tool|format)"
)
_PHPUNIT_SETTINGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
_CARGO_PLUGINS = r"nextest|llvm-cov|tarpaulin|insta|hack|make|deny|audit|machete"
_PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun", "npx", "composer", "bundle"}
# These bring an environment of their own, in which a program need not be on PATH.
ENVIRONMENTS = {"uv", "uvx", "poetry", "pipenv", "pdm", "hatch", "rye", "pipx", "tox", "nox", "poe"}


def is_fit(layout: Layout, folder: str, command: str, steps: list[Step]) -> bool:
    """Returns whether a command, which unfolds to these steps, may be offered."""
    calls = list(filter(None, map(without_options, whole_steps(command))))
    # A call that was not followed is of a script or a target that is not there.
    unfollowed = [" ".join(step.words) for step in steps if not step.through]
    return (
        all(_can_start(layout, folder, call[0]) for call in calls)
        and not any(re.match(_CALLS_A_TASK, call) for call in unfollowed)
        and not any(lacks_an_argument(layout, folder, one) for one in calls if one[0] == "just")
        and _has_its_tools(layout, steps)
        and all(_is_complete(layout, step) for step in steps)
        and _can_fail(command, steps)
        and not harm_in(layout, steps)
    )


def _can_fail(command: str, steps: list[Step]) -> bool:
    """Returns whether a fault that the command is there to find would make it fail."""
    if re.match(r"(?:make|just|task) (?:.* )?(?:-n|--dry\S*)(?: |$)", command):
        return False
    kind = kind_of_steps(steps)
    checking = [step for step in steps if step_kind(step) == kind]
    # The others are of that kind only by the name of their script, as one that tidies up is.
    named = [step for step in checking if kind_of_step(step.words) == kind]
    if kind == "test" and any(step.is_forgiven and ecosystem_of(step) for step in named):
        return False
    # A linter is often run twice, and the second time only for its warnings.
    return not checking or not all(step.is_forgiven for step in named or checking)


def harm_in(layout: Layout, steps: list[Step]) -> str | None:
    """Returns what makes these steps unfit for a check, such as "watches"."""
    for step in steps:
        if step.program == "sed" and is_built(resolve(step.folder, step.words[-1])):
            continue  # it finishes what a compiler has written
        text = " ".join([step.program, *step.words[1:]])
        is_unattended = any(re.fullmatch(r"CI=(?:true|1)", word) for word in step.starters)
        if is_unattended and re.match(r"react-|craco|kcd-", text):
            text += " --watchAll=false"
        texts = {text, " ".join([text, *step.handed])}
        for harm, patterns in _HARM.items():
            if any(re.search(pattern, one) for pattern in patterns for one in texts):
                return harm
        if any(re.fullmatch(_RECORDS, word) for word in step.starters):
            return "rewrites files"
        # A test database is there to be erased, but the step itself must say that it means one.
        is_for_tests = re.search(r"(?i)(?<!la)test", " ".join([text, *step.starters]))
        if re.search(_ERASES_DATA, text) and not is_for_tests:
            return "erases data"
        if any(re.search(_HARMFUL_NAME, name) for name in step.through):
            return "is named for more than checking"
        if step_kind(step) == "format" and not re.search(
            _ONLY_CHECKS, " ".join([text, *step.through])
        ):
            return "rewrites files"
        if harm_by_settings := _harm_by_settings(layout, step):
            return harm_by_settings
    return None


def _harm_by_settings(layout: Layout, step: Step) -> str | None:
    is_ruff_check = step.program == "ruff" and "format" not in step.words
    if (
        is_ruff_check
        and {"--no-fix", "--diff"}.isdisjoint(step.words)
        and ruff_fixes(layout, step.folder)
    ):
        return "rewrites files"
    if step_kind(step) in ("lint", "format") and re.search(_FIXES, _own_program(layout, step)):
        return "rewrites files"
    if step.program == "karma" and "--single-run" not in step.words:
        named = [word for word in step.words if word.endswith("js")] or ["karma.conf.js"]
        if not re.search(r"singleRun: *true", layout.text(resolve(step.folder, named[0]))):
            return "watches"
    return None


def _own_program(layout: Layout, step: Step) -> str:
    """Returns the text of the project's Python or JavaScript program that a step starts, if any."""
    start = re.match(_OWN_PROGRAM, " ".join(without_options(step.words)))
    if not start:
        return ""
    return layout.text(resolve(step.folder, start[1] or start[2].replace(".", "/") + ".py"))


def ruff_fixes(layout: Layout, folder: str) -> bool:
    """Returns whether ruff is set to rewrite files without being told to."""
    return any(
        re.search(r"(?m)^fix *= *true", layout.text(place, name))
        for place in (folder, *folders_above(folder))
        for name in ("pyproject.toml", "ruff.toml", ".ruff.toml")
    )


def _can_start(layout: Layout, folder: str, program: str) -> bool:
    """Returns whether a program is installed, or is an executable file of the project."""
    path = program.replace("\\", "/")
    if "/" not in path:
        return find_program(program) is not None
    if path.startswith(("./vendor/bin/", "vendor/bin/")):
        return find_program("php") is not None  # `composer install` brings the rest
    return program_at(os.path.join(layout.root, folder, path)) is not None


def _is_complete(layout: Layout, step: Step) -> bool:
    """Returns False for a runner that is not told what to run, or a missing plugin of Cargo."""
    if step.program == "phpunit" and not step.words[1:]:
        return any(layout.has(step.folder, name) for name in _PHPUNIT_SETTINGS)
    words = without_options(step.words)
    plugin = re.match(rf"cargo ({_CARGO_PLUGINS})\b", " ".join(words))
    return not plugin or (
        words != ["cargo", "nextest"] and bool(find_program(f"cargo-{plugin[1]}"))
    )


def _has_its_tools(layout: Layout, steps: list[Step]) -> bool:
    """Returns whether the checking tools that a task calls by their bare names are installed."""
    for step in steps:
        if not _PACKAGE_MANAGERS.isdisjoint(step.starters) or "$" in step.words[0]:
            continue
        is_sourced = step.program in (".", "source") and step.words[-1].endswith("/activate")
        if is_sourced and not layout.has(step.folder, step.words[-1]):
            return False
        managers = ENVIRONMENTS.intersection(step.starters) - {"poe", "tox", "nox"}
        if not all(map(find_program, managers)):
            return False
        is_bare = ENVIRONMENTS.isdisjoint(step.starters) and "-m" not in step.starters
        if (
            is_bare
            and step_kind(step._replace(through=()))
            and not _can_start(layout, step.folder, step.words[0])
        ):
            return False
    return True
