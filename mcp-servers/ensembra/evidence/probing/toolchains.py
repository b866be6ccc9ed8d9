"""Says what a probe may read outside its copy, and how its environment finds those tools."""

from __future__ import annotations

import glob
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ensembra.evidence.probing.installers import private_parts
from ensembra.evidence.probing.jail.job import is_inside
from ensembra.fences import host_folder
from ensembra.process import find_program
from ensembra.store.project import home

# The patterns in this file are globs, with spaces between them.
_SYSTEM = (
    "bin sbin lib* usr/bin usr/sbin usr/lib* usr/include usr/share usr/*-linux-* nix/store "
    "usr/local/bin usr/local/lib* usr/local/include usr/local/share usr/local/bundle/gems "
    "var/lib/gems dev/zero dev/random dev/urandom proc sys/devices/system/cpu sys/fs/cgroup "
    "sys/kernel/mm/transparent_hugepage"
)
_MACOS = (
    "System/Library System/Cryptexes/* Library/Apple Library/Frameworks Library/Java "
    "Library/Developer/CommandLineTools Applications/Xcode*.app private/var/select "
    "private/var/db/timezone private/var/db/dyld"
)
_HOMEBREW = ("/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew")
_OF_HOMEBREW = "Cellar lib etc/openssl*/openssl.cnf"
_OF_ETC = (
    "ld.so.* ld-musl* passwd group hosts host.conf gai.conf nsswitch.conf localtime timezone "
    "os-release debian_version locale.* mime.types services protocols fonts crypto-policies "
    "ssl/openssl.cnf ssl/certs pki/tls/openssl.cnf java* python3* perl php*"
)
_TOOLS = (
    "sh bash env python python3 pytest uv node npm npx pnpm yarn bun deno go cargo rustc java "
    "ruby bundle php perl dotnet swift elixir erl cc gcc clang make git"
)
# The parts of an installation that programs load. Its settings, which may hold tokens, are not.
_OF_AN_INSTALLATION = (
    "bin lib lib64 libexec include pyvenv.cfg *-conda-* ssl/openssl.cnf share/zoneinfo Python*"
)
# A file that marks an installation as one tool's alone, so that all of it may be read.
_MARKS = ("pkg/tool", "lib/jrt-fs.jar")
_KEPT_VARIABLES = (
    r"PATH|LANG|LC_\w+|TZ|VIRTUAL_ENV|CONDA_PREFIX|JAVA_HOME|GOROOT|GEM_HOME|GEM_PATH|SDKROOT"
    r"|DEVELOPER_DIR|RUSTUP_TOOLCHAIN|(?:PYENV|RBENV|NODENV)_VERSION|LD_LIBRARY_PATH"
)
_OFFLINE_AND_UNATTENDED = {
    "CI": "1",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",  # what was printed before a time-out still counts
    "GIT_CONFIG_NOSYSTEM": "1",
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "GOTELEMETRY": "off",
    "UV_OFFLINE": "1",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
}


class _Store(NamedTuple):
    """A folder in which a tool keeps versions or packages."""

    variable: str
    usual_place: str
    parts: str


_OF_A_VERSION_MANAGER = "bin libexec shims versions version plugins *env.d"
_OF_GEMS = "gems specifications extensions bundler/gems"
_CARGO = _Store("CARGO_HOME", "~/.cargo", "bin registry git")
_STORES = (
    _Store("PYENV_ROOT", "~/.pyenv", _OF_A_VERSION_MANAGER),
    _Store("RBENV_ROOT", "~/.rbenv", _OF_A_VERSION_MANAGER),
    _Store("NODENV_ROOT", "~/.nodenv", _OF_A_VERSION_MANAGER),
    _Store("ASDF_DATA_DIR", "~/.asdf", "bin lib libexec shims installs plugins"),
    _Store("MISE_DATA_DIR", "~/.local/share/mise", "shims installs"),
    _Store("VOLTA_HOME", "~/.volta", "bin tools"),
    _Store("PYTHONUSERBASE", "~/.local", "lib/python*"),
    _Store("UV_PYTHON_INSTALL_DIR", "~/.local/share/uv/python", "*"),
    _Store("RUSTUP_HOME", "~/.rustup", "toolchains settings.toml"),
    _Store("GOPATH", "~/go", "pkg/mod"),
    _Store("GOMODCACHE", "", "*"),
    _Store("GEM_HOME", "", _OF_GEMS),
    _CARGO,
)
# Ruby finds these from the home folder. `~/.gem` also holds the user's credentials.
_USERS_GEMS = " ".join(
    f"{place}/*ruby/*/{part}" for place in (".gem", ".local/share/gem") for part in _OF_GEMS.split()
)


def readable(root: str, programs: Iterable[str] = ()) -> list[str]:
    """Returns the real paths of the system, of the usual tools and of these programs."""
    paths = [*_matches("/", _SYSTEM), *_matches("/etc", _OF_ETC)]
    if sys.platform == "darwin":
        paths += _matches("/", _MACOS)
    for prefix in _HOMEBREW:
        paths += _matches(prefix, _OF_HOMEBREW)
    for store in _STORES:
        paths += _matches(_place(store), store.parts)
    paths += _matches(os.path.expanduser("~"), _USERS_GEMS)
    on_path = filter(None, map(find_program, _TOOLS.split()))
    for program in (*on_path, sys.executable, *programs):
        paths += _installation(program)
    project = os.path.realpath(root)
    own = [project, *map(os.path.realpath, (home(), host_folder()))]
    private = [*own, *map(os.path.realpath, (os.path.expanduser("~"), tempfile.gettempdir()))]
    # The project's own tools are in the copy.
    real = {os.path.realpath(path) for path in paths}
    allowed = [path for path in real if not is_inside(path, project)]
    environments = [os.path.dirname(path) for path in allowed if path.endswith("/pyvenv.cfg")]
    private += [path for environment in environments for path in private_parts(environment)]
    return sorted(part for path in allowed for part in _without(path, private))


def _installation(program: str) -> Iterator[str]:
    """Yields a program with what it loads: where it is found, and where it really is."""
    yield program
    for path in (program, os.path.realpath(program)):
        prefix, last = os.path.split(os.path.dirname(path))
        if last != "bin" or os.path.realpath(prefix) == os.path.realpath(os.path.expanduser("~")):
            continue
        if any(os.path.exists(os.path.join(prefix, mark)) for mark in _MARKS):
            yield prefix
        yield from _matches(prefix, _OF_AN_INSTALLATION)


def _without(path: str, private: list[str]) -> Iterator[str]:
    """Yields the fewest paths that cover all of one but what is private in it."""
    if not any(is_inside(folder, path) for folder in private):
        yield path
    elif path not in private:
        with suppress(OSError), os.scandir(path) as entries:
            for entry in entries:
                if not entry.is_symlink():
                    yield from _without(entry.path, private)


def _matches(folder: str, patterns: str) -> Iterator[str]:
    if os.path.isabs(folder):
        for pattern in patterns.split():
            yield from glob.glob(os.path.join(glob.escape(folder), pattern))


def _place(store: _Store) -> str:
    named = os.environ.get(store.variable, "").partition(os.pathsep)[0]
    return named or os.path.expanduser(store.usual_place)


def make_environment(folder: str) -> dict[str, str]:
    """Makes a home and a temporary folder in `folder`, and returns all a probe's variables."""
    env = {name: value for name, value in os.environ.items() if re.fullmatch(_KEPT_VARIABLES, name)}
    env.update(_OFFLINE_AND_UNATTENDED)
    for store in _STORES:
        if os.path.isdir(_place(store)):
            env[store.variable] = _place(store)
    for name, inner in {"HOME": "home", "TMPDIR": "tmp", "CARGO_HOME": "cargo"}.items():
        env[name] = os.path.join(folder, inner)
        os.makedirs(env[name], exist_ok=True)
    # Cargo must write locks in its home, and would stop at credentials that it cannot read.
    for part in _matches(_place(_CARGO), _CARGO.parts):
        os.symlink(part, os.path.join(env["CARGO_HOME"], os.path.basename(part)))
    for part in _matches(os.path.expanduser("~"), _USERS_GEMS):
        link = os.path.join(env["HOME"], os.path.relpath(part, os.path.expanduser("~")))
        os.makedirs(os.path.dirname(link), exist_ok=True)
        os.symlink(part, link)
    env["GOCACHE"] = os.path.join(folder, "go")
    # The JVM looks at neither HOME nor TMPDIR.
    env["JAVA_TOOL_OPTIONS"] = (
        f'-XX:-UsePerfData -Djava.io.tmpdir="{env["TMPDIR"]}" -Duser.home="{env["HOME"]}"'
    )
    return env
