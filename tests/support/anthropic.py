"""A scripted stand-in for the Anthropic Messages API. Standard library only.

A model is any callable that takes a Request and returns a list of content
blocks (see `text` and `call`). `scripted` builds one from fixed turns.
"""

import itertools
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ids = itertools.count(1)


class Refused(Exception):  # noqa: N818
    """Raised by a model to have the API answer with an error."""


def text(value):
    return {"type": "text", "text": value}


def call(tool, /, **arguments):
    return {"type": "tool_use", "name": tool, "input": arguments}


def flatten(content):
    """All the text in a string or a list of blocks, tool results included."""
    if isinstance(content, str):
        return content
    parts = []
    for block in content or []:
        if block.get("type") == "text":
            parts.append(block["text"])
        elif block.get("type") == "tool_result":
            parts.append(flatten(block.get("content")))
        elif block.get("type") != "tool_use":
            parts.append(json.dumps(block, ensure_ascii=False))
    return "\n".join(parts)


class Request:
    """One model round trip, as the host sent it."""

    def __init__(self, body, headers, size):
        self.body, self.headers, self.size = body, headers, size
        self.time = time.time()
        self.model = body.get("model")
        self.messages = body.get("messages", [])
        self.system = flatten(body.get("system"))
        self.tools = {tool["name"]: tool for tool in body.get("tools", [])}
        self.agent_id = headers.get("x-claude-code-agent-id")  # None on the main thread
        replies = [i for i, m in enumerate(self.messages) if m["role"] == "assistant"]
        self.turn = len(replies)
        self.new_messages = self.messages[replies[-1] + 1 :] if replies else self.messages

    @property
    def new_text(self):
        """What was added since the model last spoke."""
        return "\n".join(flatten(m["content"]) for m in self.new_messages)

    @property
    def results(self):
        """The tool_result blocks added since the model last spoke."""
        return [
            block
            for m in self.new_messages
            if isinstance(m["content"], list)
            for block in m["content"]
            if block.get("type") == "tool_result"
        ]

    def __contains__(self, needle):
        return needle in self.system or any(needle in flatten(m["content"]) for m in self.messages)


def scripted(main, agents=None):
    """A model that plays `main` on the main thread and `agents[marker]` in a
    sub-agent whose system prompt contains `marker`.

    A turn is a string, a block, a list of blocks, or a function from the
    Request to one of those. Past the end of a script the model says "done".
    """

    def model(request):
        turns = (
            main
            if request.agent_id is None
            else next((t for marker, t in (agents or {}).items() if marker in request.system), [])
        )
        turn = turns[request.turn] if request.turn < len(turns) else "done"
        if callable(turn):
            turn = turn(request)
        if isinstance(turn, str):
            turn = text(turn)
        return turn if isinstance(turn, list) else [turn]

    return model


def _events(message):
    yield "message_start", {"message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            start, delta = text(""), {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield "content_block_start", {"index": index, "content_block": start}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    yield (
        "message_delta",
        {
            "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None},
            "usage": {"output_tokens": 1},
        },
    )
    yield "message_stop", {}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def _send(self, status, payload, kind="application/json"):
        data = (payload if isinstance(payload, str) else json.dumps(payload)).encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:  # the host gave up on this request
            pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.split("?")[0]
        if path == "/v1/messages/count_tokens":
            return self._send(200, {"input_tokens": len(raw) // 4})
        if path != "/v1/messages":
            return self._send(
                404, {"type": "error", "error": {"type": "not_found_error", "message": path}}
            )
        headers = {
            k.lower(): v
            for k, v in self.headers.items()
            if k.lower() not in ("x-api-key", "authorization")
        }
        request = Request(json.loads(raw), headers, len(raw))
        self.server.record(request)
        try:
            blocks = self.server.model(request)
        except Exception as error:  # a 400 stops the host at once; a 500 would be retried
            if not isinstance(error, Refused):
                self.server.errors.append(error)
            return self._send(
                400,
                {
                    "type": "error",
                    "error": {"type": "invalid_request_error", "message": repr(error)},
                },
            )
        content = [
            {"id": f"toolu_{next(_ids):06d}", **b} if b["type"] == "tool_use" else b for b in blocks
        ]
        message = {
            "id": f"msg_{next(_ids):06d}",
            "type": "message",
            "role": "assistant",
            "model": request.model,
            "content": content,
            "stop_sequence": None,
            "stop_reason": "tool_use"
            if any(b["type"] == "tool_use" for b in content)
            else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
        if not request.body.get("stream"):
            return self._send(200, message)
        return self._send(
            200,
            "".join(
                f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n"
                for name, data in _events(message)
            ),
            "text/event-stream",
        )


class MockAPI(ThreadingHTTPServer):
    """Serves `model` on a free loopback port for the length of a `with` block."""

    daemon_threads = True

    def __init__(self, model, log=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model, self.log = model, log
        self.requests, self.errors = [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._lock = threading.Lock()

    def record(self, request):
        with self._lock:
            self.requests.append(request)
            if self.log:
                entry = {"time": request.time, "headers": request.headers, "body": request.body}
                with open(self.log, "a", encoding="utf-8") as file:
                    file.write(json.dumps(entry, ensure_ascii=False) + "\n")

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exc):
        self.shutdown()
        self.server_close()
