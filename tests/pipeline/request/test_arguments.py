import pytest

from ensembra.errors import EnsembraError
from ensembra.pipeline.deliberation import plan
from ensembra.pipeline.request import arguments

PRESETS = ["feature", "bugfix", "refactor", "ops", "ops-safe", "security-audit", "review"]


def parse(text):
    return arguments.parse(text, PRESETS)


@pytest.mark.parametrize(
    "text, request_, options",
    [
        ("feature add it", "add it", {"preset": "feature"}),
        (
            '  bugfix\n\nIt\'s "broken":\n  line 2\n',
            'It\'s "broken":\n  line 2',
            {"preset": "bugfix"},
        ),
        (
            "feature --depth quick --tdd add it",
            "add it",
            {"preset": "feature", "depth": "quick", "tdd": True},
        ),
        ("--depth=full feature add it", "add it", {"preset": "feature", "depth": "full"}),
        ("feature add it --plan-only", "add it", {"preset": "feature", "plan_only": True}),
        ("feature add it --depth quick", "add it", {"preset": "feature", "depth": "quick"}),
        ("feature —supervised add it", "add it", {"preset": "feature", "supervised": True}),
        ("feature add a --json flag", "add a --json flag", {"preset": "feature"}),
        ("add --verbose to the list command", "add --verbose to the list command", {}),
        ("feature add --verbose", "add --verbose", {"preset": "feature"}),
        ("feature -- --tdd is ignored --tdd", "--tdd is ignored --tdd", {"preset": "feature"}),
        ('feature "add it"', "add it", {"preset": "feature"}),
        ('"Save" does nothing', '"Save" does nothing', {}),
        (
            'feature --plan "my plan.md" add it',
            "add it",
            {"preset": "feature", "plan": "my plan.md"},
        ),
        ("refactoring the parser is overdue", "refactoring the parser is overdue", {}),
        ("Feature flags are broken", "Feature flags are broken", {}),
        ("revise the receipt", "revise the receipt", {}),
        ("factor out the parser", "factor out the parser", {}),
        ("first\nsecond line", "first\nsecond line", {}),
        ("장바구니에 할인 추가", "장바구니에 할인 추가", {}),
        ("review --staged", "", {"preset": "review", "staged": True}),
        ("security-audit", "", {"preset": "security-audit"}),
    ],
)
def test_what_people_type(text, request_, options):
    assert parse(text) == (request_, options)


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "request is empty"),
        ("feature  ", "request is empty"),
        ("feature --tdd", "request is empty"),
        ("featrue add it", "Did you mean 'feature'"),
        ("bug-fix it crashes", "Did you mean 'bugfix'"),
        ("ops_safe rotate", "Did you mean 'ops-safe'"),
        ("feature --dept quick add it", "Did you mean '--depth'"),
        ("feature --depth deep add it", "Unknown --depth value 'deep'"),
        ("feature --depth", "needs a value"),
        ("feature --tdd=yes add it", "takes no value"),
        ("feature --staged add it", "review preset"),
        ("review --range --output=x", "needs a value"),
        ("feature " + "x" * 200_001, "over 200,000"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_gets_one_line(text, message):
    with pytest.raises(EnsembraError, match=message) as caught:
        parse(text)
    assert "\n" not in str(caught.value)


def test_a_plan_written_by_hand_is_understood():
    parsed = plan.parse(
        "# Mine\r\n\r\n**Files:**\r\n* `a.py` (new)\r\n* b.py\r\n\r\n### Acceptance Criteria\r\n"
        "- [ ] It adds\r\n  two numbers.\r\n2) It is fast.\r\n\r\n## Notes\r\n- not a criterion\r\n"
    )
    assert (parsed["title"], parsed["files"]) == ("Mine", ["a.py", "b.py"])
    assert parsed["criteria"] == ["It adds two numbers.", "It is fast."]
