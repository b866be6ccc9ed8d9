"""Run one with `python -m benchmarks.NAME`, or all with `python -m benchmarks`, in the root."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "mcp-servers"))
