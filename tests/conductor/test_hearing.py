"""What the seats are told besides the request: the conversation, a spec, rules and a plan."""

import os

import pytest

from ensembra.conductor.core import named_files
from ensembra.errors import EnsembraError
from ensembra.pipeline.audit import requirements
from tests.support.players import Script, relay
from tests.support.projects import REQUEST, append, configure, git, write

RULE = "Every public function logs through RULE-77.\n"
SPEC = "# Discounts\n\n" + "".join(f"- Rule {n} must hold.\n" for n in range(1, 141))


def marks(**numbers):
    return {
        "requirements": [
            {"numbers": given, "evidence": "shop/cart.py:9", "status": status}
            for status, given in numbers.items()
        ]
    }


def test_the_context_reaches_every_seat_without_its_secrets(server):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    context = f"We ruled out coupons. The token is {token}."
    script = Script()
    relay(server, server.call("start", arguments="feature do it", context=context), script)
    assert all("We ruled out coupons." in brief for brief in script.briefs.values())
    assert not any(token in brief for brief in script.briefs.values())


def test_the_user_is_told_what_the_seats_lack_and_can_supply_it(server):
    def abstain_until_told(brief):
        return {} if "A percentage." in brief else {"stance": "abstain", "summary": "Which kind?"}

    script = Script({"propose": abstain_until_told})
    step = relay(server, server.call("start", arguments=f"feature {REQUEST}"), script)
    assert "Which kind?" in step["say"]
    step = server.call("decide", choice="supply", note="A percentage.")
    assert relay(server, step, script)["outcome"] == "passed"


def test_a_spec_goes_whole_and_each_requirement_gets_a_status(server, project):
    write(project, {"specs/discount.md": SPEC})
    script = Script(
        {"final": [marks(met="1-138", unmet="139"), marks(met="1-139", deferred="140")]}
    )
    done = relay(
        server, server.call("start", arguments="feature Implement @specs/discount.md"), script
    )
    for seat in ("propose:planner", "plan:orchestrator", "final:final-auditor"):
        assert "[#1] Rule 1 must" in script.briefs[seat]
        assert "[#140] Rule 140 must" in script.briefs[seat]
    assert "139 of 140 requirements met, 1 deferred" in done["say"]
    assert "1 rework" in done["say"]


@pytest.mark.parametrize("name", [".env", "../outside.md", "link.md"])
def test_a_named_file_that_is_not_the_projects_to_show_stays_out(server, project, name):
    write(project, {".env": "NOTE=kept-in\n", "../outside.md": "kept-in\n"})
    os.symlink("../outside.md", project / "link.md")
    script = Script()
    step = server.call("start", arguments=f"feature --plan-only look at @{name}")
    relay(server, step, script)
    assert script.briefs and not any("kept-in" in brief for brief in script.briefs.values())


@pytest.mark.parametrize(
    ("files", "is_shown"),
    [
        ({"CLAUDE.md": "See @docs/a.md.\n", "docs/a.md": "@b.md\n", "docs/b.md": RULE}, True),
        ({".claude/rules/deep/python.md": RULE}, True),
        ({".claude/rules/a.md": f'---\npaths:\n  - "shop/**/*.{{py,pyi}}"\n---\n{RULE}'}, True),
        ({".claude/rules/a.md": f"---\npaths: web/**/*.ts\n---\n{RULE}"}, False),
        ({"CLAUDE.md": "Write `@docs/b.md` so.\n", "docs/b.md": RULE}, False),
        ({"CLAUDE.md": "@.env\n@../outside.md\n", ".env": RULE, "../outside.md": RULE}, False),
        ({"docs/linked.md": RULE}, True),
        ({".claude/rules/a.md": f"---\npaths: ./shop/**\n---\n{RULE}"}, True),
    ],
)
def test_the_rules_that_claude_code_loads_reach_the_auditor(server, project, files, is_shown):
    write(project, files)
    if "docs/linked.md" in files:
        os.symlink("docs/linked.md", project / "CLAUDE.md")
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Rules")
    append(project)
    script = Script()
    relay(server, server.call("start", arguments="review --depth quick"), script)
    assert ("RULE-77" in script.briefs["final:final-auditor"]) is is_shown


def test_the_plan_is_shown_with_what_it_leaves_out(server):
    script = Script({"plan": {"limits": ["Taxes are not discounted."]}})
    step = server.call("start", arguments=f"feature {REQUEST}")
    say = relay(server, step, script, until=["execute"])["say"]
    assert "- Add discounted(items, percent)." in say
    assert "Left out: Taxes are not discounted." in say


@pytest.mark.parametrize("option", ["--approve", ""])
def test_approve_stops_once_at_the_plan(server, option):
    configure({"approve": not option})
    step = relay(server, server.call("start", arguments=f"feature {option} {REQUEST}"))
    assert "Add discounted(items, percent)." in step["say"]
    assert relay(server, server.call("decide", choice="approve"))["outcome"] == "passed"


def test_a_plan_from_the_hosts_folder_is_voted_on_at_full_depth(server):
    write(
        os.environ["HOME"], {".claude/plans/otter.md": "# Discount\n\n## Files\n- shop/cart.py\n"}
    )
    script = Script({"ratify": {"stance": "oppose"}})
    step = server.call(
        "start", arguments=f"bugfix --depth full --plan ~/.claude/plans/otter.md {REQUEST}"
    )
    assert relay(server, step, script)["outcome"] == "halted"
    assert script.count("ratify") == len(script.calls) == 4


@pytest.mark.parametrize("request_", ["Stop writing to notes.txt", "Look at @local.yml"])
def test_an_ignored_file_stays_out_though_it_is_named(project, request_):
    write(project, {".gitignore": "notes.txt\nlocal.yml\n", "notes.txt": "a", "local.yml": "a"})
    assert named_files.read(str(project), [request_]).sections == []


def test_a_spec_or_a_plan_that_the_seats_may_not_read_is_refused(server, project):
    fence = '{"permissions": {"deny": ["Read(./fenced.md)"]}}'
    write(project, {".claude/settings.json": fence, "fenced.md": SPEC})
    assert server.refusal("start", arguments="--plan fenced.md").code == "plan-fenced"
    write(project, {".gitignore": "spec.md\n", "spec.md": SPEC})
    for name in ("spec.md", "fenced.md"):
        with pytest.raises(EnsembraError) as raised:
            named_files.read(str(project), [f"Implement @{name}"])
        assert raised.value.code == "spec-withheld"


@pytest.mark.parametrize(
    ("request_", "wanted"),
    [
        ("Implement @a.md and update README.md", ["a"]),
        ("Implement @a.md and @specs/b.md.", ["a", "b"]),
        ("Implement retries, and add a line to README.md", []),
        ("Implement retries and describe them in README.md", []),
        ("Implement retries. Add an example to the `README.md`", []),
        ("Fix the following: a wrong link in README.md", []),
        ("Implement retries and add the errors described in a.md", ["a"]),
        ("Implement @a.md:1-3", ["a"]),
        ("Implement **@a.md**", ["a"]),
        ("Implement B.md", ["b"]),
        ('Implement "docs/my b.md"', ["e"]),
        ("Implement a route for /llms.txt", []),
        ("Update README.md according to a.md", ["a"]),
        ("Fix the build, see README.md", []),
        ("Implement the edit screen in a.md", ["a"]),
        ("Add httpx to requirements.txt", []),
        ("Fix the typos in @specs/b.md", []),
        ("Add discounts, see specs/b.md", ["b"]),
        ("@a.md를 구현해줘", ["a"]),
    ],
)
def test_only_a_document_that_is_to_be_built_is_a_spec(project, request_, wanted):
    files = {"a.md": "a", "specs/b.md": "b", "README.md": "c", "requirements.txt": "d"}
    files["docs/my b.md"] = "e"
    write(project, {path: f"- {text}\n" for path, text in files.items()})
    assert named_files.read(str(project), [request_]).requirements == wanted


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("~/outside.md", "spec-withheld"),
        ("@../home/outside.md", "spec-withheld"),
        ("@link.md", "spec-withheld"),
        ("wide.md", "not-utf8"),
        ("@docs/typo.md", "not-a-file"),
        ("@./docs/typo.md", "not-a-file"),
        ('@"docs/my typo.md"', "not-a-file"),
        ("@typo.txt", "not-a-file"),
        ("the login page in @docs/typo.md", "not-a-file"),
        ("it: write the parser as described in @docs/typo.md", "not-a-file"),
    ],
)
def test_no_spec_is_built_unseen(project, name, code):
    write(project, {"../home/outside.md": SPEC, "wide.md": SPEC.encode("utf-16")})
    os.symlink("../home/outside.md", project / "link.md")
    with pytest.raises(EnsembraError) as raised:
        named_files.read(str(project), [f"Implement {name}"])
    assert raised.value.code == code


@pytest.mark.parametrize(
    "request_",
    [
        "implement @types/node",
        "Implement the handler with @app.route",
        "follow @alice's advice",
        "Implement @allure.feature labels",
        "Create @docs/spec.md",
        "Create @docs/spec.md, then implement @docs/spec.md",
        "Write a spec in @docs/design.md",
        "Write a spec.md for the API",
        "Implement retries and write @docs/retries.md",
        "Implement a command that generates @site/index.md",
        "@docs/spec.md is missing, so write it",
        "@docs/spec.md를 작성해줘",
        "Implement a parser for export.txt",
        "Implement loading of ~/words.txt",
        "Add retries, and follow ~/.claude/CLAUDE.md",
    ],
)
def test_an_ordinary_request_is_not_taken_to_name_a_spec(project, request_):
    write(project, {"vendor/spec.md": SPEC, "export.txt": SPEC.encode("utf-16")})
    write(os.environ["HOME"], {"words.txt": SPEC, ".claude/CLAUDE.md": SPEC})
    assert named_files.read(str(project), [request_]) == ([], [])


@pytest.mark.parametrize("name", ["CLAUDE.md", "@linked/a.md", "@CLAUDE.md and @docs/a.md"])
def test_a_link_inside_the_project_is_read_as_its_file(project, name):
    write(project, {"docs/a.md": "- a\n"})
    os.symlink("docs/a.md", project / "CLAUDE.md")
    os.symlink("docs", project / "linked")
    assert named_files.read(str(project), [f"Follow {name}"]).requirements == ["a"]


@pytest.mark.parametrize("target", [".env", "ignored.md", "fenced.md", "open.md", "gone.md"])
def test_a_link_shows_nothing_that_is_kept_in(project, target):
    denied = "link" if target == "open.md" else "fenced"
    fence = f'{{"permissions": {{"deny": ["Read(./{denied}.md)"]}}}}'
    write(project, dict.fromkeys([".env", "ignored.md", "fenced.md", "open.md"], SPEC))
    write(project, {".claude/settings.json": fence, ".gitignore": "ignored.md\n"})
    os.symlink(target, project / "link.md")
    with pytest.raises(EnsembraError) as raised:
        named_files.read(str(project), ["Implement @link.md"])
    assert raised.value.code == "spec-withheld"


def test_a_spec_that_an_earlier_milestone_removed_stops_nothing(project):
    assert named_files.read(str(project), ["Implement @gone.md"] * 2).requirements == []


def test_requirements_are_found_under_the_right_headings_and_outside_code():
    spec = (
        "## Cart contents\n- one\n## 2. Non-goals\n### Later\n- no\n## Replies\n- It must be:\n"
        "````md\n```\n- no\n```\n````\n<!--\n- no\n-->\n<!-- a -->\n  Scenario: two\n"
    )
    assert requirements.marked(spec, 1)[1] == ["one", "It must be:", "Scenario: two"]
