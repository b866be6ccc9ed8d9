import pytest

from ensembra.errors import EnsembraError
from ensembra.pipeline.deliberation import plan
from ensembra.pipeline.model import modes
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
    "text, code, named",
    [
        ("", "empty-request", ""),
        ("feature  ", "empty-request", ""),
        ("feature --tdd", "empty-request", ""),
        ("featrue add it", "unknown-name", "'feature'"),
        ("bug-fix it crashes", "unknown-name", "'bugfix'"),
        ("ops_safe rotate", "unknown-name", "'ops-safe'"),
        ("feature --dept quick add it", "unknown-name", "'--depth'"),
        ("feature --depth deep add it", "unknown-name", "'deep'"),
        ("feature --depth", "bad-option-value", "--depth"),
        ("feature --tdd=yes add it", "bad-option-value", "--tdd"),
        ("feature --staged add it", "options-clash", "--staged"),
        ("review --staged --range main", "options-clash", "--range"),
        ("review --tdd", "options-clash", "review"),
        ("review --range --output=x", "bad-option-value", "--range"),
        ("feature " + "x" * 200_001, "request-too-long", "200,000"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_gets_one_line(text, code, named):
    with pytest.raises(EnsembraError) as caught:
        request, options = parse(text)
        mode = modes.REVIEW if options.get("preset") == "review" else modes.CHANGE
        arguments.check_fit(mode, request, options)
    assert caught.value.code == code
    assert named in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_plan_written_by_hand_is_understood():
    parsed = plan.parse(
        "# Mine\r\n\r\n**Files:**\r\n* `a.py` (new)\r\n* b.py\r\n\r\n### Acceptance Criteria\r\n"
        "- [ ] It adds\r\n  two numbers.\r\n2) It is fast.\r\n\r\n## Notes\r\n- not a criterion\r\n"
    )
    assert (parsed["title"], parsed["files"]) == ("Mine", ["a.py", "b.py"])
    assert parsed["criteria"] == ["It adds two numbers.", "It is fast."]
