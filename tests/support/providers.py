"""Loopback stand-ins for Gemini, Ollama and OpenAI's API, which answer from a `Script`.

    with Gemini(script) as gemini:
        gemini.use(monkeypatch, project)  # before the server or the command starts

`requests` holds every request and `calls` those that asked a model. A script line of None gives an
empty reply. `before` may return a reply of its own for a call: (status, body), or a function that
is given the handler.
"""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from tests.support.players import Script
from tests.support.projects import cli

KEY = "dummy-key-1234"


class Request(NamedTuple):
    path: str
    headers: Any
    body: Any


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.provider.handle(
            Request(self.path, self.headers, json.loads(data) if data else None)
        )
        with suppress(OSError):  # the client may have given up
            if callable(reply):
                reply(self)
            else:
                self.reply(*reply)

    do_POST = do_GET

    def reply(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class Provider:
    MODELS = ()

    def __init__(self, script=None, delay=0, models=None, before=None):
        self.script = script or Script()
        self.delay = delay
        self.before = before
        self.models = list(self.MODELS if models is None else models)
        self.requests = []
        self.calls = []
        self.closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def handle(self, request):
        self.requests.append(request)
        known = self.describe(request)
        if known:
            return known
        self.calls.append(request)
        instead = self.before and self.before(request)
        if instead:
            return instead
        self.closing.wait(self.delay)
        answer = self.script.answer(self.prompt(request), self.schema(request))
        return 200, self.reply("" if answer is None else json.dumps(answer), request)

    def prompt(self, request):
        return "\n\n".join(message["content"] for message in request.body["messages"])

    def tokens(self, text, request):
        return len(self.prompt(request)) // 4, len(text) // 4


class Gemini(Provider):
    MODELS = ("gemini-helium", "gemini-4-hydrogen", "gemini-3.8-flash", "gemini-3.5-flash-lite")
    PAGE = 3

    def use(self, monkeypatch, project=None):
        """Points Ensembra at this server. With a project, gives consent too."""
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", self.url)
        monkeypatch.setenv("GEMINI_API_KEY", KEY)
        if project is not None:
            assert cli(project, "allow", "gemini").returncode == 0

    def describe(self, request):
        if request.body is not None:
            return None
        first = int(parse_qs(urlsplit(request.path).query).get("pageToken", ["0"])[0])
        names = self.models[first : first + self.PAGE]
        page = {
            "models": [
                {"name": f"models/{n}", "supportedGenerationMethods": ["generateContent"]}
                for n in names
            ]
        }
        if len(self.models) > first + self.PAGE:
            page["nextPageToken"] = str(first + self.PAGE)
        return 200, page

    def model(self, request):
        return request.path.rpartition("/")[2].partition(":")[0]

    def prompt(self, request):
        return "\n\n".join(
            part["text"] for turn in request.body["contents"] for part in turn["parts"]
        )

    def schema(self, request):
        return request.body["generationConfig"]["responseJsonSchema"]

    def reply(self, text, request, finish="STOP"):
        parts = [{"text": "Let me think.", "thought": True}, {"text": text}]
        read, written = self.tokens(text, request)
        return {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
            "usageMetadata": {"promptTokenCount": read, "candidatesTokenCount": written},
            "modelVersion": self.model(request),
        }


class Ollama(Provider):
    """Unlike the real one by default, it answers calls side by side.

    A model may be a whole entry of /api/tags.
    """

    MODELS = ("qwen2.5:14b",)
    window = 32_768
    version = "0.24.0"

    def use(self, monkeypatch, project=None):
        monkeypatch.setenv("OLLAMA_HOST", self.url)

    def describe(self, request):
        about = {"general.architecture": "qwen2", "qwen2.context_length": self.window}
        return {
            "tags": (
                200,
                {"models": [m if isinstance(m, dict) else {"name": m} for m in self.models]},
            ),
            "show": (200, {"model_info": about, "capabilities": ["completion"]}),
            "version": (200, {"version": self.version}),
        }.get(request.path.rpartition("/")[2])

    def schema(self, request):
        return request.body["format"]

    def reply(self, text, request, finish="stop"):
        read, written = self.tokens(text, request)
        message = {"role": "assistant", "content": text}
        return {
            "message": message,
            "done": True,
            "done_reason": finish,
            "prompt_eval_count": read,
            "eval_count": written,
        }


class OpenAI(Provider):
    MODELS = ("served-model",)

    def settings(self):
        return {"openai.endpoint": f"{self.url}/v1", "openai.model": self.models[0]}

    def describe(self, request):
        if request.body is not None:
            return None
        return 200, {"data": [{"id": name} for name in self.models]}

    def schema(self, request):
        return request.body["response_format"]["json_schema"]["schema"]

    def reply(self, text, request, finish="stop"):
        read, written = self.tokens(text, request)
        return {
            "model": request.body["model"],
            "choices": [
                {"message": {"role": "assistant", "content": text}, "finish_reason": finish}
            ],
            "usage": {"prompt_tokens": read, "completion_tokens": written},
        }
