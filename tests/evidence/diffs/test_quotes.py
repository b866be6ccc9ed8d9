"""Which quotes count, and where they point."""

import pytest

from ensembra.evidence.diffs.quotes import Quotable
from ensembra.redact import redact
from tests.support.players import Script, finding, relay
from tests.support.projects import QUOTE, append, events, write

NEW = [
    "def pay(user, cents):",
    "    if cents > 0:",
    "        return charge(user,",
    "                      cents)",
    "    return None",
    'db = connect("postgres://app:s3cr3tw0rd@db/shop")',
    "    return None",
]
OLD = [NEW[0], "    require_login(user)", *NEW[1:]]


@pytest.mark.parametrize(
    "quote, place",
    [
        ("if  cents>0 :", (2, False)),
        ("return charge(user, cents)", (3, False)),
        ("2|+    if cents > 0:\r\n3|         return charge(user,", (2, False)),
        ("     2\t    if cents > 0:", (2, False)),
        ("2: if cents > 0:", (2, False)),
        ("```python\n+    if cents > 0:\n```", (2, False)),
        ("return None", (7, False)),
        ("require_login(user)", (2, True)),
        ("|-    require_login(user)", (2, True)),
        ("1| def pay(user, cents):\n|-    require_login(user)\n2|     if cents > 0:", (1, True)),
        ("-    require_login(user)\n+    if cents > 0:", (2, False)),
        ('connect("postgres://app:[REDACTED]@db/shop")', (6, False)),
        ("if cents >= 0:", None),
        ("if cents > 0:\n    os.system(user)", None),
        ("-    os.system(user)\n+    if cents > 0:", None),
        *((trivial, None) for trivial in (")", "", "2|", "return", "user", "[REDACTED]", "+")),
    ],
)
def test_form_is_forgiven_and_invention_is_not(quote, place):
    assert Quotable(NEW, OLD, [2]).find(quote, 7) == place


CODE = [
    "def refund(order, amount):",
    "    # Support may refund an order",
    "    # without asking the customer.",
    '    if amount <= 100 and order.state == "paid":  # in cents',
    "        share = amount // parts",
    "        log.info('refund of %s\\n', order.id)",
    "        gateway.send(",
    "            order.id,",
    "            amount,",
    "        )",
    "    allowed = (",
    "        not order.is_locked",
    "    )",
    "    eval(order.note)",
    "    return Receipt(order, **extra)",
]
CONDITION = 'if amount <= 100 and order.state == "paid":'


@pytest.mark.parametrize(
    "quote, line",
    [
        *(
            (f"def refund(order, amount):{gap}eval(order.note)", 1)
            for gap in (" ... ", "…", "\n...\n", " [...] ", " (...) ", " . . . ", "\n⋮\n", "\n")
        ),
        ("def refund(order, amount):\n  # ... more checks ...\n  eval(order.note)", 1),
        ("def refund(order, amount): /* ... */ eval(order.note)", 1),
        ("def refund(order, amount):\n[9 lines omitted]\neval(order.note)", 1),
        ("gateway.send(...)", 7),
        ("if amount <= 100 and order.sta...", 4),
        ("if amount <= 100 and order.state == 'paid':", 4),
        ('order.state == \\"paid\\"', 4),
        ("order.state == “paid”", 4),
        ("if amount &lt;= 100 and order.state == &quot;paid&quot;", 4),
        ("if amount &amp;lt;= 100", 4),
        ("if amount \\u003c= 100", 4),
        ("if amount ≤ 100", 4),
        ("share = amount // parts\\n  log.info('refund of %s\\\\n', order.id)", 5),
        ("5|+  share = amount // parts\n...\n7|+  gateway.send(", 5),
        ("shop/pay.py:5: share = amount // parts", 5),
        ("> share = amount // parts", 5),
        ("- share = amount // parts", 5),
        ("share = amount // parts  # rounds down", 5),
        ("share = amount // parts <-- here", 5),
        (f"{CONDITION} share = amount // parts", 4),
        ("# Support may refund an order without asking the customer.", 2),
        ("gateway.send(order.id, amount)", 7),
        ("gateway.send(order.id, amount);", 7),
        ("`share = amount // parts`", 5),
        ("share = **amount** // parts", 5),
        ("not order.is\\_locked", 12),
        ("The new code says: share = amount // parts", 5),
        ("It checks `amount <= 100` and then calls `eval(order.note)`.", 4),
        ("Here it is:\n```py\nshare = amount // parts\n```\nThat rounds.", 5),
        ("share = amount // parts (line 5)", 5),
        ('order.state == "[REDACTED:ab12]"', 4),
        ('order.state == "***"', 4),
        ("return Receipt(order, **extra)", 15),
    ],
)
def test_each_way_of_quoting_is_located(quote, line):
    assert Quotable(CODE).find(quote, 6) == (line, False)


@pytest.mark.parametrize(
    "quote",
    [
        "if amount < 100",
        "if amount <= 10",
        "if amount <= 1000 ...",
        "if amount < ...",
        "order.state == paid",
        "order.state != 'paid'",
        "share = amount // count",
        "share = amount / parts  # rounds",
        "gateway.send(order.id)",
        "way.send(order.id, amount)",
        "allowed = (\n    order.is_locked\n)",
        "allowed = (\n...\norder.is_locked",
        "eval(order.note) ... def refund(order, amount):",
        "def refund(order, amount): ... os.system(order.note)",
        "def refund(order, amount): eval(order.note)",
        "# eval(order.note)",
        "Total: amount // parts",
        "if ... return",
        "...",
    ],
)
def test_altered_code_is_not_located(quote):
    assert Quotable(CODE).find(quote, 6) is None


def test_only_a_quote_with_gaps_must_be_near_its_line():
    code = Quotable([*CODE, *[""] * 100])
    assert code.find("order.state == 'paid'", 100) == (4, False)
    assert code.find("def refund(...): ... eval(order.note)", 100) is None
    assert code.find("def refund(...): ... eval(order.note)", 0) == (1, False)


@pytest.mark.parametrize(
    "quote", ["- run: make all", "2|+  - run: make all", "2|   - run: make all", "+- run: make all"]
)
def test_a_dash_in_yaml_is_no_diff_marker(quote):
    code = Quotable(["steps:", "  - run: make all"], ["steps:", "  - run: make"], [2])
    assert code.find(quote, 2) == (2, False)


@pytest.mark.parametrize("quote", ["@login_required", "|-@login_required", "`@login_required`"])
@pytest.mark.parametrize("near", [0, 24, 25, 26])
def test_a_removed_line_is_located_as_removed_though_it_stands_elsewhere(quote, near):
    old = ["@login_required", "def home():", "    pass", "", "@login_required", "def admin():"]
    new = [*old[:4], *["import os"] * 20, old[5]]
    assert Quotable(new, old, [5]).find(quote, near) == (5, True)


def test_an_escape_in_the_code_is_no_line_break():
    line = r"BREAK = re.compile(r'\r\n|\n')"
    assert Quotable([line]).find(f"1|+{line}", 1) == (1, False)


@pytest.mark.parametrize("near", [1, 90])
def test_a_line_is_located_as_it_was_shown_with_its_secret_hidden(near):
    line = 'password = "' + "Zq7" + 'x9Lm2Vb8Tt4"'
    assert redact(line) != line
    assert Quotable([line, *[""] * 99]).find(redact(line), near) == (1, False)


def test_old_and_new_lines_may_be_mixed_without_markers():
    code = Quotable(["start()", "limit = 50", "stop()"], ["start()", "limit = 5", "stop()"], [2])
    assert code.find("start()\nlimit = 5\nlimit = 50\nstop()", 2) == (2, True)
    assert code.find("start()\nlimit = 6\nlimit = 50\nstop()", 2) is None


@pytest.mark.parametrize("piece", ["a = a ... ", "a = a + a\n", "\\", "`", "**a", "/*"])
def test_a_repetitive_quote_of_repetitive_code_comes_to_an_end(piece):
    assert Quotable(["a = a + a"] * 2000).find(piece * 190 + " other thing", 100) is None


@pytest.mark.parametrize("preset", ["review", "source-analysis the cart"])
def test_paths_are_normalised_and_nothing_private_or_outside_is_read(server, project, preset):
    append(project)
    write(
        project,
        {".gitignore": "local.py\n", "local.py": QUOTE, ".env": QUOTE, "../outside.py": QUOTE},
    )
    (project / "link.py").symlink_to("../outside.py")
    good = [
        "./shop/cart.py",
        "b/shop/cart.py",
        "shop\\cart.py:13",
        str(project / "shop/cart.py"),
        "cart.py",
    ]
    bad = [
        "local.py",
        ".env",
        "../outside.py",
        str(project.parent / "outside.py"),
        "link.py",
        "shop",
    ]
    found = {"findings": [finding(path=path, severity="low") for path in good + bad]}
    script = Script({"final": found, "analyse:security": found})
    done = relay(server, server.call("start", arguments=preset), script)
    [marked] = filter(
        None, (event["body"].get("findings") for event in events(project, done["run"], "answered"))
    )
    assert [(f["path"], f["line"]) for f in marked if f["located"]] == [("shop/cart.py", 13)] * len(
        good
    )
