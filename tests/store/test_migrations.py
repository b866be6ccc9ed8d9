"""A run goes on with settings that the release which began it did not have."""

from ensembra.conductor.core.run import Run
from ensembra.store.config.configuration import Configuration
from ensembra.store.config.declarations import DEFAULTS
from ensembra.store.project import Project
from ensembra.store.runs.journal import Journal
from tests.support.players import relay_cli
from tests.support.projects import REQUEST, cli_json, configure


def run_that_stored(project, settings):
    """Returns the id of a run that has been set up with only these settings."""
    here = Project(str(project))
    configuration = Configuration(here)
    journal = Journal.create(here, REQUEST, {"preset": "feature", "depth": "quick"})
    facts = {
        "settings": settings,
        "roles": journal.put(configuration.roles),
        "presets": journal.put(configuration.presets),
    }
    journal.append({"kind": "worked", "name": "setup", "facts": facts}, visit=0)
    return journal.id


def test_a_missing_setting_gets_its_default_and_a_stored_one_stays(project):
    run = run_that_stored(project, {"gate.proceed": 90})
    configure({"gate.proceed": 80, "gate.halt": 30})
    settings = Run(Journal(Project(str(project)), run), hosted=False).state.settings
    assert settings == {**DEFAULTS, "gate.proceed": 90}


def test_a_run_that_lacks_settings_is_carried_to_its_end(project):
    stored = {key: value for key, value in DEFAULTS.items() if not key.startswith("scan.")}
    run = run_that_stored(project, stored)
    assert relay_cli(project, cli_json(project, "resume", run))["outcome"] == "passed"
