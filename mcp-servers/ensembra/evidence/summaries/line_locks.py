"""Reads the lock files that are not JSON, by the layout in which their tools write them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ensembra.evidence.summaries.json_locks import alias, hashes, npm_source, split_name
from ensembra.evidence.summaries.packages import Package, origin

_DIGEST = r"(?:sha(?:256|384|512)|md5|checksum)(?::| = \")([0-9a-f]{32,})"
_QUOTES = "\"'"


def _blocks(text: str, indent: int = 0) -> Iterator[tuple[str, str]]:
    """Yields each line that has this indentation, with the deeper lines below it."""
    for block in re.split(rf"\n(?= {{{indent}}}[^\s#])", "\n" + text)[1:]:
        heading, _, body = block.partition("\n")
        yield heading.strip(), body


def _section(text: str, name: str) -> str:
    return "\n".join(body for heading, body in _blocks(text) if heading == f"{name}:")


def _field(body: str, name: str) -> str:
    """Returns the first value of this name, in YAML or in the format of Yarn 1."""
    found = re.search(rf"(?m)(?:^ +|[{{,] ?)\"?{name}\"?:? +(\"[^\"\n]*\"|[^\n,}}]+)", body)
    return found[1].strip().strip(_QUOTES) if found else ""


def _rows(text: str, pattern: str) -> Iterator[re.Match[str]]:
    """Yields the match of each line that is not blank or a comment, and raises if one has none."""
    row = re.compile(pattern)
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.startswith("#"):
            found = row.fullmatch(line.strip())
            if not found:
                raise ValueError(f"line {number} is not an entry")
            yield found


def yarn(text: str) -> Iterator[Package]:
    for heading, body in _blocks(text):
        if not heading.endswith(":"):
            raise ValueError("a line at the margin is not a heading")
        if heading == "__metadata:":
            continue
        name, wanted = split_name(heading.removesuffix(":").split(",")[0].strip('"'))
        version = _field(body, "version")
        resolution = _field(body, "resolution")
        if resolution:  # Yarn 2 and later
            is_plain = resolution == f"{name}@npm:{version}"
            is_own = resolution.endswith("@workspace:.") or "builtin<compat/" in resolution
            source = "" if is_plain or is_own else resolution
            digest = _field(body, "checksum").rpartition("/")[2]
            yield Package(name, version, (source,), hashes(digest))
        else:
            url = _field(body, "resolved")
            real_name = name
            if wanted.startswith("npm:"):
                real_name, _ = split_name(wanted.removeprefix("npm:"))
            source = npm_source(real_name, version, url) if url or ":" not in wanted else wanted
            digest = _field(body, "integrity") or url.partition("#")[2]
            yield Package(name, version, (source, alias(name, real_name)), hashes(digest))


def pnpm(text: str) -> Iterator[Package]:
    for heading, body in _blocks(_section(text, "packages"), 2):
        key = heading.removesuffix(":").strip(_QUOTES).removeprefix("/").partition("(")[0]
        before_version_6 = re.fullmatch(r"((?:@[^/@]+/)?[^/@]+)/(\d[^_/]*)(?:_.*)?", key)
        name, version = before_version_6.groups() if before_version_6 else split_name(key)
        name = _field(body, "name") or name
        if not version[:1].isdigit():
            version = _field(body, "version")
        places = [_field(body, field) for field in ("tarball", "repo", "commit", "directory")]
        source = npm_source(name, version, " ".join(filter(None, places)))
        if not (source or version):  # old versions put another registry's host into the key
            source = key
        runs_code = _field(body, "requiresBuild") == "true"
        yield Package(name, version, (source,), hashes(_field(body, "integrity")), runs_code)
    for target in re.findall(r"(?m) (link:\S+)$", text):
        yield Package(target, "", (target,))


def toml(text: str) -> Iterator[Package]:
    """Yields the packages of uv, Poetry, PDM, pylock and Cargo, which all are tables in a list."""
    packages, _, metadata = text.partition("\n[metadata.files]\n")  # where Poetry 1 kept hashes
    files = dict(re.findall(r"(?m)^\"?([\w.-]+)\"? = \[$((?:\n .*)*)", metadata))
    for block in re.split(r"(?m)^\[\[(?:packages?|distribution)\]\]$", packages)[1:]:
        own = block.partition("\n[")[0]
        fields = dict(re.findall(r"(?m)^(name|version) ?= ?[\"'](.*)[\"']", own))
        found = frozenset(re.findall(_DIGEST, block + files.get(fields["name"], "")))
        yield Package(fields["name"], fields.get("version", ""), _toml_sources(block), found)


def _toml_sources(block: str) -> tuple[str, ...]:
    sources = []
    for table in re.split(r"\n(?=\[)", block):
        heading, _, body = table.partition("\n")
        if re.search(r"dependencies|extras|metadata", heading):
            continue  # these tell of other packages
        body = re.sub(r"(?m)^dependencies = \[(?:\n .*)*", "", body)
        keys = "source|registry|index|git|url|path|directory|editable|virtual"
        revisions = "resolved_reference|revision|commit-id"
        revision = re.search(rf"(?:{revisions}) ?= ?\"([^\"\n]*)", body)
        for line in body.split("\n"):
            is_file = "wheels" in heading or "sdist" in heading or re.match(r" |sdist|wheels", line)
            for place in re.findall(rf"\b(?:{keys}) ?= ?[\"']([^\"'\n]*)", line):
                if is_file:
                    sources.append(origin(place))
                elif place != ".":  # which is the project itself
                    sources.append(f"{place}#{revision[1]}" if revision else place)
    return tuple(dict.fromkeys(sources))


def go(text: str) -> Iterator[Package]:
    found: dict[tuple[str, str], set[str]] = {}
    with_code = set()
    for row in _rows(text, r"(\S+) (v[^\s/]+)(/go\.mod)? (h\d:\S+)"):
        found.setdefault((row[1], row[2]), set()).add(row[4])
        if not row[3]:
            with_code.add((row[1], row[2]))
    for (name, version), digests in found.items():
        note = "" if (name, version) in with_code else " (go.mod only)"
        yield Package(name, version + note, (), frozenset(digests))


def gradle(text: str) -> Iterator[Package]:
    for row in _rows(text, r"empty=.*|([^:=]+:[^:=]+):([^=]+)(?:=.*)?"):
        if row[1]:
            yield Package(row[1], row[2])


def mix(text: str) -> Iterator[Package]:
    for row in _rows(text, r"%\{\}?|\}|(?:%\{)?\"([^\"]+)\"(?::| =>) \{:(\w+), (.*)\},?"):
        if not row[1]:
            continue
        strings = re.findall(r"\"([^\"]*)\"", row[3])
        if row[2] != "hex":
            yield Package(row[1], "", (" ".join(strings),))
            continue
        repository = re.search(r"\], \"([^\"]+)\"(?:, \"\w+\")?\}?$", row[3])
        sources = [repository[1]] if repository else []
        real_name = row[3].partition(",")[0].strip(':"')
        sources.append(alias(row[1], real_name))
        found = frozenset(re.findall(r"\"([0-9a-f]{64})\"", row[3]))
        yield Package(row[1], strings[0], tuple(sources), found)


def bundler(text: str) -> Iterator[Package]:
    digests = dict(re.findall(r"(?m)^  (\S+ \([^)\n]+\)) (sha\d+=\S+)", text))
    for heading, body in _blocks(text):
        if heading in ("GEM", "GIT", "PATH", "PLUGIN SOURCE"):
            source = " ".join(re.findall(r"(?m)^  (?:remote|revision): (.*)", body))
            for name, version in re.findall(r"(?m)^    (\S+) \(([^)\n]+)\)", body):
                found = hashes(digests.get(f"{name} ({version})"))
                yield Package(name, version, () if source == "." else (source,), found)


def pub(text: str) -> Iterator[Package]:
    for heading, body in _blocks(_section(text, "packages"), 2):
        places = [_field(body, field) for field in ("url", "path", "resolved-ref")]
        source = " ".join(filter(None, places))
        found = hashes(_field(body, "sha256"))
        yield Package(heading.removesuffix(":"), _field(body, "version"), (source,), found)


def cocoapods(text: str) -> Iterator[Package]:
    sources: dict[str, list[str]] = {}
    for heading, body in _blocks(_section(text, "SPEC REPOS"), 2):
        for name in re.findall(r"- \"?([^\"\n]+)", body):
            sources[name] = [heading.removesuffix(":").strip(_QUOTES)]
    for section in ("EXTERNAL SOURCES", "CHECKOUT OPTIONS"):
        for heading, body in _blocks(_section(text, section), 2):
            place = " ".join(re.findall(r"(?m)^ +:\w+: \"?([^\"\n]+)", body))
            sources[heading.removesuffix(":").strip(_QUOTES)] = [place]
    digests = dict(re.findall(r"(?m)^  \"?([^\s\"]+)\"?: (\w+)", _section(text, "SPEC CHECKSUMS")))
    pods = re.findall(r"(?m)^  - \"?([^\s/]+)(?:/\S+)? \(([^)\n]+)\)", _section(text, "PODS"))
    for name, version in pods:
        yield Package(name, version, tuple(sources.get(name, [])), hashes(digests.get(name)))
