import os

import pytest

from tests.support.projects import make_project


@pytest.fixture
def host(tmp_path):
    binary = os.environ.get("ENSEMBRA_TEST_CLAUDE")
    if not binary:
        pytest.skip("needs the Claude Code that .ci/run installs")
    from tests.support.host import Host

    host = Host(binary, tmp_path / "host")
    make_project(host.project)
    return host
