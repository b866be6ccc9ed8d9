"""Which changed lines are worth a specialist's call."""

import pytest

from ensembra.pipeline.risk import specialists
from ensembra.pipeline.risk.file_change import Change, Hunk


@pytest.mark.parametrize(
    "text, roles",
    [
        ("shell_exec($name);", ["security"]),
        ('Command::new("sh")', ["security"]),
        ("new ProcessBuilder(words)", ["security"]),
        ("if given == api_key:", ["security"]),
        ("SELECT name\nFROM users", ["security"]),
        ("with self._lock:", ["developer"]),
        ("pthread_mutex_lock(&queue);", ["developer"]),
        ("let cache = RwLock::new(0);", ["developer"]),
        ("block = clock.next_token()", []),
    ],
)
def test_who_sits_for_the_changed_lines(text, roles):
    lines = text.split("\n")
    hunks = [Hunk(range(0), range(len(lines)))]
    diff = specialists.Diff([Change("app/a.py", "modified", "app/a.py", [], lines, hunks)], [])
    seated = [
        role for role in sorted(specialists.SIT_BY_RULE) if specialists.why_needed(role, diff)
    ]
    assert seated == roles
