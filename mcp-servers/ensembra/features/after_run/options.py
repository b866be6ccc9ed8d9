"""The options of undo and publish, the same for the MCP server and the command line.

Each entry point brings an empty parser of its own, which knows how to help and how to refuse.
"""

from __future__ import annotations

from argparse import ArgumentParser
from typing import NamedTuple

from ensembra.features.after_run.selection import INCLUDE, LEAVE


class UndoOptions(NamedTuple):
    run: str
    yes: bool  # the user has agreed already
    unplanned_too: bool
    whole: bool  # the runs that it amends are taken back too


class PublishOptions(NamedTuple):
    run: str
    yes: bool  # the user has agreed to the commit already
    earlier: str  # LEAVE, INCLUDE, or empty if the user has not said
    branch: str
    push: bool  # the user has agreed to the push already
    hooks: bool  # the user has agreed to run their hooks already
    ignored: str  # for source that git ignores: LEAVE, INCLUDE, or empty


def parse_undo(parser: ArgumentParser, words: list[str]) -> UndoOptions:
    _add_run(parser)
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.add_argument(
        "--all", action="store_true", help="also the files that are left as not in the plan"
    )
    parser.add_argument(
        "--whole", action="store_true", help="also the runs and milestones that it goes on from"
    )
    given = parser.parse_args(words)
    return UndoOptions(given.run, given.yes, given.all, given.whole)


def parse_publish(parser: ArgumentParser, words: list[str]) -> PublishOptions:
    _add_run(parser)
    parser.add_argument(
        "-y", "--yes", action="store_true", help="commit without asking; this is no yes to a push"
    )
    parser.add_argument(
        "--earlier",
        choices=(LEAVE, INCLUDE),
        default="",
        help="your own earlier changes in the run's files",
    )
    parser.add_argument("--branch", metavar="NAME", help="commit on a new branch, and switch to it")
    parser.add_argument(
        "--push", action="store_true", help="push the branch afterwards, without asking"
    )
    parser.add_argument("--hooks", action="store_true", help="run your git hooks, without asking")
    parser.add_argument(
        "--ignored", choices=(LEAVE, INCLUDE), default="", help="the run's source that git ignores"
    )
    given = parser.parse_args(words)
    if given.branch == "":  # such as an unset variable, which must not commit on this branch
        parser.error("--branch needs a name")
    return PublishOptions(
        given.run,
        given.yes,
        given.earlier,
        given.branch or "",
        given.push,
        given.hooks,
        given.ignored,
    )


def _add_run(parser: ArgumentParser) -> None:
    parser.add_argument(
        "run", nargs="?", default="", help="by default, the last that edited the project"
    )
