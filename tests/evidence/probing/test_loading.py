"""A probe finds the project's packages, and counts only if it loaded the changed code."""

import base64
import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ensembra.cancel import Cancel
from ensembra.conductor.measure import probing
from ensembra.evidence.judging import copying
from ensembra.evidence.probing import bench, scripts
from tests.evidence.probing.test_bench import entries, read, run
from tests.support.projects import make_project, write

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells what was opened")

CORE = "core/src/index.js"
CORE_BUILD = "core/dist/index.js"
APP = "app/src/index.js"
APP_BUILD = "app/dist/index.js"
FAULT = "echo FAULT: x"
EDITED_AT = 2_000


@on_linux
@pytest.mark.parametrize(
    ("changed", "built_at", "command", "result"),
    [
        ([CORE], 1_000, f"cat {CORE}", "nothing"),
        ([CORE], 1_000, "cat core/package.json", "broken"),
        ([CORE], 1_000, f"cat {CORE_BUILD}", "broken"),
        ([CORE, APP], 1_000, f"cat {APP}", "nothing"),
        ([CORE, APP], 1_000, f"cat {APP} {CORE_BUILD}", "broken"),
        (["core/package.json"], 1_000, "true", "nothing"),
        ([CORE], 1_000, f"cat {CORE_BUILD} && {FAULT}", "old-too"),
        ([CORE], 3_000, f"cat {CORE_BUILD} && {FAULT}", "old-too"),
        ([CORE], 3_000, f"read x <{CORE}; [ $x = '[]' ] || {FAULT}", "reproduced"),
        ([CORE], 3_000, f"cat {CORE} {CORE_BUILD} && {FAULT}", "old-too"),
        ([APP], 3_000, f"cat {APP} {CORE_BUILD} && {FAULT}", "old-too"),
    ],
)
def test_the_result_follows_what_was_loaded(jail, tmp_path, changed, built_at, command, result):
    files = dict.fromkeys([CORE, APP, "core/package.json", "app/package.json"], "{}\n")
    builds = dict.fromkeys([CORE_BUILD, APP_BUILD], "built\n")
    root = make_project(tmp_path / "project", {**files, **builds, ".gitignore": "dist\n"})
    for paths, time in ((files, EDITED_AT), (builds, built_at)):
        for path in paths:
            os.utime(root / path, (time, time))
    new, old = (entries(dict.fromkeys(changed, text)) for text in ("{}\n", "[]\n"))
    with bench.opened(str(root), new, old, Cancel()) as copy:
        probed = probing._run_on_both_sides(copy, {"file": "p", "code": "", "command": command})
    assert probed["result"] == result, probed


@on_linux
@pytest.mark.parametrize(("about", "counts"), [("a.py", True), ("b.py", False), ("c.py", True)])
def test_a_probe_must_open_the_changed_file_that_it_is_about(jail, project, about, counts):
    files = entries({"a.py": "#\n", "b.py": "#\n"})
    with bench.opened(str(project), files, files, Cancel()) as copy:
        shown = copy.run({"file": "p", "code": "", "command": "cat a.py"}, "new", 60, about)
    assert shown.has_finished == counts


@pytest.mark.parametrize(
    ("new", "old", "result"),
    [
        ("FAULT: a", "FAULT: a\nFAULT: b", "old-too"),
        ("FAULT: a.js:12:3, line 12", "FAULT: a.js:9:3, line 9", "old-too"),
        ("FAULT: a\nFAULT: b", "FAULT: a", "reproduced"),
        ("FAULT: got 12", "FAULT: got 9", "reproduced"),
        ("FAULT: example.com:80", "FAULT: example.com:8080", "reproduced"),
    ],
)
def test_a_fault_is_new_only_if_the_old_code_lacks_it(jail, project, new, old, result):
    sides = (entries({"a.py": text}) for text in (new, old))
    with bench.opened(str(project), *sides, Cancel()) as copy:
        probed = probing._run_on_both_sides(copy, {"file": "p", "code": "", "command": "cat a.py"})
    assert probed["result"] == result


def test_a_changed_file_is_newer_than_any_build(jail, tmp_path):
    root = make_project(tmp_path / "project", {"a.c": "2", "a.o": "", ".gitignore": "*.o\n"})
    os.utime(root / "a.c", (EDITED_AT, EDITED_AT))
    assert run(root, "", new={"a.c": "2"}, command="[ a.c -nt a.o ] && cat a.c").output == "2"


@pytest.mark.parametrize(
    "line",
    [
        "skipped: No module named 'six'",
        "Error: Cannot find package 'left-pad' imported from probe.mjs",
        "cannot load such file -- rack",
        "p.c:(.text+0x5): undefined reference to `parse'",
        "p.c:1:10: fatal error: a.h: No such file or directory",
        "probe.sh: 7: ./p: not found",
        "testing: warning: no tests to run",
    ],
)
def test_a_failure_to_load_counts_even_with_exit_code_0(line):
    assert not read(line).has_finished
    assert read("404: not found").has_finished


def poetry_place(root):
    digest = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(root)).digest()).decode()
    return Path.home() / f".cache/pypoetry/virtualenvs/shop-{digest[:8]}-py3.11"


def pipenv_place(root):
    place = Path.home() / f".local/share/virtualenvs/{root.name}-wFRjn3At"
    write(place, {".project": str(root)})
    return place


@pytest.mark.parametrize("place_of", [poetry_place, pipenv_place])
def test_only_the_projects_own_managed_environment_is_read(jail, project, monkeypatch, place_of):
    for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME", "WORKON_HOME", "POETRY_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    own = place_of(project.resolve())
    other = place_of(project.resolve().with_name("other"))
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", own], check=True)
    write(next(own.glob("lib/*/site-packages")), {"needed.py": "print('loaded')\n"})
    write(other, {"bin/python": "", "lib/a.py": ""})
    command = re.search("command `(.*?)`", scripts.how_to_run(str(project), ["a.py"]))[1]
    code = f"import a, needed\ntry: open('{other}/lib/a.py')\nexcept PermissionError: print('no')"
    assert run(project, code, new={"a.py": "#\n"}, command=command).output == "loaded\nno"


def test_the_environment_that_poetry_was_told_to_use_is_taken(project):
    chosen = poetry_place(project.resolve())
    name = chosen.name.removesuffix("-py3.11")
    write(chosen, {"bin/python": ""})
    os.utime(chosen / "bin", (EDITED_AT, EDITED_AT))
    choices = f'[other-AAAAAAAA]\nminor = "3.12"\n\n[{name}]\nminor = "3.11"\n'
    write(chosen.parent, {f"{name}-py3.12/bin/python": "", "envs.toml": choices})
    assert f"{chosen}/bin/python probe.py" in scripts.how_to_run(str(project), ["a.py"])


def test_what_activates_an_environment_outside_the_project_is_closed(jail, project):
    own = pipenv_place(project.resolve())
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", own], check=True)
    write(own, {"bin/postactivate": "private", "bin/activate": "private", "bin/tool": "tool"})
    command = f"cd '{own}/bin'; cat postactivate activate tool 2>/dev/null; false"
    assert run(project, "", new={"a.py": "#\n"}, command=command).output == "tool\nExit code 1."


@pytest.mark.parametrize("is_linked", [False, True])
def test_the_copy_has_no_sign_in_of_an_installer(jail, tmp_path, monkeypatch, is_linked):
    if is_linked:
        monkeypatch.setattr(copying, "_FEW_FILES", 1)
    private = [
        ".conda/conda-meta/state",
        ".conda/etc/conda/activate.d/env_vars.sh",
        ".venv/pip.conf",
        ".venv/bin/activate",
        "auth.json",
    ]
    files = {
        **dict.fromkeys(private, "private\n"),
        **dict.fromkeys([".venv/pyvenv.cfg", "composer.json"], ""),
        ".bundle/config": '---\nBUNDLE_GEMS__EXAMPLE__COM: "private"\nBUNDLE_PATH: "gems"\n',
        "locales/auth.json": "translation\n",
    }
    ignored = {".gitignore": ".conda\n.venv\n.bundle\n/auth.json\n"}
    root = make_project(tmp_path / "project", {**files, **ignored})
    real = "".join(f" '{root}/{path}'" for path in private)
    code = f"cat {' '.join(files)}{real} 2>/dev/null; true"
    shown = run(root, code, command="sh probe.py")
    assert shown.output == '---\nBUNDLE_PATH: "gems"\ntranslation'
    assert all((root / path).read_text() == "private\n" for path in private)


@pytest.mark.parametrize("kind", ["gems", "bundler/gems"])
@pytest.mark.parametrize("place", [".gem", ".local/share/gem"])
def test_the_users_gems_are_found_without_the_credentials_beside_them(jail, project, place, kind):
    gem = f"{place}/ruby/3.1.0/{kind}/a-1/a.rb"
    write(Path.home(), {gem: "gem", f"{place}/credentials": "private"})
    command = f"cat ~/{gem} '{Path.home()}/{place}/credentials' 2>/dev/null; true"
    assert run(project, "", command=command).output == "gem"


def test_composers_loader_is_in_the_copy_even_if_packages_are_linked(jail, tmp_path, monkeypatch):
    monkeypatch.setattr(copying, "_FEW_FILES", 0)
    files = {".gitignore": "vendor\n", "vendor/composer/loader.php": "", "a.php": "source"}
    root = make_project(tmp_path / "project", files)
    assert run(root, "", command="cat vendor/composer/../../a.php").output == "source"
