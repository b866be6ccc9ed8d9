"""How much each section of a handover's reading matters and how long it may be, heaviest first.

When a brief does not fit a model's window, the lightest section is dropped first. Where several
files share an allowance, each weighs one less than the one before it.
"""

from __future__ import annotations

from typing import NamedTuple


class Allowance(NamedTuple):
    weight: int
    percent: int  # of the scan's budget


STRUCTURE = Allowance(weight=95, percent=5)
SECRET_PLACES = Allowance(weight=95, percent=5)
DIAGRAM_IMPORTS = Allowance(weight=92, percent=5)
DECLARED_COMMANDS = Allowance(weight=92, percent=5)
TEST_FILES = Allowance(weight=92, percent=10)
FOLDERS = Allowance(weight=91, percent=12)
README = Allowance(weight=90, percent=9)
DOCUMENTED_COMMANDS = Allowance(weight=90, percent=5)
TEST_SET_UP = Allowance(weight=90, percent=14)
DOCUMENT_TITLES = Allowance(weight=88, percent=6)
MANIFESTS = Allowance(weight=88, percent=18)
EARLIER_TASKS = Allowance(weight=88, percent=8)
COMMITS_FOR_CHANGES = Allowance(weight=86, percent=12)
COMMITS_FOR_NEXT_STEPS = Allowance(weight=86, percent=4)
OUTLINES = Allowance(weight=85, percent=12)
WARNINGS = Allowance(weight=85, percent=30)
CHURN = Allowance(weight=84, percent=4)
TODOS_FOR_NEXT_STEPS = Allowance(weight=82, percent=10)
TODOS_FOR_PITFALLS = Allowance(weight=82, percent=5)
CODE_BESIDE_FOLDERS = Allowance(weight=80, percent=46)
CODE_WITHOUT_FOLDERS = Allowance(weight=80, percent=54)
GUARDS = Allowance(weight=80, percent=48)
FIXTURES = Allowance(weight=80, percent=20)
DEPENDENCIES = Allowance(weight=80, percent=8)
VARIABLES = Allowance(weight=78, percent=4)
ENTRY_POINTS = Allowance(weight=75, percent=12)
CHANGE_LOG = Allowance(weight=75, percent=8)
PLANS = Allowance(weight=72, percent=8)
GUIDES = Allowance(weight=70, percent=20)
SET_UP_GUIDES = Allowance(weight=70, percent=10)
SECURITY_GUIDE = Allowance(weight=70, percent=10)
SAMPLE_TESTS = Allowance(weight=70, percent=18)
CODE_FOR_PITFALLS = Allowance(weight=70, percent=32)
AUTOMATION = Allowance(weight=60, percent=8)
CYCLES = Allowance(weight=60, percent=2)
CODE_FOR_PURPOSE = Allowance(weight=50, percent=18)
