"""What a seat cites is confirmed only if the project has it."""

import pytest

from ensembra.scan.handover.citations import Citations
from ensembra.scan.index.index import Index
from ensembra.store.project import Project
from tests.support.projects import write

FILES = {
    "README.md": (
        "Run `shop serve --port 80`, `npm run gone`, `node demo/gone` or `old_total`. "
        "See shop/old.py.\n"
    ),
    "package.json": (
        '{"scripts": {"build": "tsc", "test": "vitest"}, "dependencies": {"@acme/ui": "^1.0.0"}}'
    ),
    "Makefile": "lint:\n\truff check .\n",
    "tox.ini": "[testenv:docs]\ncommands = sphinx-build docs out\n",
    "shop/till.py": (
        "import os\n\n\nclass Till:\n    class Meta:\n        pass\n\n"
        "    def open(self):\n        return os.environ['TILL_KEY']\n\n\n"
        "class Drawer:\n    def count(self):\n        return 0\n\n\nclass Kiosk(Till):\n    pass\n"
    ),
    "tests/test_cart.py": "def test_total():\n    assert True\n",
    "web/[id]/page.tsx": "export function Page() {}\n",
    "docs/결제.md": "# 결제\n",
    "yarn.lock": "",
}
REAL = [
    "shop/cart.py",
    "./shop/cart.py",
    "shop\\cart.py",
    "cart.py",
    "shop/",
    "shop/*.py",
    "shop/cart.py:4",
    "shop/cart.py:4-5",
    "shop/cart.py:total",
    "tests/test_cart.py::test_total",
    "web/[id]/page.tsx",
    "docs/결제.md",
    "yarn.lock",
    "total",
    "total()",
    "total(items)",
    "Till.open",
    "Kiosk.open",
    "Till.open()",
    "shop.cart",
    "shop.cart.total",
    "shop.cart:total",
    "TILL_KEY",
    "@acme/ui",
    "npm run build",
    "npm test",
    "npm install && npm run build",
    "make lint",
    "tox -e docs",
    "pytest",
    "python -m pytest tests/test_cart.py -q",
    "CI=1 pytest tests/",
    "$ ruff check .",
    "shop serve",
    "shop serve --port <number>",
    "python shop/cart.py",
    "python3 -m venv .venv",
]
INVENTED = [
    "shop/basket.py",
    "basket.py",
    "shop/old.py",
    "lib/",
    "shop/*.go",
    "shop/cart.py:400",
    "shop/cart.py:4-400",
    "shop/cart.py:Till",
    "tests/test_cart.py::test_tax",
    "subtotal",
    "old_total",
    "tota",
    "Till.close",
    "Till.total",
    "Till.count",
    "shop.utils.total",
    "shop.basket",
    "SHOP_KEY",
    "@acme/forms",
    "npm run gone",
    "npm start",
    "make build",
    "npm install && npm run deploy",
    "tox -e lint",
    "pytest tests/test_tax.py",
    "pytest --fast",
    "shop deploy",
    "node demo/gone",
    "cargo test",
    "python shop/cart.py count",
    "docker compose up",
    "python manage.py migrate",
    "../outside.py",
]


@pytest.fixture
def doubts(project):
    write(project, FILES)
    write(project.parent, {"outside.py": "pass\n"})
    citations = Citations(Index(Project(str(project))), [])
    return lambda listed: {cited: citations.doubt(cited) for cited in listed}


def test_real_paths_symbols_and_commands_are_confirmed(doubts):
    assert {cited: doubt for cited, doubt in doubts(REAL).items() if doubt} == {}


def test_invented_and_outdated_ones_are_not(doubts):
    found = doubts(INVENTED)
    assert [cited for cited, doubt in found.items() if not doubt] == []
    assert found["shop/cart.py:400"] == "the file has 9 lines"
    assert found["old_total"] == "only documents mention it"


def test_a_deleted_file_that_git_still_tracks_is_not_confirmed(project):
    (project / "shop/utils.py").unlink()
    assert Citations(Index(Project(str(project))), []).doubt("shop/utils.py") == "no such file"
