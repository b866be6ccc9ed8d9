"""How much each section of the context matters, heaviest first.

When a brief does not fit a model's window, the lightest section is dropped first. These stand on
the same scale as the brief's other sections, on which `sections.REQUIRED` is never dropped.
Those of a handover are in `handover/allowances.py`.
"""

# For a request.
BEST_FILE = 94  # each further file weighs `PER_RANK` less, down to `LEAST_FILE`
CONVENTIONS = 90
REUSABLE_SYMBOLS = 88
STRUCTURE = 85
CALL_GRAPH = 70
COVERING_TESTS = 65
KEYWORDS = 60
EXAMPLE_TEST = 55  # at least, whatever its rank
DATA_FLOW = 50
DEPENDENCIES = 40
CONFIGURATION_KEYS = 35
HISTORY = 30
LEAST_FILE = 10

PER_RANK = 7

# For a diff.
DIFF_COPIES = 95
DIFF_CHANGED_SOURCE = 85
DIFF_CONVENTIONS = 80
DIFF_UNCHANGED_SOURCE = 78
DIFF_CALLERS = 75
DIFF_HELPERS = 72
DIFF_OTHER_FILE = 60  # a test, or anything else that is not source
