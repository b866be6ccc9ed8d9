"""Gives a coding CLI a home of its own for one call, which shares only the user's sign-in.

So the user's global instructions and skills do not reach the seat, and no brief stays behind.
"""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from ensembra.providers import CliHome


def shared_files(home: CliHome) -> dict[str, str]:
    """Returns the real path of each shared file that the user has, by its name."""
    folder = os.environ.get(home.variable) or os.path.expanduser(home.usual)
    paths = {name: os.path.realpath(os.path.join(folder, name)) for name in home.shared}
    return {name: path for name, path in paths.items() if os.path.isfile(path)}


@contextmanager
def own_home(home: CliHome | None) -> Iterator[dict[str, str]]:
    """Yields the variables that lead the program there. The files are linked, and never read."""
    if home is None:
        yield {}
        return
    with tempfile.TemporaryDirectory(prefix="ensembra-home-") as folder:
        links = {os.path.join(folder, name): path for name, path in shared_files(home).items()}
        try:
            yield {home.variable: folder} if _make_links(links) else {}
        finally:
            _keep_replacements(links)


def _make_links(links: dict[str, str]) -> bool:
    """Makes the links, and says whether it could. Windows lets only some users make them."""
    try:
        for link, path in links.items():
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.symlink(path, link)
    except OSError:
        return False
    return True


def _keep_replacements(links: dict[str, str]) -> None:
    """Hands back a file that the program put in a link's place, such as a renewed sign-in."""
    for link, path in links.items():
        if os.path.isfile(link) and not os.path.islink(link):
            shutil.move(link, path)
