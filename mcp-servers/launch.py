"""Starts Ensembra from a clone. An old Python must parse this, to be told that it is too old."""

import os
import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit(
        "Ensembra needs Python 3.9 or later, and this is "
        + sys.version.split()[0]
        + ". Install a newer one."
    )

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))

from ensembra.cli.main import main  # noqa: E402

sys.exit(main())
