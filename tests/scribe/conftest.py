import os

import pytest


@pytest.fixture
def component():
    """Finds what `.ci/components/NAME.sh` installed, or skips the test."""
    return lambda name: os.environ.get(f"ENSEMBRA_TEST_{name.upper()}") or pytest.skip(f"needs {name}.sh")
