"""Starts the Ollama of .ci/components/ollama.sh, on a free loopback port, with one model."""

import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

MODEL = "smol"
# One thread is the faster on a busy machine. The rest makes so small a model end its answers, the
# same each time.
PARAMETERS = {"num_thread": 1, "temperature": 1, "top_p": 1, "seed": 1, "repeat_penalty": 1.5}


@contextmanager
def real_ollama(installed):
    """Gives the server's URL."""
    binary = Path(installed, "env", "bin", "ollama")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        url = f"http://127.0.0.1:{spare.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
        lines = [
            f"FROM {Path(installed, 'smol')}",
            *(f"PARAMETER {key} {value}" for key, value in PARAMETERS.items()),
        ]
        Path(home, "Modelfile").write_text("\n".join(lines))
        with subprocess.Popen(
            [binary, "serve"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as server:
            try:
                assert any(b"Listening on" in line for line in server.stderr), (
                    "Ollama did not start"
                )
                Thread(target=server.stderr.read, daemon=True).start()
                subprocess.run(
                    [binary, "create", MODEL], cwd=home, env=env, check=True, capture_output=True
                )
                yield url
            finally:
                server.terminate()
