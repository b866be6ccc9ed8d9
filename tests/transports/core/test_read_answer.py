"""The replies here are model-written imitations of what models send."""

import json

import pytest

from ensembra.errors import InvalidAnswer
from ensembra.json_schema import conform, flag, many, one_of, record, text, whole
from ensembra.transports.core.read_answer import validated

SCHEMA = record(
    findings=many(record(line=whole(), quote=text(), blocking=flag())),
    verdict=one_of(("pass", "rework")),
)
BODY = {"findings": [{"line": 2, "quote": "a * b", "blocking": True}], "verdict": "rework"}
WHOLE = json.dumps(BODY)
DRAFT = '{"findings": [], "verdict": "pass"}'

UNDERSTOOD = {
    "fence": f"```JSON\n{WHOLE}\n```",
    "prose": f'It\'s `if (x) {{ y }}` or {{a: b.c()}}, and {{"n": 1}}:\n{WHOLE}\nAsk {{me}}.',
    "thinking with a draft": f"<think>{DRAFT} No.</think>{WHOLE}",
    "lone closing tag": f"{DRAFT} No.\n</think>\n{WHOLE}",
    "draft broken off": f'<think>{{"findings": [{{"quote": "a</think>{WHOLE}',
    "a tag in prose": f"The code strips `<think>`.\n{WHOLE}",
    "a closing tag in prose": f"{WHOLE}\nThe code strips `<think>...</think>`.",
    "a fence after thinking": f"<think>```{DRAFT}```</think>```json\n{WHOLE}```",
    "backticks after thinking": f"<think>{DRAFT}</think>`{WHOLE}`",
    "Mistral": f"[THINK]{DRAFT}[/THINK]{WHOLE}",
    "harmony": f"<|channel|>analysis<|message|>{DRAFT}<|end|><|channel|>final<|message|>{WHOLE}",
    "said twice": f"{WHOLE}\n{WHOLE}",
    "schema repeated": f"{json.dumps(SCHEMA)}\n{WHOLE}",
    "wrapped": json.dumps({"answer": BODY}),
    "tool call": json.dumps({"name": "answer", "arguments": WHOLE}),
    "wrapped with no error": json.dumps({"result": BODY, "error": None, "status": "ok"}),
    "with no error": json.dumps(
        {**BODY, "error": "none", "status": "ok", "error_handling": "Fine"}
    ),
    "an error in code": f'It sends {{error: e.text()}} or {{"error": "no"}}. Answer: {WHOLE}',
    "in a list": f"[{WHOLE}]",
    "encoded twice": json.dumps(WHOLE),
    "list as text": json.dumps({**BODY, "findings": json.dumps(BODY["findings"])}),
    "trailing commas": WHOLE.replace("}", ",}").replace("]", ",]"),
    "missing comma": WHOLE.replace("], ", "]\n"),
    "comment": WHOLE.replace("2,", "2, // it's here\n"),
    "Python": repr(BODY),
    "bare name": WHOLE.replace('"findings"', "findings"),
    "curly quotes": WHOLE.replace('"rework"', "“rework”"),
    "case": WHOLE.replace('"verdict": "rework"', '"Verdict": "REWORK "'),
    "types as text": WHOLE.replace("2", '"2"').replace("true", '"true"'),
    "float": WHOLE.replace("2", "2.0"),
}
REFUSED = {
    "two verdicts": f"{DRAFT}\n{WHOLE}",
    "a correction": f'{DRAFT} On second thought: {{"verdict": "rework"}}',
    "a broken one beside": f"{DRAFT}\n" + WHOLE.replace("a * b", 'say "a" b'),
    "a cut one beside": f'{DRAFT}\n{{"find',
    "as an error": f'{{"error": {DRAFT}}}',
    "beside an error": f'{{"error": "It timed out.", "output": {DRAFT}}}',
    "with an error": DRAFT[:-1] + ', "error": "The diff could not be read."}',
    "with an error's status": DRAFT[:-1] + ', "status": "error"}',
    "marked as no success": DRAFT[:-1] + ', "ok": false}',
    "marked as a draft": DRAFT[:-1] + ', "draft": true}',
    "in an error's event": f'{{"type": "error", "data": {DRAFT}}}',
    "under an error's status": f'{{"code": 500, "body": {DRAFT}}}',
    "without success": f'{{"success": false, "data": {DRAFT}}}',
    "a failed generation": json.dumps({"message": "No.", "failed_generation": DRAFT}),
    "in a broken error": f'{{"error": <Timeout>, "last": {DRAFT}}}',
    "a second fence that is empty": f"```json\n{DRAFT}\n```\nNo, rather:\n```json\n",
    "a cut wrapper": f'{{"answer": {DRAFT}',
    "only thinking": f"<think>{DRAFT}</think>I cannot tell.",
    "unfinished thinking": f"<think>{DRAFT}",
    "unfinished thinking about a tag": f"<think>It strips `</think>`. Perhaps {DRAFT}, but",
    "unfinished second thoughts": f"{DRAFT}<think>Wait, there is a",
    "verdict twice": DRAFT[:-1] + ', "verdict": "rework"}',
    "verdict in two cases": DRAFT[:-1] + ', "Verdict": "rework"}',
    "synonym": DRAFT.replace("pass", "approved"),
    "no verdict": '{"findings": []} I would pass it.',
    "fraction": WHOLE.replace("2", "2.5"),
    "only the schema": json.dumps(SCHEMA),
    "deep": '{"findings":' * 20_000,
}


@pytest.mark.parametrize("name", UNDERSTOOD)
def test_the_answer_is_got_out(name):
    assert validated(UNDERSTOOD[name], SCHEMA) == BODY


@pytest.mark.parametrize("name", REFUSED)
def test_no_verdict_is_guessed(name):
    with pytest.raises(InvalidAnswer):
        validated(REFUSED[name], SCHEMA)


def test_a_reply_that_is_cut_anywhere_is_no_answer():
    for length in range(len(WHOLE)):
        with pytest.raises(InvalidAnswer):
            validated(WHOLE[:length], SCHEMA)


@pytest.mark.parametrize("after", ["", "\n```"])
@pytest.mark.parametrize(
    "second",
    [WHOLE, repr(BODY), UNDERSTOOD["bare name"], UNDERSTOOD["wrapped"], f"[{WHOLE}", "{“verdict”:"],
)
def test_an_answer_before_a_second_that_is_cut_anywhere_is_no_answer(second, after):
    for length in range(2, len(second)):
        with pytest.raises(InvalidAnswer):
            validated(f"{DRAFT}\n{second[:length]}{after}", SCHEMA)


def test_an_object_in_an_error_is_no_answer_when_it_comes_as_a_tools_argument():
    with pytest.raises(InvalidAnswer):
        validated({"error": BODY}, SCHEMA)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("a\n\tb", "a\n\tb"),
        (r"\d+\.\\d", r"\d+\.\d"),
        (r"it\'s \u00e9", "it's é"),
        ("</think> [1,] // True ```", "</think> [1,] // True ```"),
        (DRAFT.replace('"', r"\""), DRAFT),
    ],
)
def test_quoted_code_stays_as_it_was_meant(written, meant):
    assert validated(WHOLE.replace("a * b", written), SCHEMA)["findings"][0]["quote"] == meant


def test_settings_and_presets_stay_strict():
    with pytest.raises(InvalidAnswer):
        conform({"findings": [], "verdict": "PASS"}, SCHEMA)
