"""A commit's subject follows the project's history and rules."""

import pytest

from ensembra.features.after_run import convention
from tests.support.projects import append, git, write

CART = "shop/cart.py"


@pytest.mark.parametrize(
    ("history", "wanted"),
    [
        (["Add a cart", "Mend the total", "Show a receipt"], "Add a discount"),
        (["feat: add a cart", "fix: the total", "chore!: drop it"], "feat: add a discount"),
        (
            ["feat(cart): Add it", "fix(cart): Mend it", "fix(ci): Pin"],
            "feat(cart): Add a discount",
        ),
        (["✨ Add it", "🐛 Mend it", "♻️ Move it"], "✨ Add a discount"),
        (["✨ feat: add", "🐛 fix(run): mend", "📄 docs: tell"], "✨ feat: add a discount"),
        ([":sparkles: add it", ":bug: mend it", ":memo: tell"], ":sparkles: add a discount"),
        (["SHOP-1: Add it", "SHOP-2: Mend it", "[SHOP-3] Go"], "SHOP-42: Add a discount"),
        (["shop/cart: add it", "shop/cart: mend it", "all: format"], "shop/cart: add a discount"),
        (["[SHOP-1] Add it.", "[SHOP-2] Mend it.", "[SHOP-3] Go."], "[SHOP-42] Add a discount."),
    ],
)
def test_the_history_shows_the_convention(project, history, wanted):
    for subject in history:
        append(project, "# more\n")
        git(project, "commit", "-qam", subject)
    found = convention.subject(str(project), "Add a discount", "feature", [CART], "me/SHOP-42-x")
    assert found == wanted


def test_the_rules_can_ask_for_it_before_any_history_shows_it(project):
    write(project, {"CONTRIBUTING.md": "We use Conventional Commits.\n"})
    found = convention.subject(str(project), "HTTPServer closes", "bugfix", [CART], "main")
    assert found == "fix: HTTPServer closes"
