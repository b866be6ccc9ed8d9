"""Which quotes count, and where they point."""

import pytest

from ensembra.evidence.diffs.quotes import Quotable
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
