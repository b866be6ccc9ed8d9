import json

import pytest

from ensembra.cancel import Cancel
from ensembra.json_schema import many, record, text
from ensembra.store.config.declarations import SETTINGS
from ensembra.transports.core.link import Request
from ensembra.transports.providers.gemini_models import LADDER
from ensembra.transports.router import Router
from tests.support.projects import configure
from tests.support.providers import KEY
from tests.transports.direct import BODY, SCHEMA, TEXT, call, router_for
from tests.transports.runs import THREE_SEATS, in_turn, run

STRONGEST, STANDARD, LIGHT = LADDER


def quota(quota_id="", delay="", message="You exceeded your current quota."):
    details = [{"violations": [{"quotaId": quota_id}]}, {"retryDelay": delay}] if quota_id else []
    return 429, {
        "error": {
            "code": 429,
            "status": "RESOURCE_EXHAUSTED",
            "message": message,
            "details": details,
        }
    }


def models_asked(gemini):
    return [gemini.model(request) for request in gemini.calls]


def test_our_request_is_the_one_that_the_sdk_sends(project, serve):
    genai = pytest.importorskip("google.genai")
    gemini = serve("gemini")
    run(project)
    ours = gemini.calls[0]
    config = {
        "response_mime_type": "application/json",
        "response_json_schema": gemini.schema(ours),
        "thinking_config": {"thinking_level": LADDER[STRONGEST]},
        "store": False,
        "http_options": {"timeout": 180_000},
    }
    with genai.Client() as client:
        assert client.models.generate_content(
            model=STRONGEST, contents=gemini.prompt(ours), config=config
        ).text
        list(client.models.list(config={"page_size": 1000}))
    theirs = gemini.calls[1]
    assert (ours.path, ours.body) == (theirs.path, theirs.body)
    for name in ("x-goog-api-key", "Content-Type", "X-Server-Timeout"):
        assert ours.headers[name] == theirs.headers[name]
    lists = [request.path for request in gemini.requests if request.body is None]
    assert len(lists) == 4
    assert lists[:2] == lists[2:]


def test_the_key_travels_in_a_header_and_the_plugins_option_comes_first(
    project, serve, monkeypatch
):
    gemini = serve("gemini")
    monkeypatch.setenv("ENSEMBRA_GEMINI_API_KEY", "")
    run(project)
    monkeypatch.setenv("ENSEMBRA_GEMINI_API_KEY", " option-key-1\n")
    run(project)
    assert [call.headers["x-goog-api-key"] for call in gemini.calls] == [KEY, "option-key-1"]
    assert not any("key" in request.path for request in gemini.requests)


@pytest.mark.parametrize(
    ("refusal", "reason"),
    [
        (quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier", "1s"), "the daily quota"),
        (
            quota("GenerateRequestsPerMinute", "1s", "Quota exceeded, limit: 0, model: x"),
            "has no quota",
        ),
        (quota("GenerateRequestsPerMinute", "45s"), "per-minute quota"),
        (quota("GenerateRequestsPerMinute"), "per-minute quota"),
        (quota(message="Please retry in 400.5s."), "rate limit"),
        ((404, {"error": {"status": "NOT_FOUND"}}), "is retired"),
    ],
)
def test_a_quota_that_will_not_pass_soon_steps_down_at_once_and_for_later_seats(
    refusal, reason, project, serve
):
    gemini = serve("gemini", before=lambda request: refusal if STRONGEST in request.path else None)
    seen = run(project, THREE_SEATS)
    assert {by["model"] for by in seen.answered} == {STANDARD}
    assert reason in seen.report
    assert models_asked(gemini).count(STRONGEST) <= 3
    assert [gemini.model(call) for call in gemini.calls if "as scribe" in gemini.prompt(call)] == [
        STANDARD
    ]


def test_a_limit_that_is_always_about_to_pass_is_not_chased_for_ever(project, serve):
    gemini = serve("gemini", before=lambda request: quota(message="Please retry in 0.1ms."))
    assert run(project).links == ["claude"]
    assert models_asked(gemini) == [*[STRONGEST] * 3, STANDARD, LIGHT]


def test_the_whole_ladder_is_tried_before_gemini_is_left(project, serve):
    gemini = serve("gemini", before=lambda request: quota("RequestsPerDay", "1s"))
    assert run(project).links == ["claude"]
    assert models_asked(gemini) == [STRONGEST, STANDARD, LIGHT]


@pytest.mark.parametrize(
    "refusal", [quota("RequestsPerMinute", "0.1s"), quota(), (503, b"overloaded")]
)
def test_a_short_limit_or_an_outage_is_waited_out_on_the_same_model(refusal, project, serve):
    gemini = serve("gemini", before=in_turn(refusal))
    seen = run(project)
    assert seen.links == ["gemini"]
    assert models_asked(gemini) == [STRONGEST] * 2
    assert f"HTTP {refusal[0]}" in seen.report


@pytest.mark.parametrize(
    ("status", "error", "reason"),
    [
        (
            400,
            {"details": [{"reason": "API_KEY_INVALID"}], "message": f"bad: {KEY}"},
            "the key is not valid",
        ),
        (401, {"status": "UNAUTHENTICATED"}, "the key is not valid"),
        (402, {"status": "RESOURCE_EXHAUSTED"}, "credit is used up"),
        (400, {"status": "FAILED_PRECONDITION"}, "region"),
    ],
)
def test_a_fault_of_the_account_is_named_and_not_retried(status, error, reason, project, serve):
    gemini = serve("gemini", before=lambda request: (status, {"error": error}))
    seen = run(project)
    assert reason in seen.report
    assert len(gemini.calls) == 1
    assert KEY not in seen.report + seen.said


def test_a_bad_key_is_blamed_on_the_variable_that_it_came_from(project, serve, monkeypatch):
    serve("gemini", before=lambda request: (401, {}))
    monkeypatch.setenv("ENSEMBRA_GEMINI_API_KEY", '""')
    assert "from Google AI Studio in GEMINI_API_KEY" in run(project).report


def test_a_light_call_gets_light_thinking(serve):
    gemini = serve("gemini")
    router = Router({key: setting.default for key, setting in SETTINGS.items()}, lambda: ["gemini"])
    gemini.before = lambda request: (200, gemini.reply("{}", request))
    for light in (True, False):
        router.call("gemini", Request("qa", light, [], record(), json.loads), Cancel())
    configs = [call.body["generationConfig"]["thinkingConfig"] for call in gemini.calls]
    assert configs == [{"thinking_level": "LOW"}, {"thinking_level": "MEDIUM"}]


def test_a_bad_key_costs_one_request_for_the_whole_run(project, serve):
    gemini = serve("gemini")
    gemini.describe = lambda request: (400, {"error": {"details": [{"reason": "API_KEY_INVALID"}]}})
    seen = run(project, THREE_SEATS)
    assert len(gemini.requests) == 1
    assert set(seen.links) == {"claude"}
    assert seen.said.count("the key is not valid") == 1


def test_ids_are_checked_against_every_page_of_the_live_list(project, serve):
    gemini = serve("gemini", models=["a", "b", "c", "d", "e", "f", LIGHT])
    configure({"gemini.model": "gemini-2.5-pro"})
    assert f"gemini-2.5-pro is retired, so {LIGHT} stands in" in run(project).said
    assert models_asked(gemini) == [LIGHT]


def test_when_no_known_model_is_left_the_offered_ones_are_named(project, serve):
    gemini = serve("gemini", models=["gemini-next"])
    assert "Set gemini.model to one of: gemini-next" in run(project).said
    assert not gemini.calls


def test_an_alias_goes_to_the_beta_api_and_the_serving_model_is_recorded(project, serve):
    gemini = serve("gemini")
    gemini.model = lambda request: "what-really-answered"
    configure({"performers.architect.gemini_model": "gemini-flash-latest"})
    assert run(project).answered[0]["model"] == "what-really-answered"
    assert gemini.calls[0].path == "/v1beta/models/gemini-flash-latest:generateContent"


def test_a_valid_answer_is_refused_unless_the_reply_finished(project, serve):
    answer = '{"findings": [], "summary": "Fine."}'
    gemini = serve(
        "gemini", before=lambda request: (200, gemini.reply(answer, request, "A_NEW_REASON"))
    )
    seen = run(project)
    assert seen.links == ["claude"]
    assert "A_NEW_REASON" in seen.report


def test_a_preview_model_is_asked_in_the_beta_api_and_its_reply_is_continued(serve):
    def in_two_pieces(request):
        if request.body.get("continuationToken") == "more":
            return 200, gemini.reply(TEXT[9:], request)
        reply = gemini.reply(TEXT[:9], request, "CONTINUATION")
        reply["candidates"][0]["continuationToken"] = "more"
        return 200, reply

    gemini = serve("gemini", before=in_two_pieces)
    router = router_for("gemini", {"gemini.model": "gemini-3.1-pro-preview"})
    schema = record(["notes"], **SCHEMA["properties"], notes=many(text(), most=20))
    assert call(router, "gemini", schema=schema).body == BODY
    assert gemini.calls[0].path == "/v1beta/models/gemini-3.1-pro-preview:generateContent"
    assert (
        gemini.schema(gemini.calls[0])["properties"]["notes"]["description"] == "At most 20 items."
    )
