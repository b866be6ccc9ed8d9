"""The documents of whole runs, through the real server."""

import re
import time

import pytest

from tests.support.client import Client, refused_with
from tests.support.players import Script, finding, objection, relay, relay_cli
from tests.support.projects import REQUEST, append, cli_json, configure, git, journal_path

OWN = ".claude/ensembra"
OPPOSE = {"stance": "oppose", "summary": "The cart already has coupons."}


def run(server, lines=None, words=f"feature {REQUEST}", **how):
    return relay(server, server.call("start", arguments=words), Script(lines), **how)


def read(project, done, index=0):
    return (project / done["documents"][index]).read_text(encoding="utf-8")


def documents(project):
    return {
        path: path.read_bytes()
        for path in (project / OWN).rglob("*.md")
        if not {"runs", "lessons"} & set(path.parts)
    }


def test_a_feature_writes_three_documents_that_open_with_the_verdict(server, project):
    prose = {
        "summary": "Carts take a discount.",
        "design": "It sits beside total.",
        "requirement": "Shoppers save.",
    }
    done = run(server, {"document": prose})
    dated = f"{time.strftime('%Y-%m-%d')}-add-a-cart-discount.md"
    places = [f"reports/tasks/{dated}", "design/add-a-cart-discount.md", f"requests/{dated}"]
    assert done["documents"] == [f"{OWN}/{place}" for place in places]
    for index, sentence in enumerate(prose.values()):
        assert sentence in read(project, done, index)
        assert "**Passed, unanimous" in read(project, done, index)[:200]
    for fact in (
        REQUEST,
        "Add discounted() beside",
        "change every caller",
        "`shop/cart.py`",
        "opus, unattested",
    ):
        assert fact in read(project, done)
    target = re.search(r"\[task report]\((.*?)\)", read(project, done, 1))[1]
    assert (project / OWN / "design" / target).samefile(project / done["documents"][0])


@pytest.mark.parametrize("preset, count", [("feature", 3), ("ops-safe", 2)])
def test_every_document_is_written_when_the_scribe_fails(server, project, preset, count):
    done = run(server, {"document": None}, f"{preset} {REQUEST}")
    assert len(done["documents"]) == count
    assert "scribe: no answer: skipped by the user" in read(project, done)
    assert all(
        "shop/cart.py" in read(project, done, n) or "900" in read(project, done, n)
        for n in range(count)
    )


def test_the_report_has_the_votes_the_signatures_and_the_dissent(server, project):
    done = run(server, {"propose:devils-advocate": OPPOSE, "sign:devils-advocate": OPPOSE})
    report = read(project, done)
    assert "| devils-advocate | **oppose** | **oppose** |" in report
    assert "**83%** (2 models)" in report
    assert "| qa | agree | agree | agree | agree |  | agree |" in report
    assert "**devils-advocate**: The cart already has coupons." in report


def test_the_report_has_reworks_rulings_and_unlocated_findings_apart(server, project):
    def dispute(folder, step):
        return (
            [{"finding": "F1", "reason": "The form caps it."}]
            if "findings" in step
            else append(folder)
        )

    ruling = {"rulings": [{"finding": "F1", "reason": "So it does.", "ruling": "dismissed"}]}
    invented = {"findings": [finding("os.system(percent)", "low", problem="A shell is run.")]}
    report = read(
        project,
        run(
            server,
            {"audit:qa": objection(), "audit:security": invented, "final": ruling},
            f"bugfix --depth full {REQUEST}",
            edit=dispute,
        ),
    )
    assert "Disputed: The form caps it." in report
    assert "dismissed: So it does." in report
    assert (
        report.index("### Not located")
        < report.index("A shell is run.")
        < report.index("### Rework 1")
    )


def test_quick_depth_claims_no_consensus_and_answers_by_hand_are_marked(project):
    configure(
        {"performers.orchestrator.chain": ["hand"], "performers.final-auditor.chain": ["hand"]}
    )
    done = relay_cli(project, cli_json(project, "run", "feature", "--depth", "quick", REQUEST))
    report = read(project, done)
    assert len(done["documents"]) == 1
    assert "no consensus is claimed" in report
    assert "%" not in report
    assert "| final-auditor | by hand |" in report


def test_a_run_that_ends_twice_updates_its_report(server, project):
    halted = run(server, {"propose": OPPOSE, "sign": OPPOSE})
    assert len(halted["documents"]) == 1
    assert "already has coupons" in read(project, halted)
    done = relay(server, server.call("decide", choice="overrule", note="Coupons are going away."))
    assert done["documents"][0] == halted["documents"][0]
    assert len(documents(project)) == 3
    assert "**Passed" in read(project, done)
    assert "Coupons are going away." in read(project, done)


def test_a_report_that_the_user_edited_is_kept(server, project):
    planned = run(server, words=f"feature --plan-only {REQUEST}")
    append(project, "My note.\n", planned["documents"][0])
    mine = read(project, planned)
    done = relay(server, server.call("advance", resume=True))
    assert read(project, planned) == mine
    assert "**Passed" in read(project, done)


def test_two_runs_with_one_title_make_two_reports_and_one_growing_design(server, project):
    first = run(server)
    design = project / first["documents"][1]
    mine = b"\xef\xbb\xbf" + design.read_bytes().replace(b"\n", b"\r\n") + b"My note."
    design.write_bytes(mine)
    second = run(server)
    assert len(documents(project)) == 5
    assert first["run"] in read(project, first)
    assert second["run"] in read(project, second)
    assert design.read_bytes().startswith(mine + b"\r\n\r\n## ")
    assert second["run"] in read(project, second, 1)


def test_writing_again_after_a_crash_changes_nothing(project):
    with Client(project) as server:
        done = run(server)
    before = documents(project)
    path = journal_path(project, done["run"])
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(
        b"".join(lines[: next(n for n, line in enumerate(lines) if b'"name":"write"' in line)])
    )
    assert cli_json(project, "resume", done["run"])["documents"] == done["documents"]
    assert documents(project) == before


@pytest.mark.parametrize(
    "title, name",
    [
        ("장바구니 할인 추가", "장바구니-할인-추가"),
        ("छूट जोड़ें", "छूट-जोड़ें"),
        ("../../../etc/cron.d/x", "etc-cron-d-x"),
        ("C:\\Windows\\..\\x", "c-windows-x"),
        ("CON", "con-task"),
        ("🎉 ?!", "task"),
        ("割" * 80, "割" * 20),
    ],
)
def test_any_title_makes_a_sensible_name_inside_its_folder(server, title, name):
    done = run(server, {"plan": {"title": title}}, f"refactor {REQUEST}")
    assert done["documents"][1] == f"{OWN}/design/{name}.md"


def test_a_security_audit_is_kept_out_of_git(server, project):
    configure({"reports.folder": "docs/team"})
    done = run(
        server, {"analyse": {"findings": [finding("def total(items):")]}}, "security-audit the cart"
    )
    assert done["documents"][0].startswith("docs/team/reports/tasks/")
    assert "shop/cart.py:4" in read(project, done)
    git(project, "add", "-A")
    assert ".md" not in git(project, "diff", "--cached", "--name-only")


def test_only_the_chosen_documents_are_written(server):
    configure({"reports.documents": ["request"]})
    assert [path.split("/")[2] for path in run(server)["documents"]] == ["reports", "requests"]


def test_a_chosen_folder_that_is_a_link_is_passed_over(server, project, tmp_path):
    (tmp_path / "outside").mkdir()
    (project / "notes").symlink_to(tmp_path / "outside")
    configure({"reports.folder": "notes/team"})
    done = run(server, words="source-analysis the cart")
    assert done["documents"][0].startswith(OWN)
    assert "symbolic link" in done["say"]
    assert not list((tmp_path / "outside").iterdir())


def test_a_planted_link_gets_nothing_written_through_it(server, project, tmp_path):
    planted = project / OWN / "design" / "add-a-cart-discount.md"
    planted.parent.mkdir(parents=True)
    planted.symlink_to(tmp_path / "victim")
    with refused_with("symlink-refused", planted.name):
        run(server)
    planted.unlink()
    assert server.call("advance")["outcome"] == "passed"
    assert len(documents(project)) == 3
    assert not (tmp_path / "victim").exists()


def test_a_failed_change_has_its_blocker_once_in_the_report_and_in_the_impact(server, project):
    done = run(
        server, {"final": {"verdict": "fail", "findings": [finding()]}}, f"ops-safe {REQUEST}"
    )
    assert [read(project, done, index).count("goes negative") for index in (0, 1)] == [1, 1]
