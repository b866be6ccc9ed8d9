"""`ensembra ask ROLE QUESTION [--path PATH]`"""

from __future__ import annotations

import os

from ensembra.cli.drive import drive
from ensembra.cli.parser import Parser
from ensembra.conductor.conductor import Conductor
from ensembra.errors import EnsembraError
from ensembra.store.project import Project

_EPILOG = 'Example: ensembra ask security "can a discount make the total negative?"'


def main(words: list[str], as_json: bool) -> int:
    parser = Parser("ask", _EPILOG)
    parser.add_argument(
        "role", help="such as architect, security or qa, or one of the project's own"
    )
    parser.add_argument("question", nargs="+")
    parser.add_argument(
        "--path", action="append", default=[], help="a file or folder to show the role; repeatable"
    )
    args = parser.parse_intermixed_args(words)
    conductor = Conductor(os.getcwd(), hosted=False)
    paths = [_from_root(conductor.project, path) for path in args.path]
    run = conductor.consult(args.role.lower(), " ".join(args.question), paths)
    return drive(conductor, run, as_json)


def _from_root(project: Project, path: str) -> str:
    """Returns a path from the shell as one from the project's root, and refuses any outside."""
    full = os.path.realpath(path)
    is_inside = os.path.join(full, "").startswith(os.path.join(project.root, ""))
    if not (is_inside and os.path.exists(full)):
        raise EnsembraError(
            "path-not-in-project",
            f"{path} is not a file or folder in this project. Check the path.",
        )
    return project.relative(full)
