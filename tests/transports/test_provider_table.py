"""The table of providers agrees with their modules, and a new provider needs nothing else."""

import json
import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest

from ensembra.providers import PROVIDERS
from ensembra.store.config.declarations import SETTINGS
from ensembra.transports import providers
from ensembra.transports.core.link import Link
from ensembra.transports.router import link_class
from tests.support.projects import ROOT, events, write
from tests.transports.runs import ONE_SEAT

ANSWER = json.dumps({"findings": [], "summary": "Fine."})

# The start of a program: two more rows in the table, and one more folder of providers' modules.
NEW_ROWS = f"""
import os, sys
sys.path.insert(0, {str(ROOT / "mcp-servers")!r})
from ensembra.providers import PROVIDERS, CodingCli, OwnSetting, Provider
from ensembra.transports import providers

PROVIDERS["acme"] = Provider(
    "acme",
    warning="Acme's API.",
    settings=(OwnSetting("model", "anvil", "The Acme model for every role."),),
    role_model_help="This role's Acme model.",
    lists_models=True,
)
PROVIDERS["acme-cli"] = Provider(
    "acme-cli", warning="Acme, by its CLI.", cli=CodingCli("acme-cli", "--quiet", "Acme")
)
providers.__path__.append(os.path.dirname(__file__))
"""
COMMAND_LINE = "from ensembra.cli.main import main; sys.exit(main())"
PICKER = """
from ensembra.features.config.picker import Picker
from ensembra.store.project import Project

picker = Picker(Project(os.getcwd()))
picker.answer(sys.argv[1])
print(*(option.label for option in picker.menu.options))
"""
NEW_MODULE = f"""
from ensembra.transports.core.link import Link, Reply

class Acme(Link):
    def destination(self):
        return self.provider.destination

    def models(self):
        return ["anvil", "rocket"]

    def ask(self, model, prompt, request, cancel):
        return Reply({ANSWER!r}, model)

LINK = Acme
"""


@pytest.fixture
def extended(project, tmp_path):
    """Returns a function that runs a program with the new rows, and returns its output."""
    folder = tmp_path / "extension"

    def run(*words, program=COMMAND_LINE):
        write(folder, {"launch.py": NEW_ROWS + program, "acme.py": NEW_MODULE})
        done = subprocess.run(
            [sys.executable, folder / "launch.py", *words],
            cwd=project,
            input="",
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def answering(project, extended):
    """Returns the link and the model that answer a run of one seat."""
    step = json.loads(extended("run", "--json", ONE_SEAT))
    (answered,) = events(project, step["run"], "answered")
    return answered["by"]["link"], answered["by"]["model"]


def test_a_row_and_a_module_make_a_provider_that_is_allowed_set_and_routed(project, extended):
    assert "may now go to Acme's API." in extended("allow", "acme")
    extended("config", "set", "performers.architect.chain", "acme")
    assert answering(project, extended) == ("acme", "anvil")
    extended("config", "set", "performers.architect.acme_model", "rocket")
    assert answering(project, extended) == ("acme", "rocket")


def test_the_picker_offers_a_new_providers_models(extended):
    extended("allow", "acme")
    assert extended("acme.model", program=PICKER).split() == ["anvil", "rocket"]


def test_a_row_alone_makes_a_coding_cli(project, extended, install):
    install("acme-cli", f"assert sys.argv[1:] == ['--quiet']; print({ANSWER!r})")
    extended("allow", "acme-cli")
    extended("config", "set", "performers.architect.chain", "acme-cli")
    assert answering(project, extended) == ("acme-cli", "default-model")


def test_every_row_has_a_link_and_every_link_has_a_row():
    names = [module.name for module in pkgutil.iter_modules(providers.__path__)]
    modules = [import_module(f"{providers.__name__}.{name}") for name in names]
    links = {module.LINK for module in modules if hasattr(module, "LINK")}
    assert links == {link_class(provider) for provider in PROVIDERS.values()}


@pytest.mark.parametrize("provider", PROVIDERS.values(), ids=list(PROVIDERS))
def test_a_row_keeps_its_promises(provider):
    assert provider.lists_models == (link_class(provider).models is not Link.models)
    assert bool(provider.warning) == (provider.consent == "name")
    if provider.local:
        assert provider.consent == "address"
    if provider.needs:
        assert provider.needs in SETTINGS


def test_no_project_can_set_a_providers_address():
    addresses = [setting for key, setting in SETTINGS.items() if key.endswith(".endpoint")]
    assert addresses
    assert all(setting.user_only for setting in addresses)
