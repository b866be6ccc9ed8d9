import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ensembra.json_schema import record, text
from ensembra.transports.core.link import Fault
from ensembra.transports.providers.openai import _read_reply
from ensembra.transports.providers.openai_dialect import Dialect
from tests.transports.direct import BODY, TEXT, call, router_for
from tests.transports.runs import in_turn


def said(finish="stop", **message):
    return 200, {"choices": [{"message": message, "finish_reason": finish}]}


def refused(message, status=400):
    return status, {"error": {"message": message}}


GOOD = said(content=TEXT)


@pytest.fixture
def start(serve):
    def server_and_router(before):
        server = serve("openai", before=before)
        return server, router_for("openai", server.settings())

    return server_and_router


@pytest.mark.parametrize(
    "message",
    [
        {"content": [{"type": "thinking", "text": "{"}, {"type": "text", "text": TEXT}]},
        {"content": BODY},
        {"content": None, "reasoning_content": TEXT},
        {"content": TEXT, "reasoning": TEXT.replace("rework", "pass")},
        {"content": "", "tool_calls": [{"function": {"name": "answer", "arguments": TEXT}}]},
    ],
)
def test_the_answer_is_found_in_any_field(message, start):
    _, router = start(lambda request: said(**message))
    assert call(router, "openai").body == BODY


@pytest.mark.parametrize(
    "reply",
    [
        said("length", content=f"Perhaps {TEXT}, but"),
        said("length", content="", reasoning_content=TEXT),
        said(content="", reasoning_content=f"Perhaps {TEXT}, but no."),
    ],
)
def test_a_draft_is_no_answer(reply, start):
    _, router = start(lambda request: reply)
    with pytest.raises(Fault, match=r"cut off|empty"):
        call(router, "openai")


def test_a_request_is_strict_limited_and_not_to_be_stored(start):
    server, router = start(lambda request: GOOD)
    call(router, "openai")
    body = server.calls[0].body
    assert (body["store"], body["max_tokens"]) == (False, 4_096)
    assert body["response_format"]["json_schema"]["strict"]


def test_openai_is_told_of_an_optional_field_as_one_that_may_be_null():
    fields = Dialect().fields(record(["note"], note=text()), 1, is_openais=True)
    schema = fields["response_format"]["json_schema"]["schema"]
    assert schema["required"] == ["note"]
    assert {"type": "null"} in schema["properties"]["note"]["anyOf"]


@pytest.mark.parametrize(
    ("word", "refusal"),
    [
        ("json_schema", refused("This response_format type is unavailable now")),
        ("response_format", refused("response_format is not implemented", 501)),
        ("max_tokens", refused("'max_tokens' is not supported. Use 'max_completion_tokens'.")),
        ("store", (422, {"detail": [{"loc": ["body", "store"], "msg": "Extra inputs"}]})),
        ("store", (400, [{"error": {"message": 'Unknown name "store"'}}])),
    ],
)
def test_a_server_is_asked_in_the_way_that_it_accepts_from_then_on(word, refusal, start):
    def picky(request):
        return refusal if f'"{word}"' in json.dumps(request.body) else GOOD

    server, router = start(picky)
    assert call(router, "openai").body == BODY
    assert ("store" in server.calls[-1].body) == (word != "store")
    server.calls.clear()
    call(router, "openai")
    assert len(server.calls) == 1


def test_a_model_that_thinks_is_not_held_to_the_limit(start):
    thinking = said("length", content="", reasoning_content="Hm")
    _, router = start(lambda request: thinking if "max_tokens" in request.body else GOOD)
    assert call(router, "openai").body == BODY


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((400, {"detail": "No such adapter"}), "HTTP 400: No such adapter"),
        ((400, b"no such adapter\n"), "HTTP 400: no such adapter"),
        ((403, b"<html><title>Blocked</title></html>"), "HTTP 403: Blocked"),
        ((200, {"error": {"code": 402, "message": "Pay first"}}), "HTTP 402: Pay first"),
        ((400, {"error": {"message": "Upstream", "metadata": {"raw": "why"}}}), "Upstream: why"),
        ((429, {"error": {"message": "Used up", "code": "insufficient_quota"}}), "Used up"),
    ],
)
def test_a_lasting_error_keeps_its_reason_and_is_not_tried_again(reply, reason, start):
    server, router = start(lambda request: reply)
    with pytest.raises(Fault, match=reason):
        call(router, "openai")
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    "reply",
    [
        (200, {"error": {"code": 502, "message": "Upstream failed"}}),
        (200, {"error": "busy"}),
        said("error", content=TEXT.replace("rework", "pass")),
        (524, b"<title>A timeout occurred</title>"),
        refused("context deadline exceeded", 500),
    ],
)
def test_a_passing_error_is_tried_again(reply, start):
    _, router = start(in_turn(reply, GOOD))
    assert call(router, "openai").body == BODY


def test_a_bare_list_of_models_is_read_after_a_passing_error(start):
    server, router = start(None)
    server.describe = in_turn((503, {}), (200, [{"id": "served-model", "max_model_len": 8_192}]))
    assert router.describe("openai", "qa") == "served-model, with a window of 8,192 tokens"


def test_an_azure_address_keeps_its_version(serve, monkeypatch):
    server = serve("openai", before=lambda request: GOOD)
    monkeypatch.setenv("ENSEMBRA_OPENAI_API_KEY", "dummy-1234")
    path = "/openai/deployments/mine/chat/completions?api-version=2024-10-21"
    call(
        router_for("openai", {**server.settings(), "openai.endpoint": server.url + path}), "openai"
    )
    assert (server.calls[0].path, server.calls[0].headers["api-key"]) == (path, "dummy-1234")


def test_seats_that_crowd_each_other_out_go_one_at_a_time(start):
    together = threading.Barrier(6)
    crowded = refused("Context size has been exceeded.", 500)
    window = threading.Lock()

    def shared_window(request):
        if any(request is first for first in server.calls[:6]):
            together.wait(60)
            return crowded
        if not window.acquire(blocking=False):
            return refused("two at once")
        server.closing.wait(0.02)
        window.release()
        return GOOD

    server, router = start(shared_window)
    with ThreadPoolExecutor(6) as seats:
        assert list(seats.map(lambda _: call(router, "openai").body, range(6))) == [BODY] * 6


@pytest.mark.parametrize("is_answered", [True, False])
def test_a_request_that_was_cut_while_thinking_is_counted(is_answered, start):
    def counted(message, finish):
        usage = {"prompt_tokens": 100, "completion_tokens": 40}
        return 200, {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}

    replies = [
        counted({"content": "", "reasoning_content": "Let me see"}, "length"),
        counted({"content": TEXT}, "stop") if is_answered else (401, {}),
    ]
    _, router = start(lambda request: replies.pop(0))
    if is_answered:
        assert call(router, "openai").by["tokens_out"] == 80
    else:
        with pytest.raises(Fault) as caught:
            call(router, "openai")
        assert caught.value.by["tokens_out"] == 40


def cached(tokens):
    return {"prompt_tokens_details": {"cached_tokens": tokens}}


@pytest.mark.parametrize(
    "usage, tokens_in, is_usable",
    [
        ({"prompt_tokens": 900, **cached(7_000)}, 7_900, True),
        ({"prompt_tokens": 900, "cache_read_input_tokens": 7_000}, 7_900, True),
        ({"prompt_tokens": 900, "cache_creation_input_tokens": 7_000}, 7_900, True),
        ({"prompt_tokens": 4_900, "total_tokens": 7_940, **cached(3_000)}, 7_900, True),
        ({"prompt_tokens": 7_900, "total_tokens": 7_940, **cached(7_000)}, 7_900, True),
        ({"prompt_tokens": 4_096, "total_tokens": 4_136, **cached(4_000)}, 4_096, False),
        ({"prompt_tokens": 900, **cached(2_000)}, 2_900, False),
    ],
)
def test_cached_tokens_count_once_as_read(usage, tokens_in, is_usable):
    body = {**GOOD[1], "usage": {"completion_tokens": 40, **usage}}
    reply = _read_reply(body, "model", "word " * 6_000)
    assert (reply.tokens.input, not reply.unusable) == (tokens_in, is_usable)
