"""Every fault on every link.

The seat falls through, the report has the true reason, and the server lives on.
"""

import socket
import struct

import pytest

from tests.support.projects import cli
from tests.transports.runs import chain, run

STATUSES = (301, 400, 401, 402, 403, 404, 408, 413, 429, 500, 502, 503, 504, 529)


def reset(handler):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.rfile.close()
    handler.connection.close()


def trickle(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    while not handler.server.provider.closing.wait(0.05):
        handler.wfile.write(b"z")


def trickle_body(handler):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    while not handler.server.provider.closing.wait(0.05):
        handler.wfile.write(b" ")


def saying(text, **finishes):
    def reply(provider, link, request):
        return 200, provider.reply(text, request, *([finishes[link]] if finishes else []))

    return reply


def blocked(provider, link, request):
    return 200, {
        "gemini": {"promptFeedback": {"blockReason": "SAFETY"}},
        "ollama": {"message": {"content": '"9999'}, "done": False},
        "openai": provider.reply("", request, "content_filter") if link == "openai" else None,
    }[link]


FAULTS = {
    "reset": (lambda *_: reset, "reset or closed"),
    "short": (
        lambda *_: lambda h: h.reply(200, b'{"a"', {"Content-Length": 99}),
        "before the reply was complete",
    ),
    "slow": (lambda provider, *_: lambda h: provider.closing.wait(), "timed out after 1 s"),
    "trickling headers": (lambda *_: trickle, "timed out after 1 s"),
    "trickling body": (lambda *_: trickle_body, "timed out after 1 s"),
    "not HTTP": (lambda *_: lambda h: h.wfile.write(b"SSH-2.0\r\n"), "does not speak HTTP"),
    "HTML": (lambda *_: (200, b"<html>Sign in to the hotel's network</html>"), "a web page"),
    "no body": (lambda *_: (200, b""), "the reply was empty"),
    "no text": (saying(""), "the reply was empty"),
    "cut": (
        saying('{"findings": [', gemini="MAX_TOKENS", ollama="length", openai="length"),
        "cut off",
    ),
    "blocked": (blocked, ("blocked", "kept repeating")),
    "wrong schema": (saying('{"findings": []}'), "answer.summary is missing"),
    "wrong envelope": (
        lambda *_: (200, {"candidates": 7, "choices": [3], "message": [], "done": True}),
        "empty",
    ),
    "huge": (lambda *_: (200, b" " * 3_000_000), "over 2,000,000 bytes"),
    **{
        str(code): (lambda *_, code=code: (code, {"error": {"message": "no"}}), f"HTTP {code}")
        for code in STATUSES
    },
}


def assert_fell_through(seen, reason):
    assert (seen.step["outcome"], seen.links) == ("reported", ["claude"])
    assert any(text in seen.report for text in ([reason] if isinstance(reason, str) else reason)), (
        seen.report
    )


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("link", ["gemini", "ollama", "openai"])
def test_a_faulty_server_is_passed_over(link, fault, project, serve):
    reply, reason = FAULTS[fault]
    provider = serve(link, before=lambda request: reply(provider, link, request))
    limits = {"timeouts_remote": 1, "timeouts_local": 1} if "timed out" in reason else {}
    chain(link, "claude", **limits, **(provider.settings() if link == "openai" else {}))
    assert_fell_through(run(project), reason)


@pytest.mark.parametrize("link", ["gemini", "ollama", "openai"])
def test_a_server_that_refuses_the_connection_is_passed_over(link, project, serve):
    provider = serve(link)
    provider.__exit__()
    chain(link, "claude", **(provider.settings() if link == "openai" else {}))
    assert_fell_through(
        run(project), (f"nothing listens at {provider.url}", f"cannot connect to {provider.url}")
    )


PROGRAM_FAULTS = {
    "signed out": ("sys.exit('Please sign in first.')", "status 1: Please sign in first"),
    "slow": ("time.sleep(60)", "timed out after 1 s"),
    "trickling": ("while True: print(' ', flush=True); time.sleep(0.05)", "timed out after 1 s"),
    "empty": ("", "the reply was empty"),
    "HTML": ("print('<html></html>')", "answer is not JSON"),
    "huge": ("print('x' * 5_000_000)", "over 2,000,000 bytes"),
    "flooding": ("os.ftruncate(1, 600_000_000); time.sleep(600)", "over 2,000,000 bytes"),
    "wrong schema": (
        "print(json.dumps({'response': '{}'}))",
        "answer.findings, answer.summary are missing",
    ),
}


@pytest.mark.parametrize("fault", PROGRAM_FAULTS)
@pytest.mark.parametrize("link", ["codex", "gemini-cli", "opencode", "copilot"])
def test_a_faulty_program_is_passed_over(link, fault, project, install):
    source, reason = PROGRAM_FAULTS[fault]
    install(link.removesuffix("-cli"), source)
    cli(project, "allow", link)
    chain(link, "claude", timeouts_remote=1 if "timed out" in reason else 60)
    assert_fell_through(run(project), reason)


def test_a_redirect_is_not_followed(project, serve):
    elsewhere = serve("openai")
    serve("gemini", before=lambda request: lambda h: h.reply(307, {}, {"Location": elsewhere.url}))
    assert_fell_through(run(project), "a redirect, which is never followed")
    assert elsewhere.requests == []
