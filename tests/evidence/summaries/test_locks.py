"""What a change to a lock file is reduced to. The samples are model-written."""

import json

import pytest

from ensembra.evidence.summaries.summary import summarise

NPM = "https://registry.npmjs.org"
OTHER = "https://packages.example"
TARBALL = "HOST/left/-/left-VERSION.tgz"
ENTRY = f'"version": "VERSION", "resolved": "{TARBALL}", "integrity": "sha512-HASH"'
TOML = '[[package]]\nname = "left"\nversion = "VERSION"\n'
# For each format: its file, its usual host if it names any, and a text that locks one package.
SAMPLES = [
    ("package-lock.json", NPM, '{"packages": {"": {}, "node_modules/left": {' + ENTRY + "}}}"),
    ("npm-shrinkwrap.json", NPM, '{"dependencies": {"left": {' + ENTRY + "}}}"),
    (
        "yarn.lock",
        NPM,
        f'# v1\n\nleft@^1, left@~1:\n  version "VERSION"\n  resolved "{TARBALL}#0a"\n'
        "  integrity sha512-HASH\n",
    ),
    (
        "yarn.lock",
        "",
        '__metadata:\n  version: 8\n\n"left@npm:^1":\n  version: VERSION\n'
        '  resolution: "left@npm:VERSION"\n  checksum: 10c0/HASH\n',
    ),
    *(
        (
            "pnpm-lock.yaml",
            NPM,
            f"packages:\n\n  {key}:\n    resolution: {{integrity: HASH, tarball: {TARBALL}}}\n",
        )
        for key in ("/left/VERSION_peer@1.0.0", "/left@VERSION(peer@1.0.0)", "left@VERSION")
    ),
    ("bun.lock", NPM, '{"packages": {"left": ["left@VERSION", "' + TARBALL + '", {}, "HASH"],},}'),
    ("deno.lock", "", '{"version": "5", "npm": {"left@VERSION": {"integrity": "HASH"}}}'),
    (
        "uv.lock",
        "https://files.pythonhosted.org",
        TOML + 'source = { registry = "https://pypi.org/simple" }\n'
        'wheels = [\n    { url = "HOST/a/left.whl", hash = "sha256:HASH" },\n]\n',
    ),
    (
        "poetry.lock",
        "https://pypi.org/simple",
        TOML + 'files = [\n {hash = "sha256:HASH"},\n]\n\n[package.source]\nurl = "HOST"\n',
    ),
    ("poetry.lock", "", TOML + '\n[metadata.files]\nleft = [\n {hash = "sha256:HASH"},\n]\n'),
    ("pdm.lock", "", TOML + 'files = [\n {file = "left.whl", hash = "sha256:HASH"},\n]\n'),
    (
        "pylock.dev.toml",
        "https://files.pythonhosted.org",
        TOML.replace("package", "packages") + '[[packages.wheels]]\nurl = "HOST/left.whl"\n'
        '[packages.wheels.hashes]\nsha256 = "HASH"\n',
    ),
    (
        "Pipfile.lock",
        "https://pypi.org/simple",
        '{"_meta": {"sources": [{"name": "a", "url": "HOST"}]},'
        '"default": {"left": {"version": "==VERSION", "hashes": ["HASH"]}}}',
    ),
    ("Cargo.lock", "sparse+https://index.crates.io/", TOML + 'source = "HOST"\nchecksum = "HASH"'),
    ("go.sum", "", "left vVERSION h1:HASH=\nleft vVERSION/go.mod h1:abc=\n"),
    (
        "Gemfile.lock",
        "https://rubygems.org/",
        "GEM\n  remote: HOST\n  specs:\n    left (VERSION)\n      other (>= 1)\n\n"
        "CHECKSUMS\n  left (VERSION) sha256=HASH\n",
    ),
    (
        "composer.lock",
        "https://github.com",
        '{"packages": [{"name": "left", "version": "VERSION", "source": {"url": "HOST/a/b.git",'
        '"reference": "HASH"}, "notification-url": "https://packagist.org/downloads/"}]}',
    ),
    (
        "packages.lock.json",
        "",
        '{"dependencies": {"net8.0": {"left": {"resolved": "VERSION", "contentHash": "HASH"}}}}',
    ),
    ("gradle.lockfile", "", "# note\norg:left:VERSION=runtimeClasspath\nempty=\n"),
    (
        "mix.lock",
        "hexpm",
        '%{\n  "left": {:hex, :left, "VERSION", "HASH", [:mix], [], "HOST", "HASH"},\n}\n',
    ),
    (
        "pubspec.lock",
        "https://pub.dev",
        'packages:\n  left:\n    description:\n      sha256: HASH\n      url: "HOST"\n'
        '    version: "VERSION"\n',
    ),
    (
        "Package.resolved",
        "https://github.com",
        '{"pins": [{"identity": "left", "location": "HOST/a/left",'
        '"state": {"version": "VERSION", "revision": "HASH"}}]}',
    ),
    (
        "flake.lock",
        "https://github.com",
        '{"nodes": {"root": {}, "left": {"locked":'
        '{"type": "git", "url": "HOST/a", "rev": "VERSION", "narHash": "HASH"}}}}',
    ),
    (
        "Podfile.lock",
        "trunk",
        "PODS:\n  - left/Core (VERSION)\n\nSPEC REPOS:\n  HOST:\n    - left\n\n"
        "SPEC CHECKSUMS:\n  left: HASH\n",
    ),
]


def filled(text, host, version="1.0.0", digit="a"):
    return text.replace("HOST", host).replace("VERSION", version).replace("HASH", digit * 64)


def lines(name, old, new):
    summary = summarise(f"app/{name}", old.encode(), new.encode())
    assert (summary.kind, summary.old) == ("lock file", [])
    return summary.new


@pytest.mark.parametrize("name, host, text", SAMPLES)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_upgrade_is_one_line_without_a_warning(name, host, text, ending):
    text = text.replace("\n", ending)
    total, change = lines(name, filled(text, host), filled(text, host, "1.1.0", "b"))
    assert total == "1 package: 0 added, 0 removed, 1 changed"
    assert change.replace(" v1", " 1").endswith("left 1.0.0 -> 1.1.0")


@pytest.mark.parametrize("name, host, text", [row for row in SAMPLES if "HASH" in row[2]])
def test_another_hash_for_the_same_version_is_pointed_out(name, host, text):
    _, warning = lines(name, filled(text, host), filled(text, host, digit="b"))
    assert warning.startswith("hash changed while the version is the same")


@pytest.mark.parametrize("name, host, text", [row for row in SAMPLES if row[1]])
def test_another_source_is_pointed_out(name, host, text):
    _, warning = lines(name, filled(text, host), filled(text, OTHER))
    assert warning.startswith("not from the usual registry") and OTHER in warning


@pytest.mark.parametrize("name, host, text", SAMPLES)
def test_conflict_markers_are_pointed_out(name, host, text):
    good = filled(text, host)
    said = lines(name, good, f"<<<<<<< HEAD\n{good}\n=======\n>>>>>>> topic\n")
    assert said[0] == "The lock file does not parse: a merge conflict marker on line 1"


def npm_lock(count, host=NPM, **extra):
    entries = {
        f"p{n}": {"version": "1", "resolved": f"{host}/p{n}/-/p{n}-1.tgz"} for n in range(count)
    }
    packages = {f"node_modules/{name}": entry for name, entry in {**entries, **extra}.items()}
    return json.dumps({"packages": packages}, indent=2)


def test_a_long_list_is_capped_but_never_its_warnings():
    odd = {
        f"z{n}": {"version": "1", "resolved": f"git+ssh://h/z{n}", "hasInstallScript": True}
        for n in range(100)
    }
    said = lines("package-lock.json", "", npm_lock(1000, **odd))
    assert sum(line.startswith("added") for line in said) == 40
    assert sum(line.startswith("new install script") for line in said) == 100
    assert sum("git+ssh" in line for line in said) == 100


def test_a_registry_that_serves_the_whole_file_is_named_once():
    said = lines("package-lock.json", "", npm_lock(1000, OTHER))
    assert sum(OTHER in line for line in said) == 1


@pytest.mark.parametrize(
    "url", [f"{NPM}/evil/-/evil-1.tgz", "http://registry.npmjs.org", f"{NPM}.evil.example"]
)
def test_what_only_looks_like_the_registry_is_pointed_out(url):
    resolved = url if url.endswith(".tgz") else f"{url}/p0/-/p0-1.tgz"
    new = npm_lock(1, p0={"version": "1", "resolved": resolved})
    assert f"from {url}: p0 1" in lines("package-lock.json", npm_lock(1), new)[1]


def test_a_private_package_that_now_comes_from_the_public_registry_is_pointed_out():
    said = lines("package-lock.json", npm_lock(1, OTHER), npm_lock(1))
    assert said[1] == f"now from the usual registry, not {OTHER}: p0 1"


def test_a_change_that_no_package_explains_is_shown():
    said = lines("Gemfile.lock", *(f"GEM\n    a (1)\nBUNDLED WITH\n   2.{n}\n" for n in (4, 5)))
    assert said[1:] == ["added: 2.5", "removed: 2.4"]


def test_a_layout_that_is_not_known_is_read_as_it_is():
    assert summarise("uv.lock", b"a = 1\n", b"a = 2\n") is None
