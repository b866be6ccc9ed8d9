import shutil
import ssl
import subprocess

import pytest

from tests.support import providers
from tests.support.projects import cli
from tests.transports.runs import run

OPENSSL = shutil.which("openssl")
HOST = "127.1"  # this machine, under a spelling that does not bypass the proxy


@pytest.fixture
def tunnels(project, serve, tmp_path, monkeypatch):
    """Serves Gemini over https, as its own proxy, and returns what the proxy could read."""
    if not OPENSSL:
        pytest.skip("needs openssl")
    options = (
        "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test "
        f"-addext subjectAltName=DNS:{HOST}"
    )
    subprocess.run([OPENSSL, *options.split()], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    seen = []
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")

    def connect(handler):
        seen.append(handler.headers)
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        with context.wrap_socket(handler.connection, server_side=True) as inner:
            type(handler)(inner, handler.client_address, handler.server)

    monkeypatch.setattr(providers.Handler, "do_CONNECT", connect, raising=False)
    gemini = serve("gemini")
    base = gemini.url.replace("http://127.0.0.1", f"https://{HOST}")
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", base)
    monkeypatch.setenv("https_proxy", gemini.url.replace("//", "//me:pw@"))
    cli(project, "allow", base)
    return seen


def test_https_goes_through_the_proxy_which_never_sees_the_key(
    project, tunnels, tmp_path, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    assert run(project).links == ["gemini"]
    assert tunnels
    assert all("Proxy-Authorization" in seen and providers.KEY not in str(seen) for seen in tunnels)


def test_a_certificate_that_is_not_trusted_stops_the_call_and_gives_the_fix(project, tunnels):
    result = run(project)
    assert result.links == ["claude"]
    assert "is not trusted" in result.said
    assert "SSL_CERT_FILE" in result.said
