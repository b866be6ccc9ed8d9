"""Projects for tests, and the command line run as a user runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAUNCH = [sys.executable, "-I", str(ROOT / "mcp-servers" / "launch.py")]
SHOP = {
    "README.md": "# Shop\n\nA cart that adds up prices.\n",
    ".gitignore": "__pycache__/\n",
    "shop/__init__.py": "",
    "shop/utils.py": 'def format_price(cents):\n    return f"${cents / 100:.2f}"\n',
    "shop/cart.py": (
        "from shop.utils import format_price\n\n\n"
        "def total(items):\n    return sum(item['cents'] for item in items)\n\n\n"
        "def receipt(items):\n    return format_price(total(items))\n"
    ),
}
REQUEST = "add a discount to the cart total"
EDIT = "\n\ndef discounted(items, percent):\n    return total(items) * (100 - percent) // 100\n"
QUOTE = "return total(items) * (100 - percent) // 100"


def git(folder, *args):
    return subprocess.run(
        ["git", *args], cwd=folder, check=True, capture_output=True, encoding="utf-8"
    ).stdout


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def make_project(folder, files=SHOP, commit=True):
    Path(folder).mkdir(parents=True, exist_ok=True)
    write(folder, files)
    if commit:
        git(folder, "init", "-q", "-b", "main")
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", "Start")
    return Path(folder).resolve()


def append(folder, text=EDIT, name="shop/cart.py"):
    with open(Path(folder, name), "a", encoding="utf-8") as file:
        file.write(text)


def configure(values):
    """Writes the user's own settings, by dotted key."""
    write(os.environ["ENSEMBRA_HOME"], {"config.json": json.dumps(values)})


def cli(folder, *args, stdin=""):
    return subprocess.run(
        [*LAUNCH, *map(str, args)],
        cwd=folder,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )


def cli_json(folder, command, *args):
    done = cli(folder, command, "--json", *args)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def journal_path(folder, run):
    return Path(folder, ".claude", "ensembra", "runs", run, "journal.jsonl")


def events(folder, run, kind=None):
    found = map(json.loads, journal_path(folder, run).read_text().splitlines())
    return [event for event in found if kind in (None, event["kind"])]


def copy_of_product(folder):
    """What a clone of this working tree would hold, as a repository of its own."""
    names = git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    return make_project(
        folder, {name: (ROOT / name).read_bytes() for name in names if (ROOT / name).is_file()}
    )
