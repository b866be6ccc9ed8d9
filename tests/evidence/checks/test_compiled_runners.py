"""What is read from Go, Cargo, and the files of Maven and Gradle."""

import os

import pytest

from ensembra.evidence.checks.runner import Selection, can_narrow
from tests.support.projects import write
from tests.support.runners import INSTALLED, check, make_folder, needs_runners, outcomes

GO = {
    "go.mod": "module example.com/shop\n\ngo 1.20\n",
    "Makefile": "test:\n\tgo test ./...\n",
    "cart/cart_test.go": """package cart
import "testing"
func TestTotal(t *testing.T) {
	t.Run("one item", func(t *testing.T) { t.Parallel(); print("no newline \\xff") })
	t.Run("two items", func(t *testing.T) { t.Parallel(); t.Error("got 3, want 2") })
}
func TestLater(t *testing.T) { t.Skip() }
""",
    "sum/sum_test.go": 'package sum\nimport "testing"\nfunc TestTotal(t *testing.T) {}\n',
    "broken/broken_test.go": "package broken\nvar a int = missing\n",
}
GO_EXPECTED = {
    "broken": "failed",
    "cart/cart_test.go::TestTotal": "failed",
    "cart/cart_test.go::TestTotal/one_item": "passed",
    "cart/cart_test.go::TestTotal/two_items": "failed",
    "cart/cart_test.go::TestLater": "skipped",
    "sum/sum_test.go::TestTotal": "passed",
}
GO_CACHE = {"GOCACHE": os.path.join(INSTALLED, "go-cache"), "CGO_ENABLED": "0"}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": """/// ```
/// assert_eq!(shop::one(), 1);
/// ```
pub fn one() -> i32 { 1 }
#[test] fn same() { assert_eq!(one(), 2); }
#[test] #[ignore = "later"] fn later() {}
""",
    "tests/cart.rs": "#[test] fn same() {}\n#[test] #[should_panic] fn panics() { panic!() }\n",
}
JUNIT = """<testsuite><testcase classname="shop.CartTest" name="adds"/>
<testcase classname="shop.CartTest" name="sums"><failure message="was 3">trace</failure></testcase>
<testcase classname="shop.CartTest" name="later"><skipped/></testcase></testsuite>"""


@needs_runners
@pytest.mark.parametrize("command", ["go test ./...", "make test"])
def test_go_is_read_directly_and_through_make(tmp_path, command):
    result = check(command, make_folder(tmp_path / "shop", GO), env=GO_CACHE)
    assert outcomes(result) == GO_EXPECTED
    assert result.tests["cart/cart_test.go::TestTotal/two_items"].message.endswith("got 3, want 2")
    assert "undefined: missing" in result.tests["broken"].message
    assert result.is_complete and '"Action"' not in result.output


@needs_runners
def test_go_is_narrowed_to_packages(tmp_path):
    shop = make_folder(tmp_path / "shop", GO)
    first = check("go test ./...", shop, Selection(files=["sum/sum_test.go"]), GO_CACHE)
    assert can_narrow("go test ./...", str(shop))
    assert first.passed and outcomes(first) == {"sum/sum_test.go::TestTotal": "passed"}
    other = check("cd cart && go test ./...", shop, Selection(files=["sum/sum_test.go"]), GO_CACHE)
    assert other.tests == {}


@needs_runners
def test_the_findings_of_go_are_read(tmp_path):
    code = 'package a\nimport "fmt"\nfunc F() { fmt.Printf("%d", "a") }\n'
    shop = make_folder(tmp_path / "shop", {"go.mod": GO["go.mod"], "a.go": code})
    [finding] = check("go vet ./...", shop, env=GO_CACHE).findings
    assert finding.startswith("a.go: fmt.Printf format %d")
    assert check("gofmt -l .", shop).findings == ["a.go: format The file is not formatted."]


@needs_runners
def test_cargo_is_read_past_its_first_failure(tmp_path):
    shop = make_folder(tmp_path / "shop", RUST)
    result = check("cargo test", shop)
    assert outcomes(result) == {
        "shop::later": "skipped",
        "shop::same": "failed",
        "tests/cart.rs::cart::panics": "passed",
        "tests/cart.rs::cart::same": "passed",
        "shop::src/lib.rs - one": "passed",
    }
    assert result.tests["shop::same"].message.endswith("left: 1 right: 2")
    assert result.is_complete
    assert not check("sh -c 'cargo test'", shop).is_complete
    assert sorted(outcomes(check("cargo test -q", shop)).values()) == sorted(
        outcomes(result).values()
    )
    write(shop, {"src/lib.rs": "fn ("})
    assert outcomes(check("cargo test", shop)) == {"shop": "failed"}


@needs_runners
def test_the_findings_of_rust_are_read(tmp_path):
    shop = make_folder(tmp_path / "shop", {**RUST, "src/lib.rs": "pub fn a()->i32{return 1;}\n"})
    result = check("cargo clippy -- -D warnings", shop)
    assert result.findings == ["src/lib.rs: error: unneeded `return` statement"]
    assert (
        "src/lib.rs: format The file is not formatted." in check("cargo fmt --check", shop).findings
    )


def test_only_the_junit_files_of_this_run_are_read(tmp_path):
    files = {
        "mvnw": "cat report.xml > cart/target/surefire-reports/TEST-shop.CartTest.xml",
        "report.xml": JUNIT,
        "cart/src/test/java/shop/CartTest.java": "",
        "cart/target/surefire-reports/TEST-shop.OldTest.xml": JUNIT.replace("Cart", "Old"),
    }
    write(tmp_path, files)
    os.utime(tmp_path / "cart/target/surefire-reports/TEST-shop.OldTest.xml", (0, 0))
    prefix = "cart/src/test/java/shop/CartTest.java::shop.CartTest."
    assert outcomes(check("sh mvnw test", tmp_path)) == {
        f"{prefix}adds": "passed",
        f"{prefix}sums": "failed",
        f"{prefix}later": "skipped",
    }
