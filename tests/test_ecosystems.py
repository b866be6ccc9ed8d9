"""The table of ecosystems, and the one answer that all of its readers give."""

import json
import os
import re

import pytest

from ensembra import ecosystems
from ensembra.ecosystems import ECOSYSTEMS, Ecosystem, Usual
from ensembra.evidence.finding import detect
from ensembra.evidence.finding.commands import kind_of
from ensembra.scan.index.index import Index
from ensembra.scan.project import commands, manifests, overview
from ensembra.store.project import Project
from tests.support.projects import write

needs_mode_bits = pytest.mark.skipif(os.name == "nt", reason="mode bits stand in for the tools")


def package(**fields):
    return json.dumps({"scripts": {"test": "vitest"}, **fields})


def index_of(folder):
    return Index(Project(str(folder)))


@pytest.fixture
def installed(tmp_path, monkeypatch):
    for name in ("npm", "pnpm", "yarn", "bun", "zig"):
        write(tmp_path, {f"bin/{name}": ""})
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")


@needs_mode_bits
@pytest.mark.parametrize(
    "files, command",
    [
        ({}, "npm test"),
        ({"pnpm-lock.yaml": ""}, "pnpm test"),
        ({"yarn.lock": "", "package-lock.json": ""}, "yarn test"),
        ({"yarn.lock": "", ".gitignore": "yarn.lock\n"}, "yarn test"),
        ({"bun.lockb": ""}, "bun run test"),
        ({"package.json": package(packageManager="pnpm@9.1.0")}, "pnpm test"),
        ({"package.json": package(packageManager="npm@10.0.0"), "yarn.lock": ""}, "npm test"),
        ({"package.json": package(packageManager="other@1"), "yarn.lock": ""}, "yarn test"),
        ({"package.json": package(packageManager=7)}, "npm test"),
    ],
)
def test_checks_overview_and_handover_name_one_package_manager(project, installed, files, command):
    write(project, {"package.json": package(), **files})
    index = index_of(project)
    manager = command.split()[0]
    assert detect.commands(str(project)) == [command]
    assert overview.test_commands(index) == [command]
    assert commands.declared(index) == [(f"{manager} run test", "package.json", "vitest")]


def test_a_package_has_the_manager_of_its_workspace_unless_it_has_its_own(project):
    files = {
        "pnpm-lock.yaml": "",
        "packages/ui/package.json": package(),
        "site/package.json": package(),
        "site/package-lock.json": "{}",
    }
    write(project, files)
    assert {row.path: row.command for row in commands.declared(index_of(project))} == {
        "packages/ui/package.json": "pnpm run test",
        "site/package.json": "npm run test",
    }


@needs_mode_bits
def test_a_new_row_gives_a_check_and_a_hint(project, installed, monkeypatch):
    zig = Ecosystem("Zig", usual=(Usual("zig test main.zig", "build.zig"),))
    monkeypatch.setattr(ecosystems, "ECOSYSTEMS", (*ECOSYSTEMS, zig))
    monkeypatch.setattr(detect, "ECOSYSTEMS", ecosystems.ECOSYSTEMS)
    write(project, {"build.zig": ""})
    assert detect.commands(str(project)) == ["zig test main.zig"]
    assert overview.test_commands(index_of(project)) == ["zig test main.zig"]


@pytest.mark.parametrize("ecosystem", ECOSYSTEMS, ids=lambda ecosystem: ecosystem.name)
def test_each_row_is_complete(ecosystem, tmp_path):
    for manifest in ecosystem.manifests:
        if manifest.syntax == "pattern":
            assert re.compile(manifest.dependency).groups
        else:
            assert manifest.syntax in manifests._READERS
    for version in ecosystem.versions:
        assert re.compile(version.pattern).groups == 1
    for usual in ecosystem.usual:
        if usual.is_script:
            assert ecosystem.managers
        elif usual.use != "check":
            assert kind_of(str(tmp_path), usual.command) == "test"
    assert bool(ecosystem.test_ending) == bool(ecosystem.fallback_hint)
