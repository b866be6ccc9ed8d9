"""A loopback stand-in for the services behind the real coding CLIs.

It speaks just enough of each service's streaming API. `turns` are what the model says, in order:
a text, for Codex a whole output item, or for Copilot a whole choice.
The last one is repeated.
"""

import json

from tests.support.projects import write
from tests.support.providers import KEY, Provider

TOKENS_IN = 4_321
TOKENS_OUT = 65
CACHED = 4_000  # of TOKENS_IN


def _stream(*events):
    data = "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()
    return lambda handler: handler.reply(200, data, {"Content-Type": "text/event-stream"})


def _no_websocket(handler):
    """Gives the reply after which Codex goes on at once without one."""
    handler.protocol_version = "HTTP/1.1"
    handler.reply(426, {})


class CliService(Provider):
    def __init__(self, *turns, before=None):
        super().__init__(before=before)
        self._turns = list(turns)

    def use(self, monkeypatch, home):
        """Points all four programs at this server, with dummy keys."""
        gemini = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.url}/v1", "apiKey": "{env:OPENAI_API_KEY}"},
            "models": {"served": {}},
        }
        opencode = {"provider": {"loopback": provider}, "model": "loopback/served"}
        files = {
            ".gemini/settings.json": json.dumps(gemini),
            ".config/opencode/opencode.json": json.dumps(opencode),
        }
        write(home, files)
        monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", self.url)
        monkeypatch.setenv("GEMINI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENCODE_DISABLE_MODELS_FETCH", "1")
        monkeypatch.setenv("COPILOT_PROVIDER_BASE_URL", f"{self.url}/v1")
        monkeypatch.setenv("COPILOT_PROVIDER_API_KEY", KEY)
        monkeypatch.setenv("COPILOT_MODEL", "served")

    def handle(self, request):
        if request.body is None:
            return _no_websocket if request.headers.get("Upgrade") else (404, {})
        self.calls.append(request)
        instead = self.before and self.before(request)
        if instead:
            return instead
        turn = self._turns.pop(0) if self._turns[1:] else self._turns[0]
        if "/responses" in request.path:
            return _responses(turn)
        if "/chat/completions" in request.path:
            return _chat(turn) if request.body.get("stream") else _whole_chat(turn)
        return _gemini(turn, request)

    @property
    def sent(self):
        """Returns every text in every request, joined."""
        return "\n".join(_texts([call.body for call in self.calls]))


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _responses(turn):
    item = turn
    if isinstance(turn, str):
        content = [{"type": "output_text", "text": turn}]
        item = {"type": "message", "role": "assistant", "id": "m1", "content": content}
    usage = {
        "input_tokens": TOKENS_IN,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": TOKENS_OUT,
        "total_tokens": TOKENS_IN + TOKENS_OUT,
    }
    return _stream(
        {"type": "response.created", "response": {"id": "r1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r1", "usage": usage}},
    )


def _chat(text):
    usage = {
        "prompt_tokens": TOKENS_IN,
        "completion_tokens": TOKENS_OUT,
        "prompt_tokens_details": {"cached_tokens": CACHED},
    }
    return _stream(
        {"choices": [{"index": 0, "delta": {"role": "assistant", "content": text}}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": usage},
    )


def _whole_chat(turn):
    choice = turn
    if isinstance(turn, str):
        choice = {"message": {"role": "assistant", "content": turn}, "finish_reason": "stop"}
    return 200, {"id": "c1", "model": "served", "choices": [{"index": 0, **choice}]}


def _gemini(text, request):
    if "stream" not in request.path:  # the call by which it chooses a model
        text = json.dumps({"complexity_reasoning": "Plain.", "complexity_score": 1})
    content = {"role": "model", "parts": [{"text": text}]}
    reply = {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": TOKENS_IN,
            "candidatesTokenCount": TOKENS_OUT,
            "cachedContentTokenCount": CACHED,
        },
    }
    return _stream(reply) if "stream" in request.path else (200, reply)
