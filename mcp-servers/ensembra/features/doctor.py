"""Checks the set-up, and gives the fix for each fault.

It calls no model, and asks only the servers that a run would.
"""

from __future__ import annotations

import os
import re
import ssl
import sys
import tempfile
from collections.abc import Iterator
from typing import Final, Literal, NamedTuple

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError, explain
from ensembra.evidence.repo.writer import Repository
from ensembra.evidence.writing.commit import require_identity
from ensembra.features.config import conflicts
from ensembra.git import GitError, git, require_project, require_usable_git
from ensembra.process import find_program, run_program
from ensembra.providers import CLAUDE, HAND, PROVIDERS
from ensembra.redact import redact
from ensembra.store.config.configuration import Configuration
from ensembra.store.config.settings import misnamed, of_role
from ensembra.store.project import Project, home
from ensembra.text import one_line
from ensembra.transports.core import address
from ensembra.transports.core.connection import CERTIFICATE_FIX, proxy_for
from ensembra.transports.core.link import Fault, NotAllowed
from ensembra.transports.router import Router

Status = Literal["ok", "off", "warn", "fail"]
OK: Final = "ok"
OFF: Final = "off"  # not in use, and nothing suggests that the user wants it
WARN: Final = "warn"
FAIL: Final = "fail"

_PYTHON_PROBE = "import sys; sys.exit(sys.version_info < (3, 9))"
_PROBE_SECONDS = 10
_PYTHON_FIX = (
    "If you have not done so, run `/plugin configure ensembra@ensembra` in Claude Code, and set "
    "Python to that path. ENSEMBRA_PYTHON outranks that option"
)
_CERTIFICATE_FILE = r"[0-9a-f]{8}\.\d"  # OpenSSL names each after its hash


class Sign(NamedTuple):
    """One row of the doctor's table."""

    name: str
    status: Status
    detail: str  # with the fix, if there is a fault


def examine(project: Project, hosted: bool) -> list[Sign]:
    """Returns every sign. `hosted` means that Claude Code has started this process."""
    signs = [
        _check_python(hosted),
        _check_git(project),
        *_check_identity(project),
        *_check_folder(project),
        _check_home(),
        _check_certificates(),
        *_check_proxy(),
        *_check_configuration(project, hosted),
    ]
    return [sign._replace(detail=one_line(redact(sign.detail)).rstrip(".")) for sign in signs]


def table(signs: list[Sign]) -> str:
    width = max(len(sign.name) for sign in signs)
    return "\n".join(f"{sign.status:4}  {sign.name:{width}}  {sign.detail}" for sign in signs)


def _check_python(hosted: bool) -> Sign:
    """Checks the Python that starts the server unless the plugin's option names another."""
    running = f"{sys.version.split()[0]} at {sys.executable}"
    name = os.environ.get("ENSEMBRA_PYTHON") or "python3"
    if hosted or _python_works(name):
        return Sign("python", OK, running)
    fault = f"{running}, but the plugin starts `{name}`, which is missing or too old."
    return Sign("python", WARN, f"{fault} {_PYTHON_FIX}")


def _python_works(name: str) -> bool:
    path = find_program(name)
    if not path:
        return False
    command = [path, "-I", "-c", _PYTHON_PROBE]
    try:
        return run_program(command, os.path.dirname(path), _PROBE_SECONDS, Cancel()).exit_code == 0
    except OSError:
        return False


def _check_git(project: Project) -> Sign:
    try:
        require_usable_git(project.root)
        return Sign("git", OK, git(project.root, "version").decode("utf-8", "replace"))
    except (EnsembraError, OSError) as error:
        return Sign("git", FAIL, explain(error))


def _check_identity(project: Project) -> Iterator[Sign]:
    """Yields a sign if git could not commit here. Only publishing needs that, so it is no fault."""
    try:
        repo = Repository(project.root)
    except (EnsembraError, OSError):  # there is no repository, or git has a fault in its own row
        return
    try:
        require_identity(repo)
    except EnsembraError as error:
        yield Sign("identity", WARN, explain(error))


def _check_folder(project: Project) -> Iterator[Sign]:
    """Yields a sign if no run can start here. People try the doctor anywhere, so it is no fault."""
    try:
        require_project(project.root)
    except GitError:  # it has a row of its own
        return
    except EnsembraError as error:
        yield Sign("folder", WARN, explain(error))


def _check_home() -> Sign:
    try:
        os.makedirs(home(), exist_ok=True)
        tempfile.TemporaryFile(dir=home()).close()
    except OSError as error:
        fault = f"{home()} cannot be written ({error.strerror})."
        return Sign("home", FAIL, f"{fault} Set ENSEMBRA_HOME to a folder that can")
    return Sign("home", OK, home())


def _check_certificates() -> Sign:
    # Those in this folder are read on demand, so they are not among those that a context loads.
    folder = ssl.get_default_verify_paths().capath
    names = os.listdir(folder) if folder else []
    has_some_in_folder = any(re.fullmatch(_CERTIFICATE_FILE, name) for name in names)
    if has_some_in_folder or ssl.create_default_context().get_ca_certs():
        return Sign("certificates", OK, "found")
    fault = "Python has none, so no https server can be reached."
    return Sign("certificates", WARN, f"{fault} {CERTIFICATE_FIX}")


def _check_proxy() -> list[Sign]:
    """Returns a sign for each proxy on the way to a hosted service."""
    signs = [_check_proxy_to(row.origin) for row in PROVIDERS.values() if row.origin]
    return [sign for sign in dict.fromkeys(signs) if sign]


def _check_proxy_to(origin: str) -> Sign | None:
    try:
        proxy = proxy_for(address.parse(origin, "a provider's address"))
    except Fault as fault:
        return Sign("proxy", WARN, str(fault))
    if proxy is None:
        return None
    route = f"https goes through {proxy.host}:{proxy.port}, and loopback never does"
    return Sign("proxy", OK, route)


def _check_configuration(project: Project, hosted: bool) -> Iterator[Sign]:
    try:
        configuration = Configuration(project)
        configuration.check()
    except (EnsembraError, OSError) as error:
        yield Sign("settings", FAIL, explain(error))
        return
    settings = configuration.settings
    clashes = conflicts.among(settings, configuration.roles, configuration.presets)
    if clashes:
        yield Sign("settings", FAIL, " ".join(clashes))
    else:
        yield Sign("settings", OK, f"valid; profile {settings['profile']}")
    for warning in misnamed(project):
        yield Sign("settings", WARN, warning)
    if not configuration.trusted:
        fix = "Read them, then run `ensembra allow project`"
        yield Sign("project", WARN, f"its own files are not in use. {fix}")
    router = Router.for_project(project, settings)
    roles = [role for role in configuration.roles if of_role(settings, role, "enabled")]
    for link in PROVIDERS:
        yield from _check_link(router, link, roles, hosted)
    for caution in router.cautions(roles):
        yield Sign("chain", WARN, caution)
    yield from _check_seats(router, roles, hosted)


def _check_link(router: Router, link: str, roles: list[str], hosted: bool) -> list[Sign]:
    """Returns one sign for each model that a seat would use, or for each distinct obstacle."""
    if link == CLAUDE and hosted:
        return [Sign(link, OK, "sub-agents of this session")]
    signs = [_check_link_for(router, link, role) for role in roles if link in router.chain(role)]
    return list(dict.fromkeys(signs)) or [Sign(link, OFF, "in no seat's chain")]


def _check_link_for(router: Router, link: str, role: str) -> Sign:
    obstacle = router.obstacle(link, role)
    if obstacle is None:
        return Sign(link, OK, router.describe(link, role))
    if link == CLAUDE:
        instead = "outside Claude Code, its seats are answered by hand."
        return Sign(link, OFF, f"{instead} `claude -p`: {obstacle}")
    if isinstance(obstacle, NotAllowed):
        return Sign(link, WARN, f"{obstacle} to send code to {obstacle.place.warning}")
    return Sign(link, FAIL if router.is_expected(role, obstacle) else OFF, str(obstacle))


def _check_seats(router: Router, roles: list[str], hosted: bool) -> Iterator[Sign]:
    """Yields a sign for each link that holds seats, and one for any seats that none holds."""
    roles_by_holder: dict[str | None, list[str]] = {}
    for role in roles:
        roles_by_holder.setdefault(router.holder(role, hosted), []).append(role)
    for link, held in roles_by_holder.items():
        names = ", ".join(held)
        if link is None:
            fix = f"Mend a link, or end the chain in {CLAUDE}"
            yield Sign("seats", FAIL, f"nobody can answer for {names}. {fix}")
        elif link == HAND:
            yield Sign("seats", OK, f"by hand: {names}")
        else:
            yield Sign("seats", OK, f"{link}: {names}")
