"""Runs a command, and meanwhile does what the stand-in git.exe asks for with this machine's git.

Paths are turned from Windows' form into this machine's, and back in what git prints. As in Git for
Windows, no file counts as executable and no link is checked out.
"""

from __future__ import annotations

import os
import re
import socketserver
import struct
import subprocess
import sys
import threading
from pathlib import Path

_NUMBER = struct.Struct("<i")
_AS_ON_WINDOWS = ("-c", "core.fileMode=false", "-c", "core.symlinks=false")
_PRINTS_PATHS = {"rev-parse", "worktree"}


def _as_here(word: str) -> str:
    """Returns an argument or a variable, with the path that it ends in as this machine has it."""
    word = re.sub(r"(^|=)nul$", rf"\1{os.devnull}", word)
    found = re.fullmatch(r"(?s)([^=]*=)?([A-Za-z]:)([\\/].*)", word)
    if not found:
        return word
    drive = os.path.join(os.environ["WINEPREFIX"], "dosdevices", found[2].lower())
    return (found[1] or "") + os.path.realpath(drive).rstrip("/") + found[3].replace("\\", "/")


def _turn_alternates(objects: str) -> None:
    """Rewrites the path by which a folder of objects borrows those of another."""
    file = Path(objects, "info", "alternates")
    if file.is_file():
        file.write_text(_as_here(file.read_text("utf-8")), "utf-8")


class _Call(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        folder = _as_here(self._read_text())
        words = [_as_here(self._read_text()) for _ in range(self._read_number())]
        variables = (entry.partition("=") for entry in self._read_text().split("\0"))
        env = {name: _as_here(value) for name, _, value in variables if name}
        _turn_alternates(env.get("GIT_OBJECT_DIRECTORY", f"{folder}/.git/objects"))
        done = subprocess.run(
            ["git", *_AS_ON_WINDOWS, *words],
            cwd=folder,
            env={**env, "PATH": os.environ["PATH"]},
            input=self.rfile.read(),
            capture_output=True,
        )
        output = done.stdout
        if _PRINTS_PATHS.intersection(words):
            output = re.sub(rb"(?m)(^|\0)(worktree )?/", rb"\1\2Z:/", output)
        sized = (_NUMBER.pack(len(data)) + data for data in (output, done.stderr))
        self.wfile.write(_NUMBER.pack(done.returncode) + b"".join(sized))

    def _read_number(self) -> int:
        return int(_NUMBER.unpack(self.rfile.read(_NUMBER.size))[0])

    def _read_text(self) -> str:
        return self.rfile.read(self._read_number()).decode("utf-16-le")


def main() -> int:
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Call) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        port = str(server.server_address[1])
        return subprocess.call(sys.argv[1:], env={**os.environ, "ENSEMBRA_TEST_GIT_PORT": port})


if __name__ == "__main__":
    sys.exit(main())
