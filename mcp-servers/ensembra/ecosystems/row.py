"""The columns of the table of ecosystems."""

# Annotations are not deferred here: NamedTuple would compile each one when the file is loaded.
from typing import Literal, NamedTuple, Optional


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
    """A command that a file at the top of a package suggests. The first of each kind is offered."""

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
    # Whether the packages below one are its modules, which are built and tested together with it.
    is_built_whole: bool = False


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
