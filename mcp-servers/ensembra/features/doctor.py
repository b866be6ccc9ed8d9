"""Checks the set-up, and gives the fix for each fault. It calls no model, and asks only servers that a run would."""

from __future__ import annotations

import os
import re
import ssl
import sys
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError, explain
from ensembra.git import git
from ensembra.process import find_program, run_program
from ensembra.providers import CLAUDE, GEMINI_ORIGIN, HAND
from ensembra.redact import redact
from ensembra.store.config import grants, presets, settings, trust
from ensembra.store.config import roles as agents
from ensembra.store.config.declarations import LINKS
from ensembra.store.project import Project, home
from ensembra.text import one_line
from ensembra.transports.core import address
from ensembra.transports.core.connection import CERTIFICATE_FIX, proxy_for
from ensembra.transports.core.link import Fault, NotAllowed
from ensembra.transports.router import Router

OK, OFF, WARN, FAIL = "ok", "off", "warn", "fail"
_PYTHON3_FIX = (
    "Install Python from the Microsoft Store, or copy python.exe to python3.exe in its folder"
    if sys.platform == "win32"
    else "Install Python 3.9 or later, and put it on PATH as python3"
)


class Sign(NamedTuple):
    name: str
    status: str
    detail: str  # with the fix, if there is a fault


def examine(project: Project, hosted: bool) -> list[Sign]:
    signs = [
        _python(hosted),
        _git(project),
        _home(),
        _certificates(),
        *_proxy(),
        *_configuration(project, hosted),
    ]
    return [sign._replace(detail=one_line(redact(sign.detail)).rstrip(".")) for sign in signs]


def table(signs: list[Sign]) -> str:
    width = max(len(sign.name) for sign in signs)
    return "\n".join(f"{sign.status:4}  {sign.name:{width}}  {sign.detail}" for sign in signs)


def _python(hosted: bool) -> Sign:
    """Claude Code starts the server as `python3`, which need not be the interpreter that is running now."""
    this = f"{sys.version.split()[0]} at {sys.executable}"
    if hosted:
        return Sign("python", OK, this)
    path, probe = find_program("python3"), "import sys; sys.exit(sys.version_info < (3, 9))"
    try:
        works = (
            path
            and run_program([path, "-I", "-c", probe], os.path.dirname(path), 10, Cancel()).exit_code
            == 0
        )
    except OSError:
        works = False
    fault = f"{this}, but the plugin starts `python3`, which is missing or too old. {_PYTHON3_FIX}"
    return Sign("python", OK, this) if works else Sign("python", WARN, fault)


def _git(project: Project) -> Sign:
    try:
        return Sign("git", OK, git(project.root, "version").decode("utf-8", "replace"))
    except (EnsembraError, OSError) as error:
        return Sign("git", FAIL, explain(error))


def _home() -> Sign:
    try:
        os.makedirs(home(), exist_ok=True)
        tempfile.TemporaryFile(dir=home()).close()
    except OSError as error:
        return Sign(
            "home",
            FAIL,
            f"{home()} cannot be written ({error.strerror}). Set ENSEMBRA_HOME to a folder that can",
        )
    return Sign("home", OK, home())


def _certificates() -> Sign:
    folder = (
        ssl.get_default_verify_paths().capath
    )  # read on demand, so not among those that are loaded
    hashed = folder and any(re.fullmatch(r"[0-9a-f]{8}\.\d", name) for name in os.listdir(folder))
    if hashed or ssl.create_default_context().get_ca_certs():
        return Sign("certificates", OK, "found")
    return Sign(
        "certificates",
        WARN,
        f"Python has none, so no https server can be reached. {CERTIFICATE_FIX}",
    )


def _proxy() -> Iterator[Sign]:
    try:
        proxy = proxy_for(address.parse(GEMINI_ORIGIN, "Gemini's address"))
    except Fault as fault:
        yield Sign("proxy", WARN, str(fault))
    else:
        if proxy:
            yield Sign(
                "proxy",
                OK,
                f"https goes through {proxy.host}:{proxy.port}, and loopback never does",
            )


def _configuration(project: Project, hosted: bool) -> Iterator[Sign]:
    try:
        trusted = bool(trust.accepted(project))
        roles = agents.load(project, trusted)
        values = settings.load(project, roles, trusted)
        presets.load(project, roles, trusted)
    except (EnsembraError, OSError) as error:
        yield Sign("settings", FAIL, explain(error))
        return
    yield Sign("settings", OK, f"valid; profile {values['profile']}")
    if not trusted:
        yield Sign(
            "project",
            WARN,
            "its own files are not in use. Read them, then run `ensembra allow project`",
        )
    router = Router(values, lambda: grants.allowed(project, grants.DESTINATIONS))
    seated = [role for role in roles if settings.of_role(values, role, "enabled")]
    for link in LINKS:
        if link == CLAUDE and hosted:
            yield Sign(link, OK, "sub-agents of this session")
        elif link != HAND:
            yield from _link(router, link, [role for role in seated if link in router.chain(role)])
    yield from (Sign("chain", WARN, caution) for caution in router.cautions(seated))
    yield from _seats(router, seated, hosted)


def _link(router: Router, link: str, roles: list[str]) -> Iterator[Sign]:
    """One sign for each model that a seat would use, or for each distinct obstacle."""
    signs = [] if roles else [Sign(link, OFF, "in no seat's chain")]
    for role in roles:
        obstacle = router.obstacle(link, role)
        if not obstacle:
            signs.append(Sign(link, OK, router.describe(link, role)))
        elif link == CLAUDE:
            signs.append(
                Sign(
                    link,
                    OFF,
                    f"outside Claude Code, its seats are answered by hand. `claude -p`: {obstacle}",
                )
            )
        elif isinstance(obstacle, NotAllowed):
            signs.append(Sign(link, WARN, f"{obstacle} to send code to {obstacle.place.warning}"))
        else:
            signs.append(
                Sign(link, FAIL if router.is_expected(role, obstacle) else OFF, str(obstacle))
            )
    yield from dict.fromkeys(signs)


def _seats(router: Router, roles: list[str], hosted: bool) -> Iterator[Sign]:
    holders: dict[str | None, list[str]] = {}
    for role in roles:
        holders.setdefault(router.holder(role, hosted), []).append(role)
    for link, names in holders.items():
        if link:
            yield Sign("seats", OK, f"{'by hand' if link == HAND else link}: {', '.join(names)}")
        else:
            yield Sign(
                "seats",
                FAIL,
                f"nobody can answer for {', '.join(names)}. Mend a link, or end the chain in claude",
            )
