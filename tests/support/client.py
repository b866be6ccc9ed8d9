"""A small MCP client that speaks to the real server over its stdio."""

import itertools
import json
import queue
import re
import subprocess
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress

from tests.support.projects import LAUNCH


class Refused(Exception):
    """A tool result with `isError`. Its text is the whole line, which ends with the code."""

    def __init__(self, line):
        super().__init__(line)
        self.code = code_in(line)


def code_in(line):
    """Returns the code at the end of an error's line, which every error must have."""
    found = re.search(r" \[([a-z0-9-]+)\]$", line)
    assert found, f"no code in {line!r}"
    return found[1]


def assert_error(line, code, *named):
    """Checks that this is one error's line, with that code, and that it mentions each name."""
    assert len(line.splitlines()) == 1, line
    assert code_in(line) == code, line
    for name in named:
        assert str(name) in line, line


def assert_failed(done, code, *named):
    """Checks the same of a finished command, and its exit status."""
    assert done.returncode == 2, done.stdout + done.stderr
    assert_error(done.stderr, code, *named)


@contextmanager
def refused_with(code, *named):
    """Checks the same of a tool call in the block, which must be refused."""
    try:
        yield
    except Refused as refused:
        assert_error(str(refused), code, *named)
    else:
        raise AssertionError(f"nothing was refused, and {code} was expected")


def _closed_box():
    box = queue.Queue()
    box.put(None)
    return box


class Client:
    def __init__(self, folder, elicit=None, command=None):
        """Starts the server. `elicit` takes a form and returns its result; None means no forms."""
        self.folder = folder
        self.elicit = elicit
        self.notifications = queue.Queue()
        self.results = []
        self._replies = defaultdict(queue.Queue)
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._writing = threading.Lock()  # a write may wait until the reader has emptied its pipe
        self.process = subprocess.Popen(
            command or [*LAUNCH, "serve"], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        abilities = {"elicitation": {"form": {}}} if elicit else {}
        self.request("initialize", protocolVersion="2025-11-25", capabilities=abilities)

    def _read(self):
        for line in self.process.stdout:
            message = json.loads(line)
            if "method" not in message:
                self._box(message["id"]).put(message)
            elif "id" in message:
                threading.Thread(target=self._fill_in, args=(message,), daemon=True).start()
            else:
                self.notifications.put(message)
        with self._lock:
            self._replies.default_factory = _closed_box
            for box in self._replies.values():
                box.put(None)

    def _fill_in(self, form):
        self.send(id=form["id"], result=self.elicit(form["params"]))

    def _box(self, request):
        with self._lock:
            return self._replies[request]

    def write(self, data):
        with self._writing:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def begin(self, method, **params):
        request = next(self._ids)
        self.send(id=request, method=method, params=params)
        return request

    def reply(self, request, timeout=120):
        message = self._box(request).get(timeout=timeout)
        if message is None:
            raise ConnectionError("the server has gone")
        return message

    def request(self, method, **params):
        return self.reply(self.begin(method, **params))

    def call(self, tool, /, _meta=None, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments, _meta=_meta)["result"]
        text = result["content"][0]["text"]
        self.results.append((tool, text))
        if result["isError"]:
            raise Refused(text)
        return json.loads(text) if text.startswith("{") else text

    def refusal(self, tool, /, **arguments):
        """Returns the `Refused` of a call that must fail."""
        try:
            reply = self.call(tool, **arguments)
        except Refused as refused:
            return refused
        raise AssertionError(f"{tool} was not refused: {reply}")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.terminate()
        self.process.wait(30)
        self._reader.join()
        with suppress(OSError):
            self.process.stdin.close()
        self.process.stdout.close()
