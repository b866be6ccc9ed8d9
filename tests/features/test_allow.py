"""`ensembra allow`, as people type it."""

from tests.support.projects import cli, cli_json, configure


def test_consent_can_be_withdrawn_from_a_server_that_is_switched_off(project):
    server = {"ollama.endpoint": "http://gpu.invalid:11434"}
    configure(server)
    assert cli_json(project, "allow", "ollama")["destinations"] == [server["ollama.endpoint"]]
    configure({**server, "ollama.enabled": False})
    assert cli_json(project, "allow", "--withdraw", "ollama")["destinations"] == []


def test_spaces_around_a_check_are_no_part_of_it(project):
    cli(project, "allow", "check", " make test ")
    assert cli_json(project, "allow")["checks"] == ["make test"]
