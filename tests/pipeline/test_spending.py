import pytest

from ensembra.pipeline import headline
from ensembra.pipeline.model.state import State

CLAUDE = {"link": "claude", "tokens_in": 900, "tokens_out": 100}
GEMINI = {"link": "gemini", "tokens_in": 2_000, "tokens_out": 0}
GUESSED = {"link": "ollama", "tokens_in": 500, "tokens_out": 0, "estimated": True}


@pytest.mark.parametrize(
    "records, line",
    [
        ([], ""),
        ([CLAUDE, {**CLAUDE, "link": "claude-cli"}], "2 calls, 2,000 tokens."),
        (
            [{**CLAUDE, "estimated": True}, GEMINI],
            "2 calls, about 3,000 tokens. Kept off Claude: 1 call (1 gemini), 2,000 tokens.",
        ),
        (
            [GEMINI, GUESSED],
            "2 calls, about 2,500 tokens. Kept off Claude: all (1 gemini, 1 ollama).",
        ),
    ],
)
def test_the_closing_line_says_what_was_kept_off_claude_if_anything_was(records, line):
    state = State({"kind": "opened", "run": "r", "request": "", "options": {}, "at": 0})
    state.events += [{"kind": "answered", "by": by} for by in records]
    assert headline.spending(state) == line
