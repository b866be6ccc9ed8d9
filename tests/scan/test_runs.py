"""What seats are shown, in whole runs through the real server."""

import os
import re
import sys

import pytest

from tests.support.client import Client
from tests.support.players import Script, relay
from tests.support.projects import REQUEST, configure, write

KOREAN = "장바구니 합계에 할인을 추가해 주세요"


def run(project, arguments, lines=None, until=("execute",)):
    script = Script(lines)
    with Client(project) as server:
        return relay(server, server.call("start", arguments=arguments), script, until=until), script


def survey(project, arguments):
    """Returns the ending, and the files in each part."""
    parts = []
    step, _ = run(project, arguments, {"analyse:security": lambda brief: parts.append(brief) or {}})
    return step["say"], [re.findall(r"(?m)^## (\S+\.py)$", brief) for brief in parts]


def test_a_korean_request_on_english_code_gets_one_call_for_terms(build, filler):
    _, script = run(build(filler), f"bugfix {KOREAN}", {"terms": {"terms": ["cart", "total"]}})
    assert script.count("terms") == 1
    assert "4| def total(items):" in script.briefs["propose:qa"]


def test_no_call_is_spent_on_terms_when_words_work_or_the_project_fits(project, build, filler):
    for folder, request in ((project, KOREAN), (build(filler), REQUEST)):
        _, script = run(folder, f"bugfix {request}")
        assert script.count("terms") == 0
        assert "4| def total(items):" in script.briefs["propose:qa"]


def test_a_seat_gets_what_it_lacks_and_nothing_that_stays_out(build, filler, tmp_path):
    write(tmp_path, {"outside.py": "OUTSIDE = 1"})
    project = build(
        {
            **filler,
            ".env": "A=dotenv",
            "app.yml": "host: inner.example\n",
            "x/y.py": "def lonely():\n    go()\n",
        }
    )
    needs = [
        "lonely()",
        "gears/gear9.py",
        ".env",
        "../outside.py",
        str(tmp_path / "outside.py"),
        "app.yml",
    ]
    _, script = run(project, f"bugfix {REQUEST}", {"propose:qa": [{"needs": needs}]})
    brief = script.briefs["propose:qa"]
    assert "1| def lonely():\n2|     go()" in brief
    assert "## gears/gear9.py" in brief
    assert "Keys only:\nhost" in brief
    assert not re.search("dotenv|OUTSIDE|inner.example", brief)


def test_only_a_candidate_that_exists_is_confirmed(project):
    candidates = [
        {"symbol": "utils.format_price()", "path": "wrong.py"},
        {"symbol": "cents", "path": "shop/cart.py"},
    ]
    analysis = {"candidates": candidates, "decision": "reuse", "reason": "It is there."}
    _, script = run(project, f"bugfix {REQUEST}", {"propose:qa": {"reuse_analysis": analysis}})
    assert (
        "(shop/utils.py:1), cents (not found in the project)" in script.briefs["plan:orchestrator"]
    )


def test_the_plan_names_the_skills_and_agents_that_fit(build):
    def described(name, description):
        return f"---\nname: {name}\ndescription: >\n  {description}\n---\nThe body stays private.\n"

    write(
        os.environ["HOME"], {".claude/agents/till.md": described("till", "Checks cart arithmetic.")}
    )
    skills = {"pricing": "Use for discounts.", "slides": "Use to add a slide."}
    project = build(
        {f".claude/skills/{name}/SKILL.md": described(name, text) for name, text in skills.items()}
    )
    plan = run(project, f"bugfix {REQUEST}")[0]["plan"]
    assert "skill pricing: Use for discounts." in plan
    assert "agent till: Checks cart arithmetic." in plan
    assert "slides" not in plan
    assert "private" not in plan


@pytest.mark.parametrize("request_", ["gears/gear3.py and shop/", "shop/ gears\\gear3.py"])
def test_an_analysis_reads_the_paths_that_it_names(build, filler, request_):
    say, (part,) = survey(build(filler), f"source-analysis {request_}")
    assert sorted(part) == ["gears/gear3.py", "shop/cart.py", "shop/utils.py"]
    assert "3 of 3 files examined" in say


@pytest.fixture
def large(build):
    body = "def turn(widget):\n" + "    widget.spin()\n" * 20
    risky = (
        "def login(request):\n    cursor.execute(request.password)\n"
        "    subprocess.run(request.query, shell=True)\n"
    )
    return build(
        {f"gears/g{n // 100}/gear{n}.py": body for n in range(3_000)} | {"z/entry.py": risky}
    )


def test_a_security_audit_of_3000_files_reads_the_riskiest_first_and_counts_truly(large):
    configure({"budget.survey_calls": 6})
    say, parts = survey(large, "security-audit audit the whole project for vulnerabilities")
    assert len(parts) == 2
    assert "z/entry.py" in [part[0] for part in parts]
    assert f"{sum(map(len, parts))} of 3,003 files examined" in say


def test_a_question_about_one_subject_takes_one_part(large):
    say, parts = survey(large, "source-analysis explain how the cart receipt works")
    assert parts == [["shop/cart.py"]]
    assert "1 of 1 files examined" in say


def test_a_subject_in_korean_is_narrowed_by_search_terms(large):
    step, script = run(
        large, "source-analysis 영수증은 어떻게 만들어지나요", {"terms": {"terms": ["receipt"]}}
    )
    assert "1 of 1 files examined" in step["say"]
    assert script.count("analyse") == 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not UTF-8")
def test_a_run_survives_a_file_name_that_is_not_text(project):
    write(project, {"cart\udce9.py": "def discount_total(): ...\n"})
    assert "def discount_total" in run(project, f"bugfix {REQUEST}")[1].briefs["propose:qa"]


def test_a_file_larger_than_a_brief_is_shown_whole_and_counted_once(build):
    briefs = []
    project = build({"big.py": "".join(f"value_{n} = {n}\n" for n in range(8_000))})
    step, _ = run(
        project,
        "source-analysis big.py",
        {"analyse:security": lambda brief: briefs.append(brief) or {}},
    )
    numbers = [
        int(number) for brief in briefs for number in re.findall(r"(?m)^(\d+)\| value_", brief)
    ]
    assert len(briefs) > 1
    assert sorted(numbers) == list(range(1, 8_001))
    assert "1 of 1 files examined" in step["say"]
