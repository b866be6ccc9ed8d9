import pytest

from tests.support.client import Refused
from tests.support.players import relay
from tests.support.projects import REQUEST, git


@pytest.mark.parametrize("words", ["--branch=", '--branch ""', '--branch "open'])
def test_a_branch_without_a_name_commits_nothing(project, server, words):
    relay(server, server.call("start", arguments=f"ops {REQUEST}"))
    with pytest.raises(Refused) as refusal:
        server.call("decide", choice=f"publish {words}")
    assert refusal.value.code == "bad-usage"
    assert git(project, "rev-list", "--count", "HEAD") == "1\n"


def test_a_branch_loses_its_quotation_marks(project, server):
    relay(server, server.call("start", arguments=f"ops {REQUEST}"))
    server.call("decide", choice='publish --branch "fix=x"')
    assert git(project, "branch", "--show-current") == "fix=x\n"
