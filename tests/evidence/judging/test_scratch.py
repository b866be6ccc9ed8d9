"""The scratch copy loads the old code, and leaves the project alone."""

import os
import stat
import subprocess
import sys
from contextlib import contextmanager

import pytest

from ensembra.cancel import Cancel
from ensembra.evidence.judging import copying, guard
from ensembra.evidence.judging.scratch import Scratch
from ensembra.evidence.repo.working_files import PLAIN
from tests.support.judging import SECONDS
from tests.support.projects import git, make_project, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses sh and symlinks")
IGNORED = "node_modules\n.venv\n.env\ndata\n"


@pytest.fixture(autouse=True, params=["small", "large", "large, with no guard"])
def size(request, monkeypatch):
    if request.param != "small":
        monkeypatch.setattr(copying, "_FEW_FILES", 0)
    if request.param == "large" and not guard.is_available():
        pytest.skip("needs Landlock")
    if request.param == "large, with no guard":
        monkeypatch.setattr(guard, "is_available", lambda: False)
    return request.param


@contextmanager
def old_copy(root, old=()):
    copy = Scratch(str(root), dict(old), SECONDS, Cancel())
    try:
        copy.fill()
        assert copy.put({path: (PLAIN, text.encode()) for path, text in dict(old).items()})
        yield copy
    finally:
        copy.remove()


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_nothing_is_written_into_the_project(tmp_path):
    installed = [
        "node_modules/dep/index.js",
        "node_modules/@scope/dep/index.js",
        "packages/a/node_modules/dep/index.js",
        ".venv/lib/python3.9/site-packages/dep/__init__.py",
        "data/table.csv",
    ]
    root = make_project(tmp_path / "shop", {".gitignore": IGNORED, "packages/a/a.js": ""})
    write(root, dict.fromkeys(installed, "kept"))
    before = contents(root)
    writes = [f"echo lost >> {path}; echo new > {path}.new" for path in installed]
    clear = "python3 -c \"import shutil; shutil.rmtree('node_modules')\""
    with old_copy(root) as copy:
        result = copy.run("; ".join([*writes, "git commit -qm x --allow-empty && " + clear]))
    assert result.passed
    assert contents(root) == before


def test_the_copy_is_private_has_ignored_files_and_history_and_goes(tmp_path):
    main = make_project(tmp_path / "main", {".gitignore": IGNORED})
    git(main, "worktree", "add", "-q", str(tmp_path / "shop"))
    write(tmp_path / "shop", {".env": "MODE=test\n"})
    with old_copy(tmp_path / "shop") as copy:
        home = os.path.dirname(os.path.dirname(copy.folder))
        assert stat.S_IMODE(os.stat(home).st_mode) == stat.S_IRWXU
        output = copy.run("cat .env && git log --format=%s && git status --short").output
    assert output.split() == ["MODE=test", "Start"]
    assert not os.path.exists(home)


@pytest.mark.parametrize("is_absolute", [True, False])
def test_a_workspace_link_leads_to_the_old_code(tmp_path, is_absolute):
    root = make_project(tmp_path / "shop", {".gitignore": IGNORED, "packages/a/a.js": "new"})
    write(root, {"node_modules/@shop/dep/index.js": ""})
    target = root / "packages/a" if is_absolute else "../../packages/a"
    (root / "node_modules/@shop/a").symlink_to(target)
    with old_copy(root, {"packages/a/a.js": "old"}) as copy:
        assert copy.run("cat node_modules/@shop/a/a.js").output == "old"


FINDER = """import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        if name == "shop":
            return importlib.util.spec_from_file_location(name, {!r})
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("place", ["shop/.venv", "elsewhere"])
@pytest.mark.parametrize("has_finder", [True, False])
def test_an_editable_install_loads_the_old_code(tmp_path, place, has_finder):
    source = "lib/shop/__init__.py"
    root = make_project(tmp_path / "shop", {".gitignore": IGNORED, source: "print('new')"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / place], check=True)
    packages = next((tmp_path / place).glob("lib/*/site-packages"))
    write(packages, {"shop.pth": "import finder" if has_finder else str(root / "lib")})
    write(packages, {"finder.py": FINDER.format(str(root / source))})
    with old_copy(root, {source: "print('old')"}) as copy:
        assert copy.run(f"{tmp_path / place}/bin/python -c 'import shop'").output == "old"


def test_a_package_called_src_does_not_shadow_the_standard_library(tmp_path):
    root = make_project(tmp_path / "shop", {"src/__init__.py": "", "src/json.py": "1/0"})
    with old_copy(root) as copy:
        assert copy.run("python3 -c 'import json, src'").passed


def test_an_installed_copy_of_the_new_code_gives_way_to_the_old(tmp_path):
    root = make_project(tmp_path / "shop", {"src/shop/cart.py": "print('new')"})
    packages = tmp_path / "site-packages"
    write(packages, {"shop/__init__.py": "", "shop/cart.py": "print('new')"})
    script = f"import sys; sys.path.append('{packages}'); import shop.cart"
    with old_copy(root, {"src/shop/cart.py": "print('old')"}) as copy:
        assert copy.run(f'python3 -c "{script}"').output == "old"


@pytest.mark.parametrize("place", ["@shop/lib", ".pnpm/file+lib/node_modules/@shop/lib"])
def test_a_package_that_was_installed_as_a_copy_holds_the_old_code_too(tmp_path, place):
    package = {"package.json": '{"name": "@shop/lib"}', "src/index.js": "new"}
    own = {f"lib/{path}": text for path, text in package.items()}
    root = make_project(tmp_path / "shop", {".gitignore": IGNORED, **own})
    write(root, {f"node_modules/{place}/{path}": text for path, text in package.items()})
    before = contents(root)
    with old_copy(root, {"lib/src/index.js": "old"}) as copy:
        assert copy.run(f"cat node_modules/{place}/src/index.js").output == "old"
    assert contents(root) == before


def test_the_own_folder_is_left_out_behind_a_link(tmp_path):
    root = make_project(tmp_path / "shop", {"agents/notes.md": "kept"})
    (root / ".claude").symlink_to("agents")
    write(root, {"agents/ensembra/runs/journal": "", "agents/worktrees/one/file": ""})
    with old_copy(root) as copy:
        assert os.listdir(os.path.join(copy.folder, "agents")) == ["notes.md"]


def test_a_linked_package_is_named_as_it_would_be_in_the_project(tmp_path):
    root = make_project(tmp_path / "shop", {".gitignore": IGNORED})
    write(root, {"node_modules/dep/index.js": ""})
    with old_copy(root) as copy:
        assert copy.run("cd node_modules/dep && pwd -P").output == "node_modules/dep"
