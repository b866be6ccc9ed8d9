"""`ensembra ask ROLE QUESTION [--path PATH]`"""

from __future__ import annotations

import os

from ensembra.cli.drive import drive
from ensembra.cli.parser import Parser
from ensembra.conductor.conductor import Conductor
from ensembra.errors import EnsembraError


def main(words: list[str], as_json: bool) -> int:
    parser = Parser(
        "ask", 'Example: ensembra ask security "can a discount make the total negative?"'
    )
    parser.add_argument(
        "role", help="such as architect, security or qa, or one of the project's own"
    )
    parser.add_argument("question", nargs="+")
    parser.add_argument(
        "--path", action="append", default=[], help="a file or folder to show the role; repeatable"
    )
    args = parser.parse_intermixed_args(words)
    conductor = Conductor(os.getcwd(), hosted=False)
    paths = [_inside(conductor, path) for path in args.path]
    return drive(
        conductor, conductor.consult(args.role.lower(), " ".join(args.question), paths), as_json
    )


def _inside(conductor: Conductor, path: str) -> str:
    full = os.path.realpath(path)
    if not (
        os.path.exists(full)
        and os.path.join(full, "").startswith(os.path.join(conductor.project.root, ""))
    ):
        raise EnsembraError(f"{path} is not a file or folder in this project. Check the path.")
    return conductor.project.relative(full)
