"""What the user is asked when the checks cannot vouch for a change.

Each question raises `Undecided`, after which the work begins again. A choice such as `retry` says
that something may have changed, so if the same trouble is met again, it is asked anew.
"""

from __future__ import annotations

from ensembra.conductor.checking import approval
from ensembra.conductor.core.run import Run
from ensembra.evidence.finding.commands import kind_of
from ensembra.pipeline.model.checks import Check, Proof
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Ask
from ensembra.redact import redact
from ensembra.store.files import read_object, write_object
from ensembra.text import one_line, some

RETRY = "retry"
COMMAND = "command"
CONTINUE = "continue"
NEVER = "never"
SEND_BACK = "send-back"
_PREFIX = "checking:"
_WITHOUT_TESTS = "without-tests.json"  # the folders for which the user wants no more questions
_LONGEST_OUTPUT = 300


def attempts(state: State) -> int:
    """Returns how often the user has asked for the checks to be tried again."""
    return len([choice for choice in _choices(state, "") if choice in (RETRY, COMMAND)])


def _choices(state: State, topic: str) -> list[str]:
    start = redact(f"{_PREFIX}{topic}")  # as the journal holds it
    return [made["choice"] for key, made in state.decisions.items() if key.startswith(start)]


def _ask(
    run: Run,
    topic: str,
    text: str,
    choices: tuple[str, ...],
    unattended: str = "",
    advice: str = "",
) -> str:
    tries = [choice for choice in _choices(run.state, f"{topic}:") if choice in (RETRY, COMMAND)]
    key = redact(f"{_PREFIX}{topic}:{len(tries)}")
    return run.state.require_choice(Ask(key, text, choices, unattended, advice))


def act_on_answers(run: Run) -> None:
    """Approves the commands that the user has typed, and drops those that they have given up.

    The answers are gone through in order, so the last word on each command stands.
    """
    for key, made in run.state.decisions.items():
        if not key.startswith(_PREFIX) or made["choice"] not in (COMMAND, CONTINUE):
            continue
        for command in approval.approved(run):
            if key.rpartition(":")[0] == redact(f"{_PREFIX}start:{command}"):
                approval.forget(run, command)
        if made["choice"] == COMMAND:
            approval.approve_from_note(run, made["note"])


def ask_about_start(run: Run, command: str, output: str) -> None:
    """Asks what to do with a command that cannot start. It returns only if that is to go on."""
    text = (
        f"The check `{command}` cannot start: {one_line(output, _LONGEST_OUTPUT)}\n"
        "Retry once that is mended, give another command in the note, or continue without it?"
    )
    _ask(run, f"start:{command}", text, (RETRY, COMMAND, CONTINUE))


def ask_about_untested(run: Run, folders: list[str], checks: list[Check]) -> None:
    """Asks for a command that runs these packages' tests. Returns only if there is to be none."""
    path = run.project.private(_WITHOUT_TESTS)
    given_up = read_object(path)
    folders = [folder for folder in folders if folder not in given_up]
    has_said_so = approval.was_declined(run) or _has_given_up_on_tests(run)
    if not folders or has_said_so:
        return
    empty = [
        f"`{check['command']}` ran no test. " for check in checks if check["status"] == "empty"
    ]
    text = (
        f"{''.join(empty)}There are tests in {places(folders)}, and none of them ran. Give a "
        "command for them in the note, retry, continue without them this time, or never ask again?"
    )
    # A script that has set up no test command has not asked for tests. One whose command runs none
    # must hear of it.
    unattended = "" if empty else CONTINUE
    advice = (
        "The change is judged without those tests. To have them run, give their command:\n"
        '  ensembra allow check "COMMAND"'
    )
    topic = f"untested:{' '.join(folders)}"
    if _ask(run, topic, text, (COMMAND, RETRY, CONTINUE, NEVER), unattended, advice) == NEVER:
        write_object(path, {**given_up, **dict.fromkeys(folders, True)})


def _has_given_up_on_tests(run: Run) -> bool:
    """Returns whether the user chose to go on without a test command that could not start."""
    start = f"{_PREFIX}start:"
    dropped = [
        key.removeprefix(start).rpartition(":")[0]
        for key, made in run.state.decisions.items()
        if key.startswith(start) and made["choice"] == CONTINUE
    ]
    return any(kind_of(run.project.root, command) == "test" for command in dropped)


def places(folders: list[str]) -> str:
    return some([f"{folder}/" if folder else "this project" for folder in folders], 3)


def ask_about_unknown(run: Run, check: Check) -> Check:
    """Returns a failing check that could not be compared, as broken if the user says that it is."""
    text = (
        f"`{check['command']}` fails, and whether it did so before the change could not be told: "
        f"{one_line(check['output'], _LONGEST_OUTPUT)}\n"
        "Take the failure as new and send the work back, retry, or continue?"
    )
    topic = f"unknown:{check['command']}:{check['signature']}"
    if _ask(run, topic, text, (SEND_BACK, RETRY, CONTINUE)) == SEND_BACK:
        return {**check, "status": "broken"}
    return check


def ask_about_proof(run: Run, proof: Proof, tree: str) -> Proof:
    """Returns a proof that `--tdd` needs and nobody could make, as missing if the user says so."""
    text = f"--tdd needs a test that proves the change. {proof['text']} Send it back, or continue?"
    if _ask(run, f"proof:{tree}", text, (SEND_BACK, CONTINUE)) == SEND_BACK:
        return {"result": "not_proven", "text": proof["text"]}
    return proof
