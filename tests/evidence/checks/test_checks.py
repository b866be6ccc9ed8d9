"""Reading the output of checks."""

from ensembra.cancel import Cancel
from ensembra.evidence.checks.runner import FAILED_OUTPUT, run_check
from tests.support.projects import write


def failing(folder, output):
    write(
        folder,
        {"out.txt": output, "check.py": "print(open('out.txt').read()); raise SystemExit(1)"},
    )
    return run_check("python3 check.py", str(folder), 60, Cancel())


def test_a_failure_in_a_flood_of_output_is_kept(project):
    noise = "compiling module\n" * 5000
    output = failing(
        project, f"{noise}\x1b[31merror: no such field\x1b[0m\n{noise}1 problem"
    ).output
    assert "\nerror: no such field\n" in output
    assert "1 problem" in output
    assert len(output) < FAILED_OUTPUT + 100


def test_the_failure_hash_follows_the_failures_and_not_the_clock(project):
    outputs = (
        "a.py:3: bad at 0x7f3a in 0.31s",
        "a.py:9: bad at 0x11b2 in 12.5s",
        "b.py:3: bad at 0x7f3a in 0.31s",
    )
    first, again, other = (failing(project, output).failure_hash for output in outputs)
    assert first == again != other
