"""A handover, from the request to the document, through both doors."""

import json
import re
import sys

import pytest

from ensembra.transports.core.fit_prompt import capacity
from tests.support.client import Client
from tests.support.players import Script, relay, relay_cli
from tests.support.projects import (
    REQUEST,
    append,
    cli,
    cli_json,
    configure,
    copy_of_product,
    git,
    make_project,
    write,
)

SECTIONS = [
    *[
        "Purpose",
        "Architecture",
        "Build and run",
        "Security and secrets",
        "Tests",
        "Pitfalls",
        "Recent changes",
    ],
    *["Open issues and next steps", "Further reading", "Dependencies"],
]
MAIL = {
    "mail/__init__.py": "",
    "mail/send.py": (
        "from shop.cart import receipt\n\n\n"
        "def send_email(cart):  # TODO: retry\n    receipt(cart)\n"
    ),
}


def transfer(server, scope="", script=None):
    """The last step, and the handover's text if there is one."""
    done = relay(server, server.call("start", arguments=f"transfer {scope}"), script)
    return done, "".join(
        (server.folder / path).read_text("utf-8") for path in done["documents"][1:]
    )


def section(text, title):
    return text.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def test_six_seats_write_a_summary_and_ten_sections(server):
    script = Script(
        {
            "handover:planner": {"summary": "A cart."},
            "handover:devils-advocate": {"pitfalls": ["- Cents."]},
        }
    )
    done, text = transfer(server, script=script)
    assert done["outcome"] == "reported" and len(script.calls) == 6
    assert re.fullmatch(
        r"\.claude/ensembra/transfer/\d{4}-\d\d-\d\d-project\.md", done["documents"][1]
    )
    assert done["documents"][1] in done["say"]
    assert (
        text.startswith("# Handover: project\n\nA cart.\n")
        and re.findall("(?m)^## (.*)", text) == SECTIONS
    )
    assert section(text, "Pitfalls") == "\n- Cents.\n"


def test_a_thin_project_gets_a_short_honest_document(tmp_path):
    folder, script = (
        make_project(tmp_path / "thin", {"hello.py": "print('hi')\n"}, commit=False),
        Script(),
    )
    done = relay_cli(folder, cli_json(folder, "transfer"), script)
    text = (folder / done["documents"][1]).read_text()
    assert len(text.split()) < 150 and "mermaid" not in text
    assert "No test files were found." in text and "Git has no commits" in text
    assert all("very little code" in brief for brief in script.briefs.values())


def test_the_diagram_leaves_out_compiled_copies_and_imports_for_the_type_checker(server, project):
    typed = "import typing\n\nif typing.TYPE_CHECKING:\n    from shop.cart import total\n"
    write(
        project,
        {"shop/utils.py": typed, "src/ui.ts": "export let a;\n", "lib/ui.js": "exports.a = 1;\n"},
    )
    text = transfer(server)[1]
    assert text.count(" --> ") == 1 and "src/ui.ts" in text and "lib/ui.js" not in text


def test_the_wide_scan_reaches_the_seats_and_the_document(server, project, monkeypatch):
    with monkeypatch.context() as past:
        past.setenv("GIT_AUTHOR_DATE", "2020-01-01T12:00:00")
        git(project, "commit", "--amend", "--reset-author", "-qm", "Long ago")
    write(
        project,
        {
            **MAIL,
            "package.json": '{"scripts": {"dev": "vite"}, "dependencies": {"left-pad": "1.3.0"}}',
        },
    )
    append(project, "# a fee\n")
    git(project, "commit", "-qam", "Charge a fee")
    git(project, "revert", "--no-edit", "HEAD")
    relay(
        server,
        server.call("start", arguments=f"feature {REQUEST}"),
        Script({"document": {"next_steps": ["Cap it."]}}),
    )
    transfer(server)
    script = Script()
    text = transfer(server, script=script)[1]
    changes, steps = section(text, "Recent changes"), section(text, "Open issues and next steps")
    assert "2 commits in the last 30 days" in changes and "Long ago" not in changes
    assert "| Revert |" in changes and "`shop/cart.py` (3)" in changes
    assert "| `mail/send.py:4` | TODO: retry |" in steps
    assert re.search(
        r"\[Add a cart discount\]\(\.\./reports/tasks/.*\) \| passed \| Cap it\.", steps
    )
    assert steps.count("reports/tasks") == 1, "an earlier handover is no task"
    assert "`npm run dev`" in section(text, "Build and run") and "`left-pad 1.3.0`" in section(
        text, "Dependencies"
    )
    assert "Cap it." in script.briefs["handover:planner"]
    assert 'Revert "Charge a fee"' in script.briefs["handover:devils-advocate"]


def test_a_security_audit_stays_out_of_the_handover(server):
    relay(server, server.call("start", arguments="security-audit the cart"))
    assert "reports/tasks" not in transfer(server)[1]


def test_what_code_cannot_confirm_is_marked_and_an_earlier_handover_confirms_nothing(server):
    configure({"reports.folder": "docs"})
    said = {
        "tests": ["`total` is in shop/cart.py, not shop/sum.py. Run:\n```sh\nshop selftest\n```"]
    }
    for _ in range(2):
        done, text = transfer(server, script=Script({"handover:qa": said}))
        assert (
            done["documents"][1].startswith("docs/transfer/")
            and "2 of 4 citations unconfirmed" in done["say"]
        )
        assert (
            "`total` is in `shop/cart.py`, not `shop/sum.py` **(unconfirmed: no such file)**."
            in text
        )
        assert "`shop selftest` **(unconfirmed" in text


def test_secrets_are_placed_and_never_shown(server, project):
    token, password = "ghp_" + "a1B2c3D4e5" * 4, "plum-Harbour-71"
    files = {".gitignore": ".env\n", ".env": f"DB_PASS={password}\n", "deploy/site.pem": "x\n"}
    write(
        project,
        {**files, "shop/pay.py": f'import os\ntoken = "{token}"\nkey = os.environ["STRIPE_KEY"]\n'},
    )
    script = Script(
        {"handover:security": {"security": [f"`.env` has {password}, and there is {token}."]}}
    )
    text = transfer(server, script=script)[1]
    assert (
        "`.env` | secret file, ignored by git" in text
        and "`deploy/site.pem` | secret file that git does not" in text
    )
    assert (
        "`shop/pay.py:2` | looks like a secret" in text
        and "`STRIPE_KEY`" in text
        and "unconfirmed" not in text
    )
    assert not any(
        secret in shown for secret in (token, password) for shown in [text, *script.briefs.values()]
    )


def test_nothing_outside_the_project_is_read_through_a_link(server, project, tmp_path):
    outside = tmp_path / "outside"
    write(
        outside,
        {
            "README.md": "Private words\n",
            "2027-01-01-a.md": "# Private words\n\n**Passed.**\n\nfeature\n",
        },
    )
    write(project, {".claude/ensembra/reports/tasks/keep": ""})
    (project / "README.md").unlink()
    (project / "README.md").symlink_to(outside / "README.md")
    (project / ".claude/ensembra/reports/tasks/2027-01-01-a.md").symlink_to(
        outside / "2027-01-01-a.md"
    )
    script = Script()
    assert "Private words" not in "".join(
        [transfer(server, script=script)[1], *script.briefs.values()]
    )


def test_text_from_seats_code_and_commits_stays_text(server, project):
    markup = "![a](//example.com/a.png) <img src=x> | \x1b[2J"
    write(project, {"shop/a.py": f"# TODO {markup}\n"})
    git(project, "commit", "--allow-empty", "-qm", markup)
    text = transfer(
        server, script=Script({"handover:planner": {"summary": f"x\n## Own\n{markup}"}})
    )[1]
    assert re.findall("(?m)^## (.*)", text) == SECTIONS and text.count("&lt;img") == 3
    assert "<img" not in text and "![" not in text and "\x1b" not in text


@pytest.mark.parametrize(
    "scope",
    ["mail", "mail/", "./mail", "@mail/", "mail\\", '"mail"', "ROOT/mail", "retries in mail/"],
)
def test_a_path_is_read_as_people_type_it(scope, server, project):
    write(project, MAIL)
    done, text = transfer(server, scope.replace("ROOT", str(project)))
    assert done["documents"][1].endswith("-mail.md") and text.startswith(
        "# Handover: project, mail\n"
    )
    assert '(["shop/"])' in text and "[shop/cart.py]" not in text


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_name_that_is_not_utf_8_does_no_harm(server, project):
    write(project, {"shop/caf\udce9.py": "from shop.cart import total\n"})
    assert "shop/caf.py" in transfer(server)[1]


def test_in_a_terminal_a_path_starts_from_the_current_folder(project):
    folder = project / "shop"
    assert relay_cli(folder, cli_json(folder, "transfer", "."))["documents"][1].endswith("-shop.md")


def test_a_subject_in_other_words_is_searched_by_the_orchestrator_s_terms(server, project):
    write(project, MAIL)
    done, text = transfer(server, "메일 발송", Script({"terms": {"terms": ["send", "email"]}}))
    assert (
        done["documents"][1].endswith("-메일-발송.md")
        and "[mail/send.py]" in text
        and "[shop/utils.py]" not in text
    )


@pytest.mark.parametrize(
    ("scope", "reason"),
    [
        ("shop/crat.py", "Did you mean shop/cart.py?"),
        ("../home", "The project has no ../home"),
        ("zebra", "No file"),
    ],
)
def test_a_scope_that_names_nothing_costs_no_seat(scope, reason, server):
    script = Script({"terms": {"terms": ["giraffe"]}})
    done, text = transfer(server, scope, script)
    assert (
        done["outcome"] == "cancelled"
        and reason in done["say"]
        and not text
        and not script.count("handover")
    )


def test_the_terminal_fails_on_a_wrong_path_and_in_an_empty_folder(project, tmp_path):
    assert cli(project, "transfer", "shop/crat.py").returncode == 2
    done = cli(make_project(tmp_path / "empty", {}, commit=False), "transfer")
    assert done.returncode == 2 and "no files to hand over" in done.stdout


def test_missing_parts_are_named_and_resuming_fills_them_in(project):
    first = relay_cli(project, cli_json(project, "transfer"), Script({"handover:architect": None}))
    text = (project / first["documents"][1]).read_text()
    assert (
        first["outcome"] == "unreviewed"
        and "only what code found: Architecture; Further reading" in text
    )
    assert "**Missing:**" in section(text, "Architecture") and "mermaid" in text
    script = Script({"handover": {"architecture": ["Two files."]}})
    second = relay_cli(project, cli_json(project, "resume"), script)
    text = (project / second["documents"][1]).read_text()
    assert script.calls == ["handover:architect"] and second["documents"] == first["documents"]
    assert "Two files." in text and "Missing" not in text and "Incomplete" not in text


def test_a_handover_that_the_user_has_edited_is_kept(project):
    first = relay_cli(project, cli_json(project, "transfer"), Script({"handover": None}))[
        "documents"
    ][1]
    append(project, "My own notes.\n", first)
    second = relay_cli(project, cli_json(project, "resume"))["documents"][1]
    assert (
        second == first.replace(".md", "-2.md") and "My own notes." in (project / first).read_text()
    )


def test_another_seat_takes_the_sections_of_one_that_is_switched_off(server):
    configure({"performers.qa.enabled": False})
    script = Script({"handover": {"tests": ["None yet."]}})
    done, text = transfer(server, script=script)
    assert (
        done["outcome"] == "reported"
        and len(script.calls) == 5
        and section(text, "Tests").count("None yet.") == 1
    )


def test_a_project_s_own_role_adds_its_pitfalls(project):
    seats = ["planner", "architect", "developer", "security", "qa", "devils-advocate", "dba"]
    preset = {"description": "With a DBA.", "mode": "handover", "seats": seats, "rounds": ["R1"]}
    role = (
        "---\nname: dba\ndescription: Databases.\nmodel: sonnet\n---\n\n"
        "You look after the database.\n"
    )
    write(
        project / ".claude/ensembra",
        {"presets/transfer.json": json.dumps(preset), "agents/dba.md": role},
    )
    assert cli(project, "allow", "project").returncode == 0
    done = relay_cli(
        project,
        cli_json(project, "transfer"),
        Script({"handover:dba": {"pitfalls": ["No index."]}}),
    )
    assert "- No index." in section((project / done["documents"][1]).read_text(), "Pitfalls")


def test_scan_items_that_are_switched_off_reach_no_seat(server, project):
    configure(
        {
            "scan.history": False,
            "scan.dependencies": False,
            "scan.configuration": False,
            "scan.tests": False,
        }
    )
    files = {
        ".env.example": "SMTP_HOST=\n",
        "requirements.txt": "leftpad==1\n",
        "tests/test_tax.py": "assert 1\n",
    }
    write(project, files)
    git(project, "commit", "--allow-empty", "-qm", "Woo a customer")
    script = Script()
    text = transfer(server, script=script)[1]
    assert "`scan.history` leaves this out" in text
    assert not re.search(
        "Woo a customer|SMTP_HOST|leftpad|test_tax", "".join([text, *script.briefs.values()])
    )


def test_each_brief_for_a_real_project_fits_a_16k_window(tmp_path):
    script = Script()
    with Client(copy_of_product(tmp_path / "product")) as server:
        text = transfer(server, script=script)[1]
    assert all(len(brief.encode()) < capacity(16_384) for brief in script.briefs.values())
    conductor, pipeline = (
        re.search(rf'(p\d+)\["{name}/ ', text)[1] for name in ("conductor", "pipeline")
    )
    assert re.search(rf"{conductor} -->\S* {pipeline}\n", text)
    assert not re.search(rf"{pipeline} -->\S* {conductor}\n", text)
