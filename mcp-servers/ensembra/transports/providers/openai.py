"""Any server with OpenAI's chat completions: llama.cpp, LM Studio, vLLM, or a hosted one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ensembra.cancel import Cancel
from ensembra.json_schema import Json
from ensembra.providers import OLLAMA_CLOUD, Destination, Provider
from ensembra.store.config.validate import AZURE_QUERY
from ensembra.transports.core import address
from ensembra.transports.core.chat_message import text_of, thinking_of
from ensembra.transports.core.fit_prompt import BYTES_PER_TOKEN, answer_limit
from ensembra.transports.core.link import (
    Fault,
    Link,
    Lookups,
    NotSetUp,
    Reply,
    Request,
    Then,
    Tokens,
    counting,
    dig,
    some_of,
)
from ensembra.transports.core.outbound import Server
from ensembra.transports.core.refusal import NOT_FOUND, OK, UNAUTHORIZED, Refusal, reason_in
from ensembra.transports.core.turns import Turns
from ensembra.transports.providers.ollama import is_cloud_name
from ensembra.transports.providers.openai_dialect import Dialect

OPENAI_ORIGIN = "https://api.openai.com"
_KEY_VARIABLE = "ENSEMBRA_OPENAI_API_KEY"
_USUAL_WINDOWS = (2_048, 4_096, 8_192, 16_384, 32_768)
_SMALLEST_WINDOW = 500  # a count of tokens up to this is not taken for a sign of a cut
_CUT_OFF = ("length", "max_tokens", "model_length", "abort", "insufficient_system_resource")
# llama-server's words when the calls in its slots have together filled the window that they share.
_CROWDED = r"(?i)context size has been exceeded"
_BILLIONS = r"(?i)(?<![a-z0-9.])([0-9]{1,4}(?:\.[0-9]{1,2})?)b(?![a-z0-9])"
# As in `qwen2-1_5b`. After a higher digit, as in `llama-2_7b`, the underscore ends a version.
_UNDERSCORE_AS_POINT = r"(?i)(?<=-[01])_(?=[0-9]b)"
_MILLIONS = r"(?i)(?<![a-z0-9.])([0-9]{3})m(?![a-z0-9])"  # `1m` would be the size of a window


class OpenAI(Link):
    def __init__(self, provider: Provider, settings: Json) -> None:
        super().__init__(provider, settings)
        self._lookups: Lookups[Json] = Lookups()
        self._dialects: dict[str, Dialect] = {}  # by model
        self._turns = Turns(self.patience)

    def _query(self) -> str:
        """Returns the end of an Azure address, which goes after the path of every request."""
        query = re.search(f"{AZURE_QUERY}$", self.settings["openai.endpoint"].strip())
        return query[0] if query else ""

    def _server(self) -> Server:
        endpoint = self.settings["openai.endpoint"]
        if not endpoint.strip():
            raise NotSetUp("no server. Set openai.endpoint")
        base = address.parse(endpoint.strip().removesuffix(self._query()), "openai.endpoint")
        base = base._replace(path=base.path.removesuffix("/chat/completions") or "/v1")
        key = _key_for(base).strip()
        if not key:
            return Server(base, {})
        if self._query():
            return Server(base, {"api-key": key})
        return Server(base, {"Authorization": f"Bearer {key}"})

    def destination(self) -> Destination | None:
        return self._server().address.destination("the OpenAI-compatible server")

    def onward(self, model: str) -> Destination | None:
        # The server may be Ollama, which speaks this API too.
        return OLLAMA_CLOUD if is_cloud_name(model) else None

    def account(self) -> str:
        origin = self._server().address.origin
        return "OpenAI" if origin == OPENAI_ORIGIN else f"the server at {origin}"

    def models(self) -> list[str]:
        return list(self._entries())

    def _entries(self) -> Json:
        """Returns the server's entry for each of its models, by name."""
        path = f"/models{self._query()}"
        reply = self._lookups.once("models", lambda: self._server().look_up(path))
        listed = dig(reply, list, "data") or dig(reply, list, "models")
        return {
            dig(entry, str) or dig(entry, str, "id") or dig(entry, str, "name"): entry
            for entry in listed
        }

    def ladder(self, role: str) -> list[str]:
        # Some servers answer to any name, so the list decides only whether the server is there.
        try:
            offered = self.models()
        except Refusal:
            offered = []
        model = self.wanted_model(role)
        if not model:
            raise Fault(f"no model is chosen. Set openai.model. Offered: {some_of(offered)}")
        return [model]

    def caution(self, role: str) -> str:
        # Neither is an obstacle: a key may be closed to the list alone, and a name may be an alias.
        try:
            offered = self.models()
        except Fault as fault:
            if isinstance(fault, Refusal) and fault.status == UNAUTHORIZED:
                return f"The list of models at openai.endpoint: {_explained(fault)}."
            return ""
        model = self.wanted_model(role)
        is_listed = any(model in name or name in model for name in offered)
        is_a_deployment = ".azure." in self._server().address.host or self._query()
        if is_listed or is_a_deployment or len(offered) <= 1:
            return ""
        return f"{model} is not in the server's list. If it fails, choose from: {some_of(offered)}."

    def _entry(self, model: str) -> object:
        """Returns what the server's list says of the model, if anything."""
        try:
            entries = self._entries()
        except Fault:
            return None
        if model not in entries and len(entries) == 1:  # llama-server answers to any name
            return next(iter(entries.values()))
        return entries.get(model)

    def parameters(self, model: str) -> int:
        return dig(self._entry(model), int, "meta", "n_params") or _parameters_in_name(model)

    def window(self, model: str) -> int:
        chosen = int(self.settings["openai.context"])
        entry = self._entry(model)
        limit = (
            dig(entry, int, "meta", "n_ctx")
            or dig(entry, int, "max_model_len")
            or dig(entry, int, "context_length")
        )
        return min(chosen, limit) if limit > 0 else chosen

    def ask(self, model: str, prompt: str, request: Request, cancel: Cancel) -> Reply:
        with counting() as counts:
            for received in self._replies(model, prompt, request, cancel):
                reply = _read_reply(received, model, prompt)
                counts.append(reply.tokens)
        return reply._replace(tokens=Tokens.total(counts))

    def _replies(self, model: str, prompt: str, request: Request, cancel: Cancel) -> Iterator[Json]:
        """Yields each reply that it takes to get an answer. The last one has it."""
        dialect = self._dialects.get(model, Dialect())
        while True:
            try:
                reply = self._send(self._body(model, prompt, request, dialect), cancel)
            except Refusal as refusal:
                if request.narrower and "enum" in refusal.words:
                    raise  # the plain schema is worth a try before a plainer dialect
                plainer = dialect.after(refusal)
                if plainer == dialect:
                    raise _explained(refusal) from None
                dialect = plainer
                continue
            yield reply
            if dialect.limit_field and _was_cut_while_thinking(reply) and not self.is_small(model):
                # The limit is meant for a model that rambles, and thinking counts against it.
                dialect = dialect._replace(limit_field="")
                continue
            self._dialects[model] = dialect
            return

    def _body(self, model: str, prompt: str, request: Request, dialect: Dialect) -> Json:
        place = self._server().address
        is_openais = place.origin == OPENAI_ORIGIN or place.host.endswith(".openai.azure.com")
        limit = answer_limit(self.window(model), self.is_small(model))
        return {
            "model": model,
            "messages": [{"role": "user", "content": prompt}],
            **dialect.fields(request.enforced, limit, is_openais),
        }

    def _send(self, body: Json, cancel: Cancel) -> Json:
        """Makes the call. If it is crowded out, it and all later ones go one at a time."""
        path = f"/chat/completions{self._query()}"
        while True:
            with self._turns.take(cancel) as is_alone:
                try:
                    reply = self._server().exchange(path, body, self.patience, cancel)
                    break
                except Refusal as refusal:
                    if is_alone or not re.search(_CROWDED, refusal.message):
                        raise
                    self._turns.go_one_at_a_time()
        choice = dig(reply, dict, "choices", 0)
        if not choice and reason_in(reply):
            raise Refusal(OK, reply)
        if choice.get("error") or choice.get("finish_reason") == "error":
            raise Refusal(OK, {"error": choice.get("error") or "the model failed in mid-reply"})
        return reply


def _parameters_in_name(model: str) -> int:
    """Returns the largest size in a name such as `Qwen3-30B-A3B`, or 0 if it has none."""
    name = re.sub(_UNDERSCORE_AS_POINT, ".", model)
    sizes = [float(size) * 10**9 for size in re.findall(_BILLIONS, name)]
    sizes += [float(size) * 10**6 for size in re.findall(_MILLIONS, name)]
    return int(max(sizes, default=0))


def _explained(refusal: Refusal) -> Fault:
    if refusal.status == UNAUTHORIZED:
        return Fault(f"the key was refused. Set {_KEY_VARIABLE} ({refusal})", Then.REST_LINK)
    if refusal.status == NOT_FOUND:
        return Fault(str(refusal), Then.REST_MODEL)
    return refusal


def _was_cut_while_thinking(reply: Json) -> bool:
    if dig(reply, str, "choices", 0, "finish_reason") != "length":
        return False
    message = dig(reply, dict, "choices", 0, "message")
    hidden_tokens = dig(reply, int, "usage", "completion_tokens_details", "reasoning_tokens")
    has_begun = text_of(message, is_cut=True).lstrip().startswith(("{", "```"))
    return bool(hidden_tokens or thinking_of(message)) or not has_begun


def _key_for(server: address.Address) -> str:
    """Returns the key to send to a server, if any. OpenAI's own goes to nobody else."""
    key = os.environ.get(_KEY_VARIABLE, "")
    if not key and server.origin == OPENAI_ORIGIN:
        return os.environ.get("OPENAI_API_KEY", "")
    return key


def _read_reply(reply: Json, model: str, prompt: str) -> Reply:
    choice = dig(reply, dict, "choices", 0)
    finish = dig(choice, str, "finish_reason")
    declined = dig(choice, str, "message", "refusal")
    tokens = _tokens_in(dig(reply, dict, "usage"))
    is_cut = finish in _CUT_OFF
    unusable = ""
    if declined or finish == "content_filter":
        unusable = f"the reply was blocked ({declined or finish})"
    elif _was_truncated(prompt, tokens.input):
        unusable = (
            f"the server read only {tokens.input:,} tokens of the brief. "
            "Set openai.context to its real window"
        )
    return Reply(
        text_of(dig(choice, dict, "message"), is_cut) or dig(choice, str, "text"),
        dig(reply, str, "model") or model,
        tokens,
        unusable=unusable,
        cut=f"the reply was cut off ({finish})" if is_cut else "",
    )


def _tokens_in(usage: Json) -> Tokens:
    """Returns the counts, with the cached tokens that some gateways leave out of the input."""
    read = dig(usage, int, "prompt_tokens")
    output = dig(usage, int, "completion_tokens")
    details = dig(usage, dict, "prompt_tokens_details")
    from_cache = dig(details, int, "cached_tokens") or dig(usage, int, "cache_read_input_tokens")
    to_cache = dig(details, int, "cache_write_tokens") or dig(
        usage, int, "cache_creation_input_tokens"
    )
    cached = from_cache + to_cache
    # Adding them without proof would hide a real cut on a server that counts them in.
    if cached > read or dig(usage, int, "total_tokens") == read + cached + output:
        read += cached
    return Tokens(read, output, from_cache, to_cache)


def _was_truncated(prompt: str, tokens_read: int) -> bool:
    """Says whether the server cut the prompt, which this API cannot forbid.

    The signs are fewer tokens than words, or exactly a window's worth.
    """
    if _SMALLEST_WINDOW < tokens_read < len(prompt.split()):
        return True
    return tokens_read in _USUAL_WINDOWS and tokens_read < len(prompt) // BYTES_PER_TOKEN


LINK = OpenAI
