"""RSpec, Minitest and PHPUnit, whose usual output names only the tests that fail."""

import os
import re

import pytest

from ensembra.cancel import Cancel
from ensembra.evidence.checks.runner import run_check
from ensembra.evidence.judging.sources import declared_tests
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


@every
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


@every
def test_ordinary_edits_of_a_green_suite_cost_no_second_run(tmp_path, runner):
    def spread(names):
        text = suite(runner, names)[runner.file]
        return re.sub(r"(expect\(.*1|assert_equal.*;|\$this->assert.*;)", r"\n    \1\n ", text)

    root = make_project(tmp_path / "shop", {**library(runner, 1, 1), runner.file: spread("a")})
    edited = Edited(root, {runner.file: spread("ac").replace("1", "2 - 1")})
    assert (edited.check(runner.command)["status"], edited.told) == ("passed", [])


@pytest.mark.parametrize(
    ("runner", "test"),
    [
        (RSpec, "  it 'b' do skip if b != 1 end\n"),
        (Minitest, "  def test_b; skip if b != 1; end\n"),
        (PHPUnit, "  function test_b() { if (b() != 1) $this->markTestSkipped(); }\n"),
    ],
)
def test_a_skip_that_only_the_product_causes_is_a_loss(tmp_path, runner, test):
    root = make_project(tmp_path / "shop", {**library(runner, 1, 1), **suite(runner, "a", test)})
    check = Edited(root, library(runner, 1, 2)).check(runner.command)
    assert (check["status"], len(check["newly_skipped"])) == ("weakened", 1)


@pytest.mark.parametrize("runner", [Minitest, PHPUnit])
def test_a_lifted_skip_does_not_make_up_for_another(tmp_path, runner):
    files = {**library(runner, 1, 1), **suite(runner, "a", runner.skipped)}
    edits = suite(runner, "b", runner.skipped.replace("test_b", "test_a"))
    check = Edited(make_project(tmp_path / "shop", files), edits).check(runner.command)
    assert (check["status"], check["newly_skipped"]) == ("weakened", [f"{runner.file}::test_a"])


@every
def test_a_new_test_that_is_skipped_is_no_loss(tmp_path, runner):
    root = make_project(tmp_path / "shop", {**library(runner, 1, 1), **suite(runner, "a")})
    check = Edited(root, suite(runner, "a", runner.skipped)).check(runner.command)
    assert check["status"] == "passed"


def specs(*examples):
    body = "".join(f"  it('{title}') {{ _({call}).must_equal 1 }}\n" for title, call in examples)
    start = "require 'minitest/autorun'\nrequire './lib'\ndescribe 'a full cart' do\n"
    return {Minitest.file: f"{start}{body}end\n"}


@pytest.mark.parametrize(
    ("second", "edits", "status"),
    [
        ("works", library(Minitest, 3, 1), "failed"),
        ("works", library(Minitest, 1, 2), "broken"),
        ("works", specs(("is new", "c"), ("works", "a"), ("works", "b")), "failed"),
        ("works", {**specs(("works", "b"), ("works", "c")), **library(Minitest, 2, 3)}, "broken"),
        ("adds", {**specs(("adds", "b"), ("works", "a")), **library(Minitest, 3, 1)}, "failed"),
    ],
    ids=["old", "namesake", "renumbered", "namesake in its place", "moved, with another message"],
)
def test_a_minitest_spec_is_known_whatever_its_number(tmp_path, second, edits, status):
    files = {**library(Minitest, 2, 1), **specs(("works", "a"), (second, "b"))}
    check = Edited(make_project(tmp_path / "shop", files), edits).check(Minitest.command)
    assert check["status"] == status


def test_an_old_failure_in_another_reporters_words_is_old(tmp_path):
    totals = "2 tests, 2 assertions, 1 failures, 0 errors, 0 skips"
    files = {"lib.rb": "", "run.rb": f"puts ' FAIL T#test_a', '{totals}'\nexit 1\n"}
    edited = Edited(make_project(tmp_path / "shop", files), library(Minitest, 1, 1))
    assert edited.check("ruby run.rb")["status"] == "failed"


def test_rspec_numbers_the_namesakes_of_several_groups_as_written(tmp_path):
    examples = (
        "  shared_examples('one') { |value| it('is') { expect(value).to eq 1 } }\n"
        "  it_behaves_like 'one', 2\n  it_behaves_like 'one', 1\n"
    )
    root = make_project(tmp_path / "shop", {"lib.rb": "", **suite(RSpec, "", examples)})
    for seed in range(4):
        assert outcomes(run_check(f"rspec --seed {seed}", str(root), SECONDS, Cancel())) == {
            "spec/a_spec.rb::shop behaves like one is": "failed",
            "spec/a_spec.rb::shop behaves like one is #2": "passed",
        }


@pytest.mark.parametrize(
    ("calls", "b", "status"), [("bc", 3, "broken"), ("ba", 1, "failed"), ("cab", 1, "failed")]
)
def test_an_untitled_example_does_not_inherit_a_failure(tmp_path, calls, b, status):
    def untitled(names):
        return suite(RSpec, "", "".join(f"  it {{ expect({name}).to eq 1 }}\n" for name in names))

    root = make_project(tmp_path / "shop", {**library(RSpec, 2, 1), **untitled("ab")})
    check = Edited(root, {**library(RSpec, 2, b), **untitled(calls)}).check(RSpec.command)
    assert check["status"] == status


def test_a_filter_in_a_helper_loses_tests(tmp_path):
    helper = "RSpec.configure do |c|\n{}end\n"
    files = {"lib.rb": "", ".rspec": "-r spec_helper", "spec/spec_helper.rb": helper.format("")}
    files.update(suite(RSpec, "", "  it('a') {}\n  it('b', :slow) {}\n"))
    edits = {"spec/spec_helper.rb": helper.format("  c.filter_run_excluding :slow\n")}
    check = Edited(make_project(tmp_path / "shop", files), edits).check(RSpec.command)
    assert check["gone"] == ["spec/a_spec.rb::shop b"]


def test_a_narrower_pattern_in_the_rakefile_loses_tests(tmp_path):
    tasks = "require 'rake/testtask'\nRake::TestTask.new do |t|\n  t.pattern = 'test/{}.rb'\nend\n"
    files = {**library(Minitest, 1, 1), **suite(Minitest, "a"), "Rakefile": tasks.format("*")}
    files["test/b_test.rb"] = suite(Minitest, "b")[Minitest.file]
    edited = Edited(make_project(tmp_path / "shop", files), {"Rakefile": tasks.format("a*")})
    check = edited.check("ruby -rrake -e 'Rake.application.run' test")
    assert (check["status"], len(check["gone"])) == ("weakened", 1)


@pytest.mark.parametrize("mark", ["/** @test */", "/**\n   * @test\n   */", "#[Test]"])
def test_a_marked_php_test_is_declared(mark):
    text = f"  {mark}\n  public function it_adds(): void {{}}\n  private function testData() {{}}"
    assert [title for _, title in declared_tests("ATest.php", text.split("\n"))] == ["it_adds"]


@every
def test_a_runner_that_cannot_pick_tests_runs_the_old_code_once(tmp_path, runner):
    files = {**library(runner, 2, 1), **suite(runner, "a", runner.skipped)}
    edited = Edited(make_project(tmp_path / "shop", files), library(runner, 2, 3))
    assert edited.check(runner.command)["status"] == "failed"
    assert edited.told.count("trying the old code") == 1
