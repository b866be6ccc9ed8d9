"""RSpec, Minitest and PHPUnit, whose usual output names only the tests that fail."""

import os

import pytest

from ensembra.cancel import Cancel
from ensembra.evidence.checks.runner import run_check
from tests.support.judging import SECONDS, Edited
from tests.support.projects import make_project
from tests.support.runners import outcomes

PROGRAMS = os.environ.get("ENSEMBRA_TEST_RUBY_AND_PHP", "")
pytestmark = pytest.mark.skipif(not PROGRAMS, reason="needs RSpec, Minitest and PHPUnit")


class RSpec:
    command = "rspec --order rand"
    library = "lib.rb"
    file = "spec/a_spec.rb"
    function = "def {}; {}; end\n"
    frame = "require './lib'\nRSpec.describe 'shop' do\n{}end\n"
    test = "  it '{0}' do expect({0}).to eq 1 end\n"
    skipped = "  xit 'b' do end\n"


class Minitest(RSpec):
    command = "ruby test/a_test.rb"
    file = "test/a_test.rb"
    frame = "require 'minitest/autorun'\nrequire './lib'\nclass T < Minitest::Test\n{}end\n"
    test = "  def test_{0}; assert_equal 1, {0}; end\n"
    skipped = "  def test_b; skip; end\n"


class PHPUnit:
    command = "phpunit tests"
    library = "lib.php"
    file = "tests/ATest.php"
    function = "<?php function {}() {{ return {}; }} ?>\n"
    frame = "<?php require 'lib.php';\nclass ATest extends PHPUnit\\Framework\\TestCase {{\n{}}}\n"
    test = "  function test_{0}() {{ $this->assertSame(1, {0}()); }}\n"
    skipped = "  function test_b() { $this->markTestSkipped(); }\n"


every = pytest.mark.parametrize("runner", [RSpec, Minitest, PHPUnit])


@pytest.fixture(autouse=True)
def programs(monkeypatch):
    monkeypatch.setenv("PATH", PROGRAMS, prepend=os.pathsep)


def library(runner, a, b):
    functions = map(runner.function.format, "abc", (a, b, 1))
    return {runner.library: "".join(functions)}


def suite(runner, names, more=""):
    return {runner.file: runner.frame.format("".join(map(runner.test.format, names)) + more)}


def shop(tmp_path, runner, b=1):
    return make_project(tmp_path / "shop", {**library(runner, 1, b), **suite(runner, "ab")})


@every
@pytest.mark.parametrize(
    ("a", "b", "status"), [(1, 1, "passed"), (2, 1, "broken"), (1, 3, "failed")]
)
def test_a_red_suite_is_judged_test_by_test(tmp_path, runner, a, b, status):
    root = shop(tmp_path, runner, b=2)
    old = run_check(runner.command, str(root), SECONDS, Cancel())
    assert Edited(root, library(runner, a, b)).check(runner.command, old=old)["status"] == status


@every
def test_a_new_test_does_not_make_up_for_a_skipped_one(tmp_path, runner):
    edited = Edited(shop(tmp_path, runner), suite(runner, "ac", runner.skipped))
    check = edited.check(runner.command)
    assert (check["status"], len(check["newly_skipped"]), check["gone"]) == ("weakened", 1, [])


@pytest.mark.parametrize("runner", [RSpec, Minitest])
def test_a_new_test_does_not_make_up_for_a_removed_one(tmp_path, runner):
    [gone] = Edited(shop(tmp_path, runner), suite(runner, "ca")).check(runner.command)["gone"]
    assert gone.endswith("b")


@pytest.mark.parametrize("runner", [RSpec, PHPUnit])
def test_code_that_ends_the_runner_is_broken(tmp_path, runner):
    edited = Edited(shop(tmp_path, runner), library(runner, "exit(0)", 1))
    assert edited.check(runner.command)["status"] == "broken"


def test_rspec_names_each_test_alike_in_any_order_and_keeps_its_options(tmp_path, monkeypatch):
    monkeypatch.setenv("SPEC_OPTS", "--format documentation")
    examples = (
        "  it { expect(rand).to eq 2 }\n"
        "  it { expect(ENV['SPEC_OPTS']).to eq '--format documentation' }\n"
        '  it(\'says "é"\') { raise "\\xff\\n" }\n'
    )
    root = make_project(tmp_path / "a shop", {"lib.rb": "", **suite(RSpec, "", examples)})
    assert outcomes(run_check(RSpec.command, str(root), SECONDS, Cancel())) == {
        "spec/a_spec.rb::shop": "failed",
        "spec/a_spec.rb::shop #2": "passed",
        'spec/a_spec.rb::shop says "é"': "failed",
    }


@pytest.mark.parametrize("options", ["", "--require ./lib"])
def test_code_that_rspec_cannot_load_is_broken_and_no_test(tmp_path, options):
    edited = Edited(shop(tmp_path, RSpec), {"lib.rb": "def (\n", ".rspec": options})
    check = edited.check(RSpec.command)
    assert (check["status"], check["tests_run"]) == ("broken", 0)
