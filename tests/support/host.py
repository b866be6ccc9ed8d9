"""Runs the real Claude Code, from npm, against a scripted model in a loopback-only network."""

import json
import os
import pty
import re
import select
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.anthropic import MockAPI, scripted


def loopback_only():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


@dataclass
class Run:
    returncode: int
    events: list  # the host's stream-json output
    stderr: str  # or, for an interactive session, the text drawn on the terminal
    requests: list  # every model round trip, in order of arrival

    @property
    def main(self):
        return [r for r in self.requests if r.agent_id is None]

    @property
    def subagents(self):
        return [r for r in self.requests if r.agent_id is not None]

    @property
    def init(self):
        return next((e for e in self.events if e.get("subtype") == "init"), {})

    @property
    def result(self):
        return next((e for e in reversed(self.events) if e.get("type") == "result"), {})


class Host:
    """One throw-away user: a home, a config directory and a project under `root`."""

    def __init__(self, binary, root):
        if not loopback_only():
            raise RuntimeError(
                "run this under .ci/isolated: the host must reach nothing but the mock"
            )
        self.binary, self.root = str(Path(binary).resolve()), Path(root).resolve()
        self.home, self.project, self.tmp = (self.root / n for n in ("home", "project", "tmp"))
        self.config = self.home / ".claude"
        for folder in (self.config, self.project, self.tmp):
            folder.mkdir(parents=True, exist_ok=True)

    def env(self, url, extra=None):
        """The host's whole environment. Nothing is inherited."""
        return {
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "HOME": str(self.home),
            "CLAUDE_CONFIG_DIR": str(self.config),
            "TMPDIR": str(self.tmp),
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "OLLAMA_HOST": "127.0.0.1:9",
            **(extra or {}),
        }

    def cli(self, *args, model=None, stdin="", env=None, timeout=90):
        """Run any subcommand. Returns (CompletedProcess, model requests)."""
        command = [self.binary, *map(str, args)]
        with MockAPI(model or scripted([]), self.root / "requests.jsonl") as api:
            process = subprocess.Popen(
                command,
                cwd=self.project,
                env=self.env(api.url, env),
                encoding="utf-8",
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
            try:
                out, err = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                out, err = process.communicate()
        if api.errors:
            raise api.errors[0]
        return subprocess.CompletedProcess(command, process.returncode, out, err), api.requests

    def ask(self, prompt, model, plugins=(), allow=(), mode="manual", args=(), **options):
        """One `claude -p` session. A tool that would prompt is denied."""
        command = ["-p", "--output-format", "stream-json", "--verbose", *args]
        if mode:
            command += ["--permission-mode", mode]
        for plugin in plugins:
            command += ["--plugin-dir", Path(plugin).resolve()]
        if allow:
            command += ["--allowedTools", ",".join(allow)]
        done, requests = self.cli(*command, model=model, stdin=prompt, **options)
        events = [json.loads(line) for line in done.stdout.split("\n") if line.startswith("{")]
        return Run(done.returncode, events, done.stderr, requests)

    def interact(
        self,
        prompt,
        model,
        until,
        plugins=(),
        mode="manual",
        args=(),
        env=None,
        timeout=60,
        keys=(),
    ):
        """One terminal session, ended when `until(requests)` is true or time runs out.

        Worth running besides `ask`: here every sub-agent is a background one. `keys` are
        (text, keystrokes) pairs, each typed in turn once its text is on the screen.
        """
        (self.config / ".claude.json").write_text(
            json.dumps(
                {
                    "hasCompletedOnboarding": True,
                    "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
                    "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
                }
            )
        )
        command = [self.binary, *map(str, args), "--permission-mode", mode]
        for plugin in plugins:
            command += ["--plugin-dir", str(Path(plugin).resolve())]
        terminal, child = pty.openpty()
        screen, deadline, keys, seen = b"", time.time() + timeout, list(keys), 0
        with MockAPI(model, self.root / "requests.jsonl") as api:
            process = subprocess.Popen(
                [*command, "--", prompt] if prompt else command,
                cwd=self.project,
                stdin=child,
                stdout=child,
                stderr=child,
                env=self.env(api.url, {"TERM": "xterm-256color", **(env or {})}),
                start_new_session=True,
            )
            try:
                while process.poll() is None and time.time() < deadline and not until(api.requests):
                    if select.select([terminal], [], [], 0.1)[0]:
                        screen += os.read(terminal, 65536)
                    elif keys and keys[0][0] in _plain(screen[seen:]):
                        time.sleep(0.5)  # the host ignores keys in a dialog's first moments
                        seen = len(screen)
                        os.write(terminal, keys.pop(0)[1].encode())
            finally:
                process.terminate()
                try:
                    process.wait(5)
                except subprocess.TimeoutExpired:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
                os.close(terminal)
                os.close(child)
        if api.errors:
            raise api.errors[0]
        return Run(process.returncode, [], _plain(screen), api.requests)


def _plain(screen):
    return " ".join(
        re.sub(r"\x1b\[[0-9;?<>=]*[a-zA-Z]", " ", screen.decode(errors="replace")).split()
    )
