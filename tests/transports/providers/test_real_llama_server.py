"""The real llama-server, whose four slots share one window by default."""

import json
import os
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from threading import Thread
from urllib.request import urlopen

import pytest

from ensembra.json_schema import one_of, record
from ensembra.transports.core.link import Fault
from tests.support.real_ollama import MODEL, real_ollama
from tests.transports.direct import call, router_for

WINDOW = 512
SCHEMA = record(verdict=one_of(("pass", "rework")))


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    binary = os.environ.get("ENSEMBRA_TEST_LLAMA_SERVER")
    if not (binary and os.environ.get("ENSEMBRA_TEST_OLLAMA")):
        pytest.skip("needs the llama-server and the Ollama that .ci/run installs")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with real_ollama(os.environ["ENSEMBRA_TEST_OLLAMA"]) as ollama:
        with urlopen(f"{ollama}/api/show", json.dumps({"model": MODEL}).encode(), 60) as reply:
            gguf = re.search(r"(?m)^FROM (.+)", json.load(reply)["modelfile"])[1]
        options = f"--port {port} -c {WINDOW} -t 1 --temp 0 --chat-template chatml".split()
        with subprocess.Popen(
            [binary, "-m", gguf, *options],
            env={"HOME": str(tmp_path_factory.mktemp("home"))},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as server:
            try:
                assert any(b"server is listening" in line for line in server.stdout)
                Thread(target=server.stdout.read, daemon=True).start()
                yield {"openai.endpoint": f"127.0.0.1:{port}", "openai.model": "any"}
            finally:
                server.terminate()


def test_a_round_of_six_is_answered_although_only_one_brief_fits_at_a_time(settings):
    router = router_for("openai", settings)
    briefs = [f"{seat} " * 120 for seat in range(6)]  # two tokens for each digit
    with ThreadPoolExecutor(6) as seats:
        answers = list(seats.map(lambda brief: call(router, "openai", brief, SCHEMA), briefs))
    assert all(answer.by["tokens_in"] > WINDOW / 2 for answer in answers)


def test_the_servers_own_window_is_used_and_a_longer_brief_is_refused(settings):
    router = router_for("openai", settings)
    assert f"{WINDOW:,} tokens" in router.describe("openai", "qa")
    with pytest.raises(Fault, match="too long for the window"):
        call(router, "openai", "1 " * 400, SCHEMA)
