"""Reads the lock files that are JSON. Each reader raises if a file has another shape."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from ensembra.evidence.summaries.packages import Package, origin


def hashes(*values: str | None) -> frozenset[str]:
    return frozenset(part for value in values if value for part in value.split())


def split_name(specifier: str) -> tuple[str, str]:
    """Returns the two halves of such as `@scope/name@1.0.0`."""
    name, _, version = specifier[1:].partition("@")
    return specifier[:1] + name, version


def alias(name: str, real_name: str) -> str:
    """Returns the source of a package that is installed under another name, or "" if it is not."""
    return "" if name == real_name else f"the package {real_name}"


def npm_source(name: str, version: str, url: str) -> str:
    """Returns the registry, if the URL is where one keeps this very package, or else the URL."""
    plain = re.sub(r"(?i)%2f", "/", url.partition("#")[0])
    for file in (name.rpartition("/")[2], name):
        ending = f"/{name}/-/{file}-{version}.tgz"
        if plain.endswith(ending):
            return plain.removesuffix(ending)
    return url


def npm(text: str) -> Iterator[Package]:
    lock = json.loads(text)
    for place, entry in lock.get("packages", {}).items():
        if "node_modules/" in place:  # the others are the project's own folders
            yield _npm_package(place.rpartition("node_modules/")[2], entry)
    # Version 2 has both lists, and which of them counts depends on the user's npm.
    yield from _npm_tree(lock.get("dependencies", {}))


def _npm_tree(dependencies: dict[str, Any]) -> Iterator[Package]:
    for name, entry in dependencies.items():
        yield _npm_package(name, entry)
        yield from _npm_tree(entry.get("dependencies", {}))


def _npm_package(name: str, entry: dict[str, Any]) -> Package:
    version = entry.get("version", "")
    real_name = entry.get("name", name)
    url = entry.get("resolved") or ""
    if version.startswith("npm:"):
        real_name, version = split_name(version.removeprefix("npm:"))
    elif ":" in version:  # version 1 has a git address or a path here
        url = version
        version = ""
    sources = (npm_source(real_name, version, url), alias(name, real_name))
    runs_code = bool(entry.get("hasInstallScript"))
    return Package(name, version, sources, hashes(entry.get("integrity")), runs_code)


def bun(text: str) -> Iterator[Package]:
    lock = json.loads(re.sub(r",(?=\s*[}\]])", "", text))  # it has trailing commas
    trusted = set(lock.get("trustedDependencies", []))
    for specifier, *rest in lock["packages"].values():
        name, version = split_name(specifier)
        strings = [item for item in rest if isinstance(item, str)]
        if ":" in version or not strings:
            yield Package(name, "", (version,), hashes(*strings), name in trusted)
        else:
            source = npm_source(name, version, strings[0])
            yield Package(name, version, (source,), hashes(*strings[1:]), name in trusted)


def deno(text: str) -> Iterator[Package]:
    lock = json.loads(text)
    groups = lock.get("packages", lock)  # version 3 has one more level
    for registry in ("jsr", "npm"):
        entries = groups.get(registry, {})
        for specifier, entry in entries.get("packages", entries).items():
            name, version = split_name(specifier)
            version = version.partition("_")[0]  # its peers follow
            source = npm_source(name, version, entry.get("tarball", ""))
            found = hashes(entry.get("integrity"))
            yield Package(f"{registry}:{name}", version, (source,), found, "scripts" in entry)
    remote = lock.get("remote", {}) if "version" in lock else lock
    modules: dict[tuple[str, str], set[str]] = {}
    for url, digest in remote.items():
        module = re.match(r"(.*?[^/])@([^/]+)", url)
        modules.setdefault((module[1], module[2]) if module else (url, ""), set()).add(digest)
    for (name, version), digests in modules.items():
        yield Package(name, version, (origin(name),), frozenset(digests))
    for url, target in lock.get("redirects", {}).items():
        yield Package(url, f"as {target}", (origin(target),))


def pipenv(text: str) -> Iterator[Package]:
    lock = json.loads(text)
    indexes = {index["name"]: index["url"] for index in lock.pop("_meta").get("sources", [])}
    default = next(iter(indexes.values()), "")
    for group in lock.values():
        for name, entry in group.items():
            places = [entry[key] for key in ("git", "hg", "file", "path", "ref") if key in entry]
            source = " ".join(places) or indexes.get(entry.get("index"), default)
            version = entry.get("version", "").removeprefix("==")
            yield Package(name, version, (source,), hashes(*entry.get("hashes", [])))


def composer(text: str) -> Iterator[Package]:
    lock = json.loads(text)
    for entry in lock["packages"] + (lock.get("packages-dev") or []):
        places = [entry[key] for key in ("dist", "source") if entry.get(key)]
        sources = sorted({_repository(place["url"]) for place in places})
        found = hashes(*(place.get(key) for place in places for key in ("reference", "shasum")))
        is_from_packagist = entry.get("notification-url", "").startswith("https://packagist.org/")
        runs_code = entry.get("type") == "composer-plugin"
        package = Package(entry["name"], entry["version"], tuple(sources), found, runs_code)
        # Packagist keeps no code. It points to a repository, which is nearly always on GitHub.
        if is_from_packagist and len(sources) == 1 and origin(sources[0]) == "https://github.com":
            package = package._replace(sources=(), repository=sources[0])
        yield package


def _repository(url: str) -> str:
    archive = re.match(r"https://api\.github\.com/repos/([^/]+/[^/]+)/zipball/", url)
    return f"https://github.com/{archive[1]}" if archive else url.removesuffix(".git")


def nuget(text: str) -> Iterator[Package]:
    for framework in json.loads(text)["dependencies"].values():
        for name, entry in framework.items():
            source = "a project" if entry.get("type") == "Project" else ""
            found = hashes(entry.get("contentHash"))
            yield Package(name, entry.get("resolved", ""), (source,), found)


def swift(text: str) -> Iterator[Package]:
    lock = json.loads(text)
    for pin in lock.get("object", lock)["pins"]:
        state = pin["state"]
        version = state.get("version") or state["revision"]
        source = pin.get("location", pin.get("repositoryURL", ""))
        name = pin.get("identity") or pin["package"]
        yield Package(name, version, (source,), hashes(state.get("revision")))


def flake(text: str) -> Iterator[Package]:
    for name, node in json.loads(text)["nodes"].items():
        locked = node.get("locked")
        if locked:
            keys = ("host", "owner", "repo", "url", "path")
            source = f"{locked['type']}:" + "/".join(locked[key] for key in keys if key in locked)
            yield Package(name, locked.get("rev", ""), (source,), hashes(locked.get("narHash")))
