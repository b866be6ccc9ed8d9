"""Runs every benchmark, each in a process of its own. Options are passed on to all of them."""

import subprocess
import sys
from pathlib import Path

folder = Path(__file__).parent
failed = []
for path in sorted(folder.glob("[a-z]*.py")):
    if '__name__ == "__main__"' in path.read_text("utf-8"):
        print(f"\n== {path.stem}", flush=True)
        if subprocess.run(
            [sys.executable, "-m", f"benchmarks.{path.stem}", *sys.argv[1:]], cwd=folder.parent
        ).returncode:
            failed.append(path.stem)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
