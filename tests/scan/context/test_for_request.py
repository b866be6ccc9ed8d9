"""Ranking and the ten items, through `ensembra scan` and the `search` tool."""

import json

import pytest

from ensembra.errors import EnsembraError
from ensembra.scan import search
from ensembra.scan.index.index import Index
from ensembra.store.project import Project
from tests.support.client import Client, refused_with
from tests.support.projects import REQUEST, cli, cli_json, configure, git

STORE = {
    "shop/orders.py": (
        "import os\nfrom shop.cart import total\nfrom shop.utils import format_price\n\n\n"
        "def place_order(items, cursor):\n"
        "    amount = total(items)\n"
        "    amount += int(os.environ['SHIPPING_FEE'])\n"
        "    cursor.execute('INSERT INTO orders VALUES (?)', [amount])\n"
        "    if not items:\n"
        "        raise ValueError('nothing left in the basket')\n"
        "    return format_price(amount)\n"
    ),
    "shop/api.py": (
        "from shop.orders import place_order\n\n\n"
        "def post(body):\n    return place_order(body, None)\n"
    ),
    "shop/__main__.py": "print(1)\n",
    "tests/test_orders.py": "from shop.orders import place_order\n",
    "pyproject.toml": (
        '[project]\ndependencies = [\n  "flask[async]>=3.0",\n'
        '  "rich",\n]\n[tool.pytest.ini_options]\n'
    ),
    "config/app.yml": "order:\n  host: db.internal\n  note: |\n    inner: prose\n",
    "config/app.json": '{"order": {"limit": 987654}}',
    ".env.example": "ORDER_URL=hidden-value\n",
    "CLAUDE.md": "Money is always in cents.\n",
    "shop/AGENTS.md": "Never log an order.\n",
    "docs/adr/0001-sqlite.md": (
        "# Use SQLite\n\n## Context\nSmall.\n\n## Decision\nOne file, no server.\n"
    ),
}
EXPECTED = {
    "Project structure": ["Python (6)", "shop/__main__.py", "pytest"],
    "The request's keywords": ["place_order: in 2 source files; shop/orders.py:6"],
    "Call graph (heuristic": [
        "used at shop/api.py:5 in post",
        "total (shop/cart.py)",
        "imported by shop/api.py",
    ],
    "Data flow (heuristic": [
        "may reach database at shop/orders.py:9",
        "amount: created at shop/orders.py:7; changed at shop/orders.py:8; "
        "consumed at shop/orders.py:9",
    ],
    "Tests that cover": ["shop/orders.py: tests/test_orders.py"],
    "Git history": [" Start (", "orders.py"],
    "Dependencies": ["flask[async]>=3.0, rich"],
    "Configuration keys": ["SHIPPING_FEE", "order.host", "order.limit", "ORDER_URL"],
    "Reusable symbols": ["shop/utils.py:1 def format_price(cents) (used in 2 other files)"],
    "The project's documents": [
        "always in cents",
        "Never log an order",
        "Use SQLite. One file, no server.",
    ],
}
ASKED = "place_order gets the order amount wrong"


def test_all_ten_items_are_real_and_hold_no_configuration_value(build, sections):
    found = sections(build(STORE), ASKED)
    for (title, text), (start, parts) in zip(found.items(), EXPECTED.items()):
        assert title.startswith(start)
        assert [part for part in parts if part not in text] == [], text
    assert list(found)[10] == "shop/orders.py"
    assert "\n12|     return format_price(amount)" in found["shop/orders.py"]
    assert not [
        value
        for value in ("db.internal", "987654", "hidden-value", "inner")
        if value in json.dumps(found)
    ]


def test_five_items_can_be_switched_off(build, sections):
    configure(
        {f"scan.{name}": False for name in ("tests", "history", "dependencies", "configuration")}
        | {"reuse.level": "off"}
    )
    titles = list(sections(build(STORE), ASKED))
    assert [title.split()[0] for title in titles[:6]] == [
        "Project",
        "The",
        "Call",
        "Data",
        "The",
        "shop/orders.py",
    ]


@pytest.mark.parametrize("budget", [2_000, 6_000, 32_000])
def test_the_context_keeps_to_its_budget_and_shows_the_best_function_whole(
    build, sections, filler, budget
):
    configure({"scan.budget": budget})
    padded = filler["gears/gear0.py"] * 9 + STORE["shop/orders.py"]
    found = sections(build({**STORE, **filler, "shop/orders.py": padded}), ASKED + " widget")
    assert sum(len(title) + len(text) for title, text in found.items()) <= budget
    assert "1446| def place_order" in found["shop/orders.py"]
    assert "1452|     return format" in found["shop/orders.py"]


@pytest.mark.parametrize(
    "frame",
    [
        (
            "Traceback (most recent call last):\n"
            '  File "/srv/app/gears/gear7.py", line 122, in x\n    go()\nKeyError: 1'
        ),
        "TypeError: x\n    at run (C:\\work\\gears\\gear7.py:122:9)",
        "gear7.py:122에서 오류가 납니다",
    ],
)
def test_a_frame_is_followed_to_its_function(build, filler, frame):
    configure({"scan.budget": 4_000})
    found = cli_json(build(filler), "scan", frame)
    assert found["files"][0]["path"] == "gears/gear7.py"
    assert not found["weak"]
    assert "121| def step_30(widget):\n122| " in found["sections"][10]["text"]


@pytest.mark.parametrize(
    "request_, path",
    [
        ("it says: Nothing left in the basket", "shop/orders.py"),
        ("formatting prices", "shop/utils.py"),
        ("placeOrder", "shop/orders.py"),
        ("배송비를 계산", "shop/ko.py"),
        ("die Größe", "shop/ko.py"),
        ("fix a typo in the readme", "README.md"),
    ],
)
def test_requests_find_their_file(build, ranked, request_, path):
    assert ranked(build({**STORE, "shop/ko.py": "# 배송비 계산\ngröße = 1\n"}), request_)[0] == path


def test_ten_files_are_listed_each_with_a_reason(build, filler):
    rows = cli_json(build(filler), "scan", "widget")["files"]
    assert len(rows) == 10
    assert all("has widget" in row["reason"] for row in rows)


def test_secrets_are_redacted_at_every_entry_point_even_when_a_key_is_cut(build, filler):
    body = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7x" + f"{n:02}" for n in range(40)]
    key = "\n".join(["-----BEGIN PRIVATE KEY-----", *body, "-----END PRIVATE KEY-----"])
    token = "ghp_" + "a1B2" * 9
    project = build(
        {
            **filler,
            "vault.py": f'def unlock(t="{token}"):\n    pass\n',
            "notes.md": f"{key}\nunlock\n{key}",
        }
    )
    git(project, "commit", "-qm", f"unlock with {token}", "--amend")
    configure({"scan.budget": 6_000})
    with Client(project) as server:
        shown = [server.call("search", query=f"unlock {token}", symbol="unlock", file="vault.py")]
    shown += [
        cli(project, "scan", *words).stdout
        for words in (["--json", "unlock notes.md:20"], ["--symbol", "unlock"])
    ]
    assert all(
        "[REDACTED:" in text and "a1B2" not in text and "MIIEvQ" not in text for text in shown
    )


@pytest.mark.parametrize(
    "name, text, expected",
    [
        ("package.json", '{"devDependencies": {"vite": "^5.1"}}', ["vite ^5.1"]),
        (
            "Cargo.toml",
            '[dependencies]\nlog = "0.4"\nserde = { version = "1", features = [] }\n',
            ["log 0.4", "serde 1"],
        ),
        (
            "go.mod",
            "module m\nrequire (\n\ta.io/b v1.2.0\n\ta.io/c v1.0.0 // indirect\n)\n",
            ["a.io/b v1.2.0"],
        ),
        (
            "requirements.txt",
            "# pins\nflask==3.0\n-r more.txt\nhttps://u:p@host/x.whl\n",
            ["flask==3.0"],
        ),
        ("setup.py", "setup(install_requires=['six>=1', 'attrs'])\n", ["six>=1", "attrs"]),
        ("Gemfile", "gem 'rails', '~> 7.1'\n", ["rails ~> 7.1"]),
        ("build.gradle", "implementation 'a.b:c:1.0'\n", ["a.b:c:1.0"]),
        ("a.csproj", '<PackageReference Include="Dapper" Version="2.1" />', ["Dapper 2.1"]),
    ],
)
def test_dependencies_come_with_their_versions(build, name, text, expected):
    assert cli_json(build({name: text}), "scan")["dependencies"] == {name: expected}


def test_search_and_scan_say_the_same(server, project):
    for arguments, words in (
        ({}, []),
        ({"query": REQUEST}, [REQUEST]),
        ({"symbol": "total"}, ["--symbol", "total"]),
    ):
        assert server.call("search", **arguments) + "\n" == cli(project, "scan", *words).stdout
    assert (
        server.call("search", file="cart.py") + "\n"
        == cli(project / "shop", "scan", "--file", "cart.py").stdout
    )


def test_a_wrong_name_gets_one_useful_line(server):
    assert "Did you mean format_price?" in server.call("search", symbol="format_prize")
    with refused_with("file-not-scanned", "../x.py"):
        server.call("search", file="../x.py")
    with refused_with("not-a-name", "(("):
        server.call("search", symbol="((")


@pytest.mark.parametrize(
    "ask, name, code",
    [
        (search.symbol, "((", "not-a-name"),
        (search.file, "cart.py", "ambiguous-file"),
        (search.file, "../x.py", "file-not-scanned"),
    ],
)
def test_each_kind_of_wrong_name_has_its_own_code(build, ask, name, code):
    index = Index(Project(str(build({"till/cart.py": "x = 1\n"}))))
    with pytest.raises(EnsembraError) as raised:
        ask(index, name)
    assert raised.value.code == code
