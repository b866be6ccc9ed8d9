import os

import pytest

from tests.support.players import Script, finding, relay
from tests.support.projects import EDIT, REQUEST, append

MARKUP = (
    "</title></pre><img src=x>![a](a.png) | {0} \x1b]0;x\x07\u202e\n# "
    "<script>document.title=1</script>"
)


@pytest.fixture
def component():
    """Finds what `.ci/components/NAME.sh` installed, or skips the test."""
    return lambda name: (
        os.environ.get(f"ENSEMBRA_TEST_{name.upper()}") or pytest.skip(f"needs {name}.sh")
    )


@pytest.fixture
def hostile(server, project):
    """Returns a run in which all that a user, a file or a model can say tries to be markup."""
    said = dict.fromkeys(("summary", "design", "requirement"), MARKUP)
    found = [
        finding(problem=MARKUP, severity="low"),
        finding(MARKUP, "low", MARKUP, problem=MARKUP),
    ]
    plan = {
        "title": MARKUP,
        "decision": MARKUP,
        "criteria": [MARKUP],
        "steps": [{"action": MARKUP, "files": [MARKUP]}],
    }
    lines = {
        "propose": {"concerns": [{"text": MARKUP, "blocking": True}]},
        "plan": plan,
        "audit": {"summary": MARKUP, "findings": found},
        "final": {"summary": MARKUP, "criteria": [{"evidence": MARKUP, "status": "met"}]},
        "document": {**said, "next_steps": [MARKUP]},
    }

    def edit(folder, step):
        append(folder, EDIT + f'"""{MARKUP}"""\n')
        append(folder, "text\n", "[a](b) | 한글.txt")

    return relay(
        server, server.call("start", arguments=f"feature {REQUEST} {MARKUP}"), Script(lines), edit
    )
