"""The errors here are model-written imitations of what servers send."""

import pytest

from ensembra.transports.core.link import Then
from ensembra.transports.core.refusal import Refusal


@pytest.mark.parametrize(
    ("status", "body", "reason", "then"),
    [
        (400, {"error": "context canceled"}, "HTTP 400: context canceled", Then.MOVE_ON),
        (400, "context deadline exceeded", "HTTP 400: context deadline exceeded", Then.MOVE_ON),
        (400, "In context=(), no type", "HTTP 400: In context=(), no type", Then.MOVE_ON),
        (400, {"Message": "No such model"}, "HTTP 400: No such model", Then.MOVE_ON),
        (200, {"error": {"code": "401", "message": "No"}}, "HTTP 401: No", Then.REST_LINK),
        (200, {"error": {"code": 401, "message": "No"}}, "HTTP 401: No", Then.REST_LINK),
        (200, {"error": {"code": "4010", "message": "No"}}, "HTTP 200: No", Then.RETRY),
    ],
)
def test_an_error_keeps_its_true_reason(status, body, reason, then):
    refusal = Refusal(status, body)
    assert (str(refusal), refusal.then) == (reason, then)


def test_other_words_about_the_context_call_for_a_shorter_brief():
    assert Refusal(400, "It does not fit in the model's context.").then is Then.SHRINK
