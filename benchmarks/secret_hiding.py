"""How many made-up secrets are hidden, beside detect-secrets, and what that costs in real projects.

Both sets of forms in data/ are model-written, and their secrets are drawn at run time. The second
was written without sight of the rules.
--forms FILE takes others: JSON lines of {"path", "text" with {} for the secret, "secret"}. A secret
counts as hidden if no six characters of it are left. detect-secrets is run if it is on PATH, and is
credited with a secret if it reports anything at all in the file.

With --trees, every line of each project is taken as added, to count what is hidden and what blocks.
"""

import argparse
import base64
import json
import random
import shutil
import string
import subprocess
import time
import uuid
from collections import Counter
from pathlib import Path

from benchmarks.common import options, scratch_user
from ensembra.conductor.measure import added_secrets
from ensembra.pipeline.risk.file_change import Change, Hunk
from ensembra.redact import is_secret_file, redact, without_placeholders

DATA = Path(__file__).parent / "data"
FORMS = [DATA / "secret_forms.jsonl", DATA / "secret_forms_second.jsonl"]
WORDS = "amber falcon river copper meadow tiger lantern orbit maple harbor winter cobalt"
ALNUM = string.ascii_letters + string.digits
PIECE = 6
HOSTILE = ["a", "password=", 'token="', "://a:", "mysql ", "login(", "aB3!", "key ", "1|", "\\"]


def drawn(shape, chance):
    """Returns a made-up secret of that shape."""

    def run(length, alphabet=ALNUM):
        return "".join(chance.choices(alphabet, k=length))

    def person():
        word = "".join(map(str.title, chance.sample(WORDS.split(), chance.choice([1, 2]))))
        if chance.random() < 0.5:
            word = word.replace("e", "3").replace("o", "0")
        return word + chance.choice(["", "!", "#", "_"]) + run(chance.choice([2, 4]), string.digits)

    digits = "0123456789abcdef"
    return {
        "human": person,
        "phrase": lambda: "-".join(chance.sample(WORDS.split(), 3)),
        "words": lambda: " ".join(chance.sample(WORDS.split(), 12)),
        "mixed": lambda: run(16),
        "alnum32": lambda: run(32),
        "alnum64": lambda: run(64),
        "lower16": lambda: run(16, string.ascii_lowercase),
        "symbols": lambda: run(1) + run(23, ALNUM + "!@#%^*()-_=+"),
        "hex32": lambda: run(32, digits),
        "hex40": lambda: run(40, digits),
        "hex64": lambda: run(64, digits),
        "HEX48": lambda: run(48, digits).upper(),
        "uuid": lambda: str(uuid.UUID(run(32, digits), version=4)),
        "base64": lambda: base64.b64encode(chance.randbytes(32)).decode(),
        "short64": lambda: base64.b64encode(person().encode()).decode(),
        "azure": lambda: f"{run(3)}8Q~{run(34, ALNUM + '._~-')}",
        "telegram": lambda: f"{run(10, string.digits)}:AA{run(33, ALNUM + '_-')}",
        "discord": lambda: f"M{run(25)}.{run(6)}.{run(38, ALNUM + '_-')}",
    }[shape]()


def filled(path, seed):
    """Returns each form's path, its text with the secret in it, and that secret."""
    chance = random.Random(seed)
    rows = []
    for form in map(json.loads, filter(str.strip, Path(path).read_text("utf-8").split("\n"))):
        secret = form.get("secret") or drawn(form["shape"], chance)
        rows.append((form["path"], form["text"].replace("{}", secret), secret))
    return rows


def is_hidden(path, text, secret):
    if is_secret_file(path):
        return True
    left = without_placeholders(redact(text), "\0")
    around = text.replace(secret, "\0")
    pieces = [secret[at : at + PIECE] for at in range(max(1, len(secret) - PIECE + 1))]
    return not any(piece in left and piece not in around for piece in pieces)


def missed_by_detect_secrets(rows, folder):
    for number, (path, text, _) in enumerate(rows):
        file = Path(folder, str(number), path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
    command = ["detect-secrets", "scan", "--all-files", "--no-verify"]
    report = json.loads(subprocess.check_output(command, cwd=folder))
    return len(rows) - len({Path(path).parts[0] for path in report["results"]})


def survey(tree):
    counts = Counter()
    for file in sorted(tree.rglob("*")):
        path = file.relative_to(tree).as_posix()
        if not file.is_file() or path.startswith(".git/"):
            continue
        text = file.read_bytes().decode("utf-8", "replace")
        lines = text.split("\n")
        change = Change(path, "added", path, [], lines, [Hunk(range(0), range(len(lines)))])
        if is_secret_file(path):
            suspects = added_secrets.in_unseen_file(change, "", text)
        elif "\0" in text:
            continue
        else:
            began = time.process_time()
            shown = redact(text).split("\n")
            counts["seconds"] += time.process_time() - began
            counts["bytes"] += len(text)
            counts["lines"] += len(lines)
            counts["hidden"] += sum(old != new for old, new in zip(lines, shown))
            suspects = added_secrets.in_lines(change)
        counts.update(each.weight for each in suspects)
        for each in suspects:
            if each.weight == "blocks":
                print(f"  blocks: {path}:{each.line} ({each.kind})")
    print(
        f"{tree.name}: {counts['lines']:,} lines, {counts['hidden']:,} with something hidden, "
        f"{counts['asked']} asked about, {counts['noted']} noted, {counts['blocks']} blocks, "
        f"{counts['bytes'] / counts['seconds'] / 1e6:.1f} MB/s"
    )


def growth(unit):
    """Returns how many times longer four times the hostile text takes."""
    seconds = []
    for size in (50_000, 200_000):
        began = time.process_time()
        redact(unit * (size // len(unit)))
        seconds.append(time.process_time() - began)
    return seconds[1] / seconds[0]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--forms", nargs="+", type=Path, default=FORMS)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_known_args()[0]
    with scratch_user() as folder:
        for number, forms in enumerate(asked.forms):
            rows = filled(forms, asked.seed)
            missed = [row[0] for row in rows if not is_hidden(*row)]
            print(forms.name)
            print(f"  Ensembra misses {len(missed)} of {len(rows)}: {', '.join(missed) or 'none'}")
            if shutil.which("detect-secrets"):
                count = missed_by_detect_secrets(rows, Path(folder, "forms", str(number)))
                print(f"  detect-secrets misses {count}")
        worst = max(map(growth, HOSTILE))
        print(f"Four times the hostile text takes at most {worst:.1f} times as long")
        if options().trees:
            for tree in sorted(Path(options().trees).iterdir()):
                if tree.is_dir():
                    survey(tree)


if __name__ == "__main__":
    main()
