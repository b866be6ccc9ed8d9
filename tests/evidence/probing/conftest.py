import sys

import pytest

from ensembra.evidence.probing.jail import landlock


@pytest.fixture
def jail():
    """Skips a test where no sandbox can be had."""
    if sys.platform != "darwin" and not (sys.platform == "linux" and landlock.version()):
        pytest.skip("needs Landlock or macOS")
