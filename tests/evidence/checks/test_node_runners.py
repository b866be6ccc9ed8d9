"""What is read from Jest, Vitest, Mocha, Bun and Node's own runner."""

import json

import pytest

from ensembra.evidence.checks.runner import Selection, can_narrow
from tests.support.projects import write
from tests.support.runners import check, make_folder, needs_runners, outcomes

pytestmark = needs_runners
CART = """
describe("my cart", () => {
  describe("total", () => {
    for (const n of [1, 2]) it(`adds ${n}`, () => { if (n > 1) throw new Error("too many"); });
  });
  it("twice", () => {});
  it("twice", () => { throw new Error("second"); });
  it.skip("later", () => {});
});
"""
SUM = 'it("sums", () => { if (process.env.NODE_OPTIONS || process.env.CI) throw "not clean"; });\n'
EXPECTED = {
    "test/my cart.test.js::my cart > total > adds 1": "passed",
    "test/my cart.test.js::my cart > total > adds 2": "failed",
    "test/my cart.test.js::my cart > twice": "passed",
    "test/my cart.test.js::my cart > twice #2": "failed",
    "test/my cart.test.js::my cart > later": "skipped",
    "test/sum.test.js::sums": "passed",
}
NARROWABLE = ["jest", "vitest --globals", "node --test"]


def make_shop(folder, script, broken=False):
    head = 'const { describe, it } = require("node:test");\n' if "--test" in script else ""
    files = {
        "package.json": json.dumps({"scripts": {"test": script}}),
        "test/my cart.test.js": head + CART,
        "test/sum.test.js": head + SUM,
    }
    if broken:
        files["test/broken.test.js"] = "this is ) no code\n"
    return make_folder(folder / "my shop", files)


@pytest.mark.parametrize("script", [*NARROWABLE, "mocha"])
def test_every_test_is_named_through_a_script(tmp_path, script):
    result = check("npm test", make_shop(tmp_path, script), env={"FORCE_COLOR": "1"})
    assert outcomes(result) == EXPECTED
    assert result.tests["test/my cart.test.js::my cart > total > adds 2"].message.endswith("many")
    assert result.is_complete and not result.passed
    assert result.output.startswith("FAILED test/my cart.test.js::")


@pytest.mark.parametrize("script", NARROWABLE)
def test_only_the_selected_files_run(tmp_path, script):
    shop = make_shop(tmp_path, script, broken=True)
    first = check("npm test", shop, Selection(files=["test/sum.test.js"]))
    nothing = check("npm test", shop, Selection(files=["package.json"]))
    assert can_narrow("npm test", str(shop))
    assert outcomes(first) == {"test/sum.test.js::sums": "passed"}
    assert first.passed and first.is_narrowed
    assert nothing.tests == {} and nothing.passed and nothing.is_complete


@pytest.mark.parametrize("script", ["jest -i --bail", "vitest --globals --bail 1", "mocha --bail"])
def test_a_run_that_bails_is_incomplete(tmp_path, script):
    assert not check("npm test", make_shop(tmp_path, script)).is_complete


def test_a_script_that_stops_before_its_tests_is_incomplete(tmp_path):
    result = check("npm test", make_shop(tmp_path, "node -e 'process.exit(1)' && jest"))
    assert result.tests is None and result.started and not result.is_complete


def test_reporters_in_the_configuration_still_write(tmp_path):
    shop = make_shop(tmp_path, "vitest --globals; jest")
    own = "module.exports = class { onInit() { %s } onRunStart() { %s } };"
    touch = "require('fs').writeFileSync('%s', '')"
    config = {"reporters": ["junit", "./own.cjs"], "outputFile": {"junit": "own.xml"}}
    files = {
        "own.cjs": own % (touch % "vitest.txt", touch % "jest.txt"),
        "vitest.config.mjs": f"export default {json.dumps({'test': config})}",
        "jest.config.json": '{"reporters": ["<rootDir>/own.cjs"]}',
    }
    write(shop, files)
    result = check("npm test", shop)
    assert len(outcomes(result)) == 2 * len(EXPECTED)
    assert "adds 2" in (shop / "own.xml").read_text()
    assert (shop / "vitest.txt").exists() and (shop / "jest.txt").exists()


@pytest.mark.parametrize("script", [*NARROWABLE, "node --test --test-reporter=spec", "mocha"])
def test_the_summary_is_read_where_a_script_sets_its_own_options(tmp_path, script):
    result = check("npm test", make_shop(tmp_path, f"export NODE_OPTIONS=; {script}"))
    assert sorted(outcomes(result).values()) == sorted(EXPECTED.values())
    assert any(name.endswith("adds 2") for name in result.tests)


def test_jest_names_every_test_under_options_of_its_own(tmp_path):
    shop = make_shop(tmp_path, "NODE_OPTIONS=--experimental-vm-modules jest", broken=True)
    write(shop, {"test/sum.test.js": 'it("sums", () => {});'})
    assert outcomes(check("npm test", shop)) == {**EXPECTED, "test/broken.test.js": "failed"}


def test_bun_is_read(tmp_path):
    shop = make_shop(tmp_path, "")
    write(shop, {"test/sum.test.js": 'it("sums", () => {});'})
    assert outcomes(check("bun test", shop)) == EXPECTED


@pytest.mark.parametrize("command", ["npm run missing", "npm test", "node node_modules/no/bin.js"])
def test_a_script_that_is_not_there_has_not_started(tmp_path, command):
    assert not check(command, make_shop(tmp_path, "not-installed")).started


@pytest.mark.parametrize(("settings", "is_passed_over"), [({"noEmit": True}, True), ({}, False)])
def test_a_type_check_before_the_tests_is_left_to_the_whole_run(tmp_path, settings, is_passed_over):
    shop = make_shop(tmp_path, "tsc -p . && node --test")
    config = json.dumps({"compilerOptions": {**settings, "types": []}, "files": ["wrong.ts"]})
    write(shop, {"tsconfig.json": config, "wrong.ts": "export const n: number = 'one';\n"})
    assert check("npm test", shop, Selection(files=["test/sum.test.js"])).passed == is_passed_over
    assert check("npm test", shop).findings


def test_a_type_check_counts_if_the_tests_after_it_cannot_be_narrowed(tmp_path):
    shop = make_shop(tmp_path, "tsc --noEmit wrong.ts && node -e 0")
    write(shop, {"wrong.ts": "export const n: number = 'one';\n"})
    assert not check("npm test", shop, Selection(files=["test/sum.test.js"])).passed


@pytest.mark.parametrize(("red", "is_complete"), [("a", False), ("b", True)])
def test_a_workspace_is_complete_if_its_last_package_is_the_red_one(tmp_path, red, is_complete):
    files = {
        "package.json": json.dumps({"scripts": {"test": "pnpm -r --workspace-concurrency=1 test"}}),
        "pnpm-workspace.yaml": "packages: [a, b]\n",
    }
    for name, needs in {"a": {}, "b": {"a": "workspace:*"}}.items():
        body = "throw 1" if name == red else ""
        package = {"name": name, "scripts": {"test": "node --test"}, "dependencies": needs}
        files[f"{name}/package.json"] = json.dumps(package)
        files[f"{name}/one.test.js"] = f'require("node:test")("one", () => {{ {body} }});\n'
    write(tmp_path / "shop", files)
    result = check("pnpm test", tmp_path / "shop")
    assert outcomes(result)[f"{red}/one.test.js::one"] == "failed"
    assert result.is_complete == is_complete
