"""What is known of each ecosystem: its files, its package managers and its usual commands.

Adding an ecosystem is a row of `ECOSYSTEMS`. The finding of checks, the project's overview, the
list of dependencies and the confirming of cited commands all read that table.
"""

# Annotations are not deferred here: NamedTuple would compile each one when the file is loaded.
import os
import posixpath
import re
from collections.abc import Callable
from typing import Literal, NamedTuple, Optional

# A Python requirement, such as `requests[socks] >=2.0,<3`.
REQUIREMENT = r"[A-Za-z][\w.\[\],-]{0,100}(?: ?[<>=!~^]=? ?[\w.*]{1,40},?){0,4}"


class Manifest(NamedTuple):
    """A kind of file that declares dependencies."""

    name: str  # a pattern for the whole file name
    dependency: str = ""  # a pattern for one dependency, whose groups are its name and version
    syntax: Literal["pattern", "json", "toml", "setup.py", "setup.cfg"] = "pattern"
    source_ending: str = ""  # how its name ends, if the scan counts it as source code


class Version(NamedTuple):
    """How a manifest says which version of a language it requires."""

    label: str
    pattern: str  # its first group is the version


class Usual(NamedTuple):
    """A command that a file at the top of a project suggests."""

    command: str
    marker: str  # the path of that file
    holding: str = ""  # a pattern that the file must hold
    # A check is offered to the user, and then run. A hint tells a reader how to test.
    use: Literal["check", "hint", "both"] = "both"
    is_script: bool = False  # `command` names a script, which the package manager runs


class BuiltIn(NamedTuple):
    """Commands that a tool has whether or not the project declares them."""

    start: str  # a pattern for how they begin
    needs: str  # a pattern for the name of a file without which they would make no sense


class PackageManager(NamedTuple):
    name: str
    lock_files: tuple[str, ...]
    shorthands: tuple[str, ...] = ()  # the scripts that it runs without the word `run`

    def command_for(self, script: str) -> str:
        """Returns the shortest command that runs one of the project's scripts."""
        if script in self.shorthands:
            return f"{self.name} {script}"
        return f"{self.name} run {script}"


class Packaging(NamedTuple):
    """How a repository is divided into packages. Each text is a pattern for a whole name."""

    marker: str  # the file that makes its folder a package
    sources: str  # the endings of its source files
    programs: str  # the programs that work on those sources alone
    # Whether a test run in one folder reaches the packages below it, without being told to.
    descends: bool = True


class Ecosystem(NamedTuple):
    name: str
    packaging: Optional[Packaging] = None
    manifests: tuple[Manifest, ...] = ()
    versions: tuple[Version, ...] = ()
    usual: tuple[Usual, ...] = ()
    built_in: tuple[BuiltIn, ...] = ()
    # If no marker says how to test, a test file with this ending suggests `fallback_hint`.
    test_ending: str = ""
    fallback_hint: str = ""
    # The first lock file that is there decides. The last manager is also the default.
    managers: tuple[PackageManager, ...] = ()
    manager_file: str = ""  # the file in which a project can name its manager
    manager_field: str = ""  # a pattern for that file, whose first group is the name


NODE = Ecosystem(
    "Node",
    packaging=Packaging(
        r"package\.json",
        r"[cm]?[jt]sx?|vue|svelte|astro",
        r"node|npm|pnpm|yarn|bun|vitest|jest|mocha|ava|tap|tape|uvu|jasmine|karma|ng|tsx"
        r"|ts-node|c8|nyc|borp|playwright|cypress|react-scripts|vue-cli-service",
    ),
    manifests=(Manifest(r"package\.json", syntax="json"),),
    versions=(Version("Node", r"\"engines\": ?\{[^}]{0,200}\"node\": ?\"([^\"]{1,60})"),),
    usual=(Usual("test", "package.json", r"\"test\"\s*:\s*\"(?!echo)", "hint", is_script=True),),
    built_in=(
        BuiltIn(
            r"(?:npm|pnpm|yarn|bun) (?:install|ci|i|pack|publish|audit|outdated|link)",
            r"package\.json",
        ),
        BuiltIn(r"node", r".*\.[cm]?js"),
    ),
    managers=(
        PackageManager("pnpm", ("pnpm-lock.yaml",), ("test",)),
        PackageManager("yarn", ("yarn.lock",), ("test",)),
        PackageManager("bun", ("bun.lock", "bun.lockb")),  # `bun test` is Bun's own test runner
        PackageManager("npm", ("package-lock.json", "npm-shrinkwrap.json"), ("test",)),
    ),
    manager_file="package.json",
    manager_field=r"\"packageManager\"\s*:\s*\"([a-z]+)",
)

# The order is that in which commands are offered and shown. The checks of Make, Node and Python
# depend on more than a marker, so `evidence/checks/detect.py` has a function for each.
ECOSYSTEMS = (
    Ecosystem(
        "Make",
        usual=(Usual("make test", "Makefile", r"(?m)^test:", "hint"),),
        built_in=(BuiltIn(r"make", r"Makefile"),),
    ),
    NODE,
    Ecosystem(
        "Python",
        packaging=Packaging(
            r"pyproject\.toml|setup\.(?:py|cfg)|manage\.py|Pipfile|requirements\.txt|pytest\.ini"
            r"|tox\.ini",
            r"pyi?",
            r"py(?:thon[\d.]*)?|py\.?test|unittest|tox|nox|hatch|coverage|nose2|trial|.*\.py",
        ),
        manifests=(
            Manifest(r"pyproject\.toml|Pipfile", syntax="toml"),
            Manifest(r"setup\.py", syntax="setup.py", source_ending="setup.py"),
            Manifest(r"setup\.cfg", syntax="setup.cfg"),
            Manifest(r"requirements[\w.-]*\.txt", rf"^({REQUIREMENT})(?![\w+:])"),
        ),
        versions=(
            Version(
                "Python",
                r"(?m)(?:requires-python|python_requires|^python) ?= ?[\"']?"
                r"([<>=~^!]*[ \d][^\"'\n]{0,40})",
            ),
        ),
        usual=(
            Usual("python tests/runtests.py", "tests/runtests.py", use="hint"),
            Usual("python manage.py test", "manage.py", use="hint"),
            Usual("pytest", "pytest.ini", use="hint"),
            Usual("pytest", "conftest.py", use="hint"),
            Usual("pytest", "tests/conftest.py", use="hint"),
            Usual("pytest", "pyproject.toml", "pytest", "hint"),
            Usual("pytest", "setup.cfg", "pytest", "hint"),
            Usual("tox", "tox.ini", use="hint"),
        ),
        built_in=(
            BuiltIn(
                r"(?:uv )?pip3? install|uv (?:sync|lock|build|venv)|poetry (?:install|build)"
                r"|build|flit build",
                r"pyproject\.toml|setup\.py|setup\.cfg|requirements[\w.-]*\.txt",
            ),
            BuiltIn(
                r"venv \S+|(?:source|\.) \S+/activate|python3?|unittest(?: discover)?", r".*\.py"
            ),
            BuiltIn(r"pytest", r"conftest\.py|pytest\.ini|test_.*\.py|.*_test\.py"),
        ),
        test_ending=".py",
        fallback_hint="python -m unittest, or pytest",
    ),
    Ecosystem(
        "Rust",
        packaging=Packaging(r"Cargo\.toml", r"rs", r"cargo"),
        manifests=(Manifest(r"Cargo\.toml", syntax="toml"),),
        versions=(
            Version("Rust", r"(?m)^rust-version ?= ?\"([\d.]+)"),
            Version("Rust edition", r"(?m)^edition ?= ?\"(\d+)"),
        ),
        usual=(Usual("cargo test", "Cargo.toml"),),
        built_in=(BuiltIn(r"cargo (?:build|test|run|check|clippy|fmt|bench|doc)", r"Cargo\.toml"),),
    ),
    Ecosystem(
        "Go",
        packaging=Packaging(r"go\.mod", r"go", r"go|gotestsum|ginkgo", descends=False),
        manifests=(Manifest(r"go\.mod", r"^(?:require |\t)([\w./~-]+) (v\S+)$"),),
        versions=(Version("Go", r"(?m)^go (\d[\w.]*)"),),
        usual=(Usual("go test ./...", "go.mod"), Usual("go vet ./...", "go.mod", use="check")),
        built_in=(
            BuiltIn(
                r"go (?:build|test|run|vet|install|generate|mod (?:tidy|download))", r"go\.mod"
            ),
        ),
    ),
    Ecosystem(
        "Java",
        packaging=Packaging(
            r"pom\.xml|(?:build|settings)\.gradle(?:\.kts)?",
            r"java|kt|groovy|scala",
            r"mvnw?|gradlew?",
        ),
        manifests=(
            Manifest(
                r"pom\.xml",
                r"<dependency>\s*<groupId>[^<]*</groupId>\s*<artifactId>([^<]*)</artifactId>"
                r"(?:\s*<version>([^<]*))?",
            ),
            Manifest(
                r"build\.gradle(?:\.kts)?",
                r"[ (][\"']([\w.-]{1,100}:[\w.-]{1,100}(?::[^\"'\n]{1,60})?)[\"']",
                source_ending=".gradle.kts",
            ),
        ),
        versions=(
            Version(
                "Java",
                r"(?:<(?:maven\.compiler\.(?:source|release)|java\.version)>"
                r"|JavaLanguageVersion\.of\()([\d.]+)",
            ),
        ),
        usual=(
            Usual("mvn -q test", "pom.xml", use="check"),
            Usual("mvn test", "pom.xml", use="hint"),
            Usual("gradle test", "build.gradle"),
            Usual("gradle test", "build.gradle.kts"),
        ),
        built_in=(
            BuiltIn(r"mvn(?: (?:clean|compile|test|package|verify|install))+", r"pom\.xml"),
            BuiltIn(
                r"(?:gradle|\./gradlew)(?: (?:clean|build|test|check))+", r"build\.gradle(?:\.kts)?"
            ),
        ),
    ),
    Ecosystem(
        "Ruby",
        packaging=Packaging(r"Gemfile", r"rb", r"ruby|rake|rspec|rails", descends=False),
        manifests=(
            Manifest(
                r"Gemfile|.*\.gemspec",
                r"(?:\bgem|_dependency)[ (][\"']([\w-]+)[\"'](?:, ?[\"']([^\"'\n]+))?",
            ),
        ),
        versions=(
            Version("Ruby", r"(?m)(?:^ruby|required_ruby_version ?=) ?[\"']([^\"'\n]{1,40})"),
        ),
        usual=(
            Usual("bundle exec rspec", ".rspec", use="check"),
            Usual("bundle exec rspec", "Gemfile", "rspec", "hint"),
            Usual("rake test", "Rakefile", "(?i)test", "hint"),
        ),
        built_in=(BuiltIn(r"bundle install", r"Gemfile"),),
    ),
    Ecosystem(
        "PHP",
        packaging=Packaging(
            r"composer\.json", r"php", r"php|composer|phpunit|pest|paratest", descends=False
        ),
        manifests=(Manifest(r"composer\.json", syntax="json"),),
        versions=(Version("PHP", r"\"php\": ?\"([^\"]{1,60})"),),
        usual=(Usual("vendor/bin/phpunit", "composer.json", "phpunit", "hint"),),
        built_in=(BuiltIn(r"composer install", r"composer\.json"),),
    ),
    Ecosystem(
        "Elixir",
        packaging=Packaging(r"mix\.exs", r"exs?", r"mix"),
        usual=(Usual("mix test", "mix.exs", use="check"),),
    ),
    Ecosystem(
        ".NET",
        packaging=Packaging(r".*\.(?:slnx?|[cf]sproj)", r"cs|fs", r"dotnet"),
        manifests=(
            Manifest(
                r".*\.csproj", r"<PackageReference Include=\"([^\"]*)\"(?: Version=\"([^\"]*))?"
            ),
        ),
        versions=(Version(".NET", r"<TargetFrameworks?>([^<]{1,60})"),),
        built_in=(BuiltIn(r"dotnet (?:restore|build|test|run)", r".*\.csproj"),),
        test_ending=".cs",
        fallback_hint="dotnet test",
    ),
    Ecosystem(
        "Swift",
        packaging=Packaging(r"Package\.swift", r"swift", r"swift", descends=False),
        manifests=(
            Manifest(
                r"Package\.swift",
                r"url: \"[^\"\n]{0,200}/([\w.-]+)\"[^\"\n]{0,60}\"([^\"\n]*)",
                source_ending="Package.swift",
            ),
        ),
        versions=(Version("Swift", r"swift-tools-version: ?([\d.]+)"),),
        usual=(Usual("swift test", "Package.swift"),),
        built_in=(BuiltIn(r"swift (?:build|test|run)", r"Package\.swift"),),
    ),
    Ecosystem(
        "Deno",
        packaging=Packaging(r"deno\.jsonc?", r"[cm]?[jt]sx?", r"deno"),
        usual=(Usual("deno test", "deno.json", use="check"),),
    ),
    Ecosystem(
        "CMake",
        packaging=Packaging(r"CMakeLists\.txt", r"[ch](?:pp|xx)?|cc|hh", r"cmake|ctest"),
        usual=(Usual("ctest", "CMakeLists.txt", "enable_testing|CTest", "hint"),),
    ),
    Ecosystem(
        "Docker",
        built_in=(
            BuiltIn(r"docker build", r"Dockerfile"),
            BuiltIn(r"docker[ -]compose (?:up|down|build|logs)", r"(?:docker-)?compose\.ya?ml"),
        ),
    ),
    Ecosystem("Shell", built_in=(BuiltIn(r"cd|sh|bash|cp|git (?:log|status|diff)", r".*"),)),
)


class Files(NamedTuple):
    """A project's files, as whoever asks can see them. Paths are from the root, with `/`."""

    root: str
    has: Callable[[str], bool]
    text: Callable[[str], str]  # empty for a file that is not there


def usual_commands(files: Files, use: Literal["check", "hint"]) -> list[str]:
    """Returns the commands for this use that the files at the top of a project suggest."""
    commands = []
    for ecosystem in ECOSYSTEMS:
        for usual in ecosystem.usual:
            if usual.use not in (use, "both") or not _is_suggested(usual, files):
                continue
            if usual.is_script:
                commands.append(package_manager(ecosystem, files).command_for(usual.command))
            else:
                commands.append(usual.command)
    return list(dict.fromkeys(commands))


def _is_suggested(usual: Usual, files: Files) -> bool:
    if not files.has(usual.marker):
        return False
    return not usual.holding or re.search(usual.holding, files.text(usual.marker)) is not None


def package_manager(ecosystem: Ecosystem, files: Files, folder: str = "") -> PackageManager:
    """Returns the manager of the package in `folder`.

    A package that does not say has that of the folder above, as the members of a workspace do.
    """
    manager = _named_in(folder, ecosystem, files) or _locked_in(folder, ecosystem, files)
    if manager:
        return manager
    if folder:
        return package_manager(ecosystem, files, posixpath.dirname(folder))
    return ecosystem.managers[-1]


def _named_in(folder: str, ecosystem: Ecosystem, files: Files) -> "PackageManager | None":
    text = files.text(posixpath.join(folder, ecosystem.manager_file))
    field = re.search(ecosystem.manager_field, text)
    if not field:
        return None
    return next((manager for manager in ecosystem.managers if manager.name == field[1]), None)


def _locked_in(folder: str, ecosystem: Ecosystem, files: Files) -> "PackageManager | None":
    # The disk is asked, because the scan leaves lock files out and a project may ignore them.
    for manager in ecosystem.managers:
        for name in manager.lock_files:
            if os.path.isfile(os.path.join(files.root, folder, name)):
                return manager
    return None
