"""Documents as plain text."""

from tests.support.projects import cli


def test_no_terminal_escape_gets_through(hostile, project):
    for words in (["show"], ["show", "--json"], ["report", "daily"]):
        text = cli(project, *words).stdout
        assert "<img src=x>" in text
        assert not {"\x1b", "\x07", "\u202e"} & set(text)
