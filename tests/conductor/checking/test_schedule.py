"""What whole runs and reviews make of a project's checks, with the real pytest."""

import json

import pytest

from ensembra.conductor.checking.memory import Memory
from ensembra.store.config import grants
from ensembra.store.project import Project
from tests.support.players import Script, relay, relay_cli
from tests.support.projects import REQUEST, append, cli, cli_json, configure, git, write

PYTEST = "python3 -m pytest -q -p no:cacheprovider"
CART = "shop/cart.py"
GOOD = "from shop.cart import *\n\ndef test_total():\n    assert total([{'cents': 2}]) == 2\n"
RED = "\ndef test_red():\n    assert 1 == 2\n"
NEW_TEST = "\ndef test_discount():\n    assert discounted([{'cents': 100}], 10) == 90\n"
# Each test that runs in the real project leaves its name in the user's folder.
LOGGING = """\
import os, pytest
@pytest.fixture(autouse=True)
def log(request):
    if os.getcwd() == {project!r}:
        with open(os.path.expanduser("~/ran"), "a") as file:
            print(request.node.name, file=file)
"""


def commit(project, files, check=PYTEST):
    write(project, {"conftest.py": LOGGING.format(project=str(project)), **files})
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Add tests")
    assert cli(project, "allow", "check", check).returncode == 0


def ran(project):
    """Returns the tests that have run in the real project since this was last called."""
    log = project.parent / "home" / "ran"
    names = log.read_text().split() if log.exists() else []
    log.write_text("")
    return names


def break_total(folder, step=None):
    write(folder, {CART: (folder / CART).read_text().replace("return sum", "return 1 + sum")})


def start(server, options="--depth quick"):
    return server.call("start", arguments=f"ops {options} {REQUEST}")


def first_rework(server, edit, script=None, options="--depth quick"):
    step = relay(server, start(server, options), script, until=("execute",))
    edit(server.folder)
    step = server.call("advance", executed=step["id"])
    return relay(server, step, script, until=("execute",))


def make_slow(project):
    """Gives the project a suite that is known to be too slow to wait for."""
    far = {f"tests/test_far{n}.py": f"def test_far{n}():\n    pass\n" for n in range(9)}
    far["tests/test_far0.py"] = (
        "import importlib\n\ndef test_far0():\n"
        "    assert 'BAD' not in dir(importlib.import_module('shop.' + 'ca' 'rt'))\n"
    )
    commit(project, {"tests/test_cart.py": GOOD, **far})
    Memory(Project(str(project))).keep_seconds(PYTEST, 60)


@pytest.mark.parametrize("edit", [break_total, lambda folder: append(folder, "def broken(:\n")])
def test_a_new_failure_on_a_red_suite_goes_back_with_no_model_call(server, project, edit):
    commit(project, {"tests/test_cart.py": GOOD + RED})
    script = Script()
    step = first_rework(server, edit, script)
    assert [found["problem"].startswith(f"`{PYTEST}` fails") for found in step["findings"]] == [
        True
    ]
    assert script.count("final") == 0


@pytest.mark.parametrize("arguments", [f"ops --depth quick {REQUEST}", "review --depth quick"])
def test_old_failures_are_counted_and_block_nothing(server, project, arguments):
    commit(project, {"tests/test_cart.py": GOOD + RED})
    if arguments.startswith("review"):
        append(project)
    script = Script()
    done = relay(server, server.call("start", arguments=arguments), script)
    assert "Passed; 2 tests ran, no new failure, 1 old failure" in done["say"]
    assert "Old failures: tests/test_cart.py::test_red" in script.briefs["final:final-auditor"]


def test_newly_skipped_tests_are_in_the_headline_and_named_to_the_auditors(server, project):
    commit(project, {"tests/test_cart.py": GOOD, "tests/test_more.py": "def test_more(): pass\n"})
    skipping = "import pytest\npytestmark = pytest.mark.skip\n" + GOOD
    script = Script()
    done = relay(
        server,
        start(server),
        script,
        lambda folder, _: write(folder, {"tests/test_cart.py": skipping}),
    )
    assert "1 test newly skipped" in done["say"]
    assert "Newly skipped: tests/test_cart.py::test_total" in script.briefs["final:final-auditor"]


def test_a_command_that_runs_no_test_is_asked_about_until_one_works(server, project):
    commit(project, {"tests/test_cart.py": GOOD}, check=f"{PYTEST} -k nothing")
    step = relay(server, start(server))
    assert step["choices"] == ["command", "retry", "continue", "never"]
    assert relay(server, server.call("decide", choice="retry"))["step"] == "ask"
    done = relay(server, server.call("decide", choice="command", note=PYTEST))
    assert done["outcome"] == "passed"
    assert "1 test ran" in done["say"]


def test_going_on_without_tests_is_said_in_the_headline_and_never_is_remembered(server, project):
    commit(project, {"tests/test_cart.py": GOOD}, check=f"{PYTEST} -k nothing")
    relay(server, start(server))
    done = relay(server, server.call("decide", choice="never"))
    assert "the tests in this project were not run" in done["say"]
    assert relay(server, server.call("start", arguments="review"))["outcome"] == "passed"


def test_a_command_that_cannot_start_is_asked_about_before_any_edit_and_not_kept(server, project):
    commit(project, {"tests/test_cart.py": GOOD}, check="no-such-runner test")
    step = relay(server, start(server), until=("execute",))
    assert step["choices"] == ["retry", "command", "continue"]
    done = relay(server, server.call("decide", choice="command", note=PYTEST))
    assert "1 test ran" in done["say"]
    assert grants.allowed(Project(str(project)), grants.CHECKS) == [PYTEST]


def test_going_on_without_a_linter_is_no_leave_to_go_on_without_tests(server, project):
    commit(project, {"tests/test_cart.py": GOOD}, check="ruff check .")
    step = relay(server, start(server))
    assert "cannot start" in step["say"]
    step = relay(server, server.call("decide", choice="continue"))
    assert "none of them ran" in step["say"]


def test_an_unattended_review_does_not_pass_on_a_check_that_cannot_start(project):
    commit(project, {"tests/test_cart.py": GOOD}, check="no-such-runner test")
    append(project)
    assert cli(project, "review").returncode == 2
    assert cli_json(project, "resume")["step"] == "ask"


def test_tdd_holds_the_work_until_a_new_test_proves_it(server, project):
    commit(project, {"tests/test_cart.py": GOOD})
    step = first_rework(server, append, options="--depth quick --tdd")
    assert "--tdd" in step["findings"][0]["problem"]
    script = Script()
    done = relay(
        server, step, script, lambda folder, _: append(folder, NEW_TEST, "tests/test_cart.py")
    )
    assert done["outcome"] == "passed"
    assert "test_discount" in script.briefs["final:final-auditor"].partition("prove the change")[2]


def test_a_tree_that_was_checked_is_not_checked_again(server, project):
    commit(project, {"tests/test_cart.py": GOOD})
    assert relay(server, start(server))["outcome"] == "passed"
    assert ran(project) == ["test_total", "test_total"]
    done = relay(server, server.call("start", arguments="review"))
    assert "1 test ran" in done["say"]
    relay(server, start(server), until=("execute",))
    assert ran(project) == []


def test_a_slow_suite_runs_whole_once_after_the_nearest_tests(server, project):
    make_slow(project)
    done = relay(server, start(server))
    assert "Passed; 10 tests ran, no new failure" in done["say"]
    assert ran(project) == ["test_total", "test_total", *(f"test_far{n}" for n in range(9))]


def test_a_near_test_that_now_spoils_a_far_one_does_not_pass(project):
    make_slow(project)
    far = "import os\n\ndef test_far1():\n    assert 'SPOILED' not in os.environ\n"
    commit(project, {"tests/test_far1.py": far})
    text = (project / CART).read_text()
    spoiling = "__import__('os').environ['SPOILED'] = '1'; return sum"
    write(project, {CART: text.replace("return sum", spoiling)})
    assert review_outcome(project) == "failed"


def test_nearest_tests_that_are_most_of_the_suite_are_not_run_twice(server, project):
    same = "".join(f"\ndef test_same{n}():\n    assert total([]) == 0\n" for n in range(40))
    commit(project, {"tests/test_cart.py": GOOD + same})
    Memory(Project(str(project))).keep_seconds(PYTEST, 60)
    assert "41 tests ran" in relay(server, start(server))["say"]
    assert len(ran(project)) == 41


def test_an_edit_that_breaks_a_near_test_comes_back_without_the_rest(server, project):
    make_slow(project)
    assert "test_total" in first_rework(server, break_total)["findings"][0]["problem"]
    assert set(ran(project)) == {"test_total"}


@pytest.mark.parametrize("options", ["--depth quick", "--depth standard"])
def test_a_far_test_that_fails_during_the_audit_still_sends_the_work_back(server, project, options):
    make_slow(project)
    step = first_rework(server, lambda folder: append(folder, "BAD = 1\n"), options=options)
    assert "test_far0" in step["findings"][0]["problem"]
    git(project, "checkout", CART)
    assert relay(server, step)["outcome"] == "passed"


def test_the_command_line_waits_for_the_rest_too(project):
    make_slow(project)
    append(project, "BAD = 1\n")
    assert relay_cli(project, cli_json(project, "review"))["outcome"] == "failed"


def test_a_check_that_never_ends_does_not_pass(server, project):
    commit(project, {"check.py": "import shop.cart\n"}, check="python3 check.py")
    configure({"timeouts.check": 1})
    step = first_rework(server, lambda folder: append(folder, "import time\ntime.sleep(30)\n"))
    assert "timeouts.check" in step["findings"][0]["problem"]


def test_only_the_nearest_tests_of_a_long_file_go_first(server, project):
    others = "".join(f"\ndef test_other{n}():\n    pass\n" for n in range(200))
    commit(project, {"tests/test_cart.py": GOOD + others})
    Memory(Project(str(project))).keep_seconds(PYTEST, 60)
    step = first_rework(server, break_total)
    assert "test_total" in step["findings"][0]["problem"]
    assert set(ran(project)) == {"test_total"}
    git(project, "checkout", CART)
    assert "201 tests ran" in relay(server, step)["say"]


def review_outcome(project, *options):
    return relay_cli(project, cli_json(project, "review", "--depth", "quick", *options))["outcome"]


@pytest.mark.parametrize("spoiled", ["local/mode", "node_modules/dep/lib/mode", "$SHOP_MODE"])
def test_a_pass_is_forgotten_when_what_no_snapshot_holds_has_changed(project, monkeypatch, spoiled):
    modes = {"local/mode": "good", "node_modules/dep/lib/mode": "good"}
    test = (
        "import os\n\ndef test_mode():\n    if os.getenv('SHOP_MODE'): 1 / 0\n"
        f"    assert all(open(path).read() == 'good' for path in {list(modes)})\n"
    )
    ignored = "__pycache__/\nlocal\nnode_modules\n"
    commit(project, {".gitignore": ignored, "tests/test_mode.py": test, **modes})
    append(project)
    assert review_outcome(project) == "passed"
    monkeypatch.setenv("TERM_SESSION_ID", "another")
    assert review_outcome(project) == "passed"
    assert ran(project) == ["test_mode"]
    if spoiled in modes:
        (project / spoiled).write_text("evil")
    else:
        monkeypatch.setenv("SHOP_MODE", "evil")
    review_outcome(project)
    assert "test_mode" in ran(project)


def test_files_that_never_loaded_are_not_counted_as_tests_that_ran(server, project):
    commit(project, {"tests/test_cart.py": "import not_built\n" + GOOD})
    assert relay(server, start(server))["choices"] == ["command", "retry", "continue", "never"]
    said = relay(server, server.call("decide", choice="continue"))["say"]
    assert "0 tests ran" in said
    assert "could load none of its tests" in said


def test_a_package_manager_that_cannot_install_the_tool_has_not_started(server, project):
    offline = "import sys\nsys.exit('error: Failed to download `ruff==0.9`')\n"
    commit(project, {"manager.py": offline}, check="python3 manager.py")
    assert relay(server, start(server))["choices"] == ["retry", "command", "continue"]


@pytest.mark.parametrize(("is_staged", "outcome"), [(True, "failed"), (False, "passed")])
def test_what_is_staged_is_checked_and_not_the_working_files(project, is_staged, outcome):
    commit(project, {"tests/test_cart.py": GOOD})
    append(project)
    sound = (project / CART).read_text()
    broken = sound.replace("return sum", "return 1 + sum")
    write(project, {CART: broken if is_staged else sound})
    git(project, "add", "-u")
    write(project, {CART: sound if is_staged else broken, "tests/test_draft.py": RED})
    assert review_outcome(project, "--staged") == outcome
    assert (project / CART).read_text() == (sound if is_staged else broken)


def test_the_pull_request_says_nothing_of_old_failures(server, project):
    commit(project, {"tests/test_cart.py": GOOD + "\n\ndef test_unrelated():\n    assert 0\n"})
    assert "1 old failure" in relay(server, start(server))["say"]
    told = json.loads(cli(project, "publish", "--yes", "--json").stdout)
    written = told["message"] + (project / told["description"]).read_text()
    assert "has no new failure" in written
    assert "unrelated" not in written and "old failure" not in written


def test_a_check_does_not_pass_on_the_lines_of_fenced_files(server, project):
    fence = {"permissions": {"deny": ["Read(./shop/margin.py)", "Read(./clients/**)"]}}
    test = "from shop.cart import *\nfrom shop.margin import check\n\ndef test_it():\n"
    test += "    print(open('clients/all.csv').read())\n    check(total([{'cents': 2}]))\n"
    files = {
        ".claude/settings.json": json.dumps(fence),
        ".gitignore": "clients/\n__pycache__/\n",
        "clients/all.csv": "Ann Example,12 Orchard Lane\n",
        "shop/margin.py": "def check(cents):\n    least = cents * 1.37\n    assert least < 3\n",
        "test_margin.py": test,
    }
    commit(project, files)
    said = json.dumps(first_rework(server, break_total))
    assert "test_margin.py::test_it" in said and "[a line of a fenced file]" in said
    assert "cents * 1.37" not in said and "Orchard Lane" not in said


def test_the_headline_tells_of_tests_that_were_not_run_again(server, project):
    commit(project, {"test_cart.py": GOOD})
    assert "and not again" not in relay(server, start(server))["say"]
    review = relay(server, server.call("start", arguments="review --depth quick"))
    assert "ran earlier on these same files, and not again" in review["say"]


def test_a_value_of_a_secret_file_far_down_a_large_project_is_hidden(server, project):
    for number in range(2_001):
        (project / "apps" / str(number)).mkdir(parents=True)
    test = GOOD.replace("    assert", "    print(open('apps/7/api/.env').read()[12:])\n    assert")
    files = {".gitignore": ".env\n__pycache__/\n", "apps/7/api/.env": "DB_PASSWORD=yew-stoat-mill"}
    commit(project, {**files, "test_cart.py": test})
    said = json.dumps(first_rework(server, break_total))
    assert "[REDACTED:" in said and "yew-stoat-mill" not in said


def test_the_question_about_a_check_that_cannot_start_has_no_fenced_line(server, project):
    fence = {"permissions": {"deny": ["Read(./clients.txt)"]}}
    files = {
        ".claude/settings.json": json.dumps(fence),
        "clients.txt": "Ann Example,12 Orchard Lane\n",
        "check.sh": "cat clients.txt\nno-such-runner\n",
    }
    commit(project, files, check="sh check.sh")
    said = relay(server, start(server))["say"]
    assert "cannot start" in said and "[a line of a fenced file]" in said
    assert "Orchard Lane" not in said
