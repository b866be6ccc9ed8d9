"""Tells which files exist to hold secrets, and which of their values are secret."""

from __future__ import annotations

import re
from collections.abc import Iterator

_SECRET_NAME = (
    r"(?i)\.env(?:[._-].*)?|\.envrc|\.dev\.vars(?:\..*)?|\.Renviron"
    r"|.*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|ovpn|env|kubeconfig|publishsettings)"
    r"|.*\.tf(?:vars|rc)(?:\.json)?|.*\.tfstate(?:\.\d+)?|id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]+)?"
    r"|[._]netrc|\.(?:npmrc|pypirc|pgpass|htpasswd|secrets|vault[_-](?:pass(?:word)?|token))"
    r"|\.my(?:login)?\.cnf|\.?(?:pgpass|pg_service|rclone)\.conf|kubeconfig|local\.settings\.json"
    r"|\.(?:s3cfg|boto|dockercfg|databrickscfg|terraformrc|msmtprc|fetchmailrc|authinfo)"
    r"|\.?(?:git-|smb|application_default_)?credentials(?:\.(?:json|toml|ya?ml))?"
    r"|\.?secrets\.(?:json|toml|ya?ml|ini|properties)|key(?:store)?\.properties"
    r"|(?:client_secrets?(?:_.*)?|service[_-]?account[_-]?key|.*-firebase-adminsdk.*)\.json"
)
_SECRET_PLACES = (".docker/config.json", ".kube/config", ".config/gh/hosts.yml")
_TOOLS_FOLDER = r"\.(?:docker|kube|config/gh)"
# What editors, file managers, merges and people add to a copy's name, around its extension.
_COPY_WORD = r"bak|bku?p?|backup|old|orig(?:inal)?|saved?|rej|te?mp|copy|prev(?:ious)?"
_COPY_MARK = (
    rf"\.~\d+~|[~#]|(?:[._ -]| - )(?:(?:{_COPY_WORD})\d*|\d[\dTZ:]*)| ?\((?:\d+|copy(?: \d+)?)\)"
    r"|_(?:base|local|remote)_\d+"
)
_OF_A_COPY = rf"(?i)(?:{_COPY_MARK})+(?=(?:\.[a-z]+)?(?:{_COPY_MARK})*$)|^\.?#"
_BEFORE_A_COPY = rf"(?i)^(?:copy of |(?:{_COPY_WORD})[._-])"
_VIMS_OWN = r"(\.?(.+))\.(?:sw[a-p]|un)"  # it puts a dot before a name that has none
_TEMPLATE = r"(?i)[._-](?:example|sample|template|dist|tpl)(?:\.\w+)?$"
_CODE = r"\.(?:[cm]?[jt]sx?|py|rb|php|go|rs|java|md)$"  # such as .env.js, which must be read
_ENTRY = (
    r"(?m)(?:^[ \t]*(?:export |- )?|[{,] ?)[\"']?([\w.:/-]{1,100}?)[\"']?[ \t]*(?:=|: |\":)[ \t]*"
    r"(?:\"((?:[^\"\\\n]|\\.)*)\"|'([^'\n]*)'|(\S(?:[^\s]| (?!#))*))"
)
_HARMLESS_NAME = (
    r"(?i)(?:host|port|ur[il]|path|dir|file|name|user|model|region|zone|env|level|version|bucket"
    r"|domain|image|tag|branch|project|database|db|email|from|locale|type|driver|prefix|sha)s?$"
)
_USUAL_DEFAULT = (
    r"(?i)true|false|null|none|localhost|development|production|postgres(?:ql)?|password|secret"
    r"|admin(?:istrator)?|changeme|example|default|required|disabled|optional|anything|rabbitmq"
    r"|minioadmin|keycloak|undefined|placeholder|wordpress|homestead|database|12345678\d*"
)
# By sops, dotenvx, ejson and Jasypt. sops adds the keys of those who can read the file.
_ENCRYPTED_ENTRY = (
    r"[^=:]*[=:] *[\"']?(?:ENC[\[(]|EJ\[|encrypted:)|sops_|[\s-]*\"?(?:recipient|fp|enc)\"?:"
)
_NAME_OF_A_KEY = r"secretKey|existing\w+"  # in Kubernetes, these say where a secret is
_SHORTEST = 6
_SHORTEST_PLAIN = 8  # of letters only, or of digits only


def is_secret_file(path: str) -> bool:
    """Returns whether a file exists to hold secrets, or is a backup of one that does."""
    path = path.replace("\\", "/")
    return any(map(_is_secret_name, _originals(path.rpartition("/")[2]))) or is_secret_place(path)


def is_secret_place(path: str) -> bool:
    """Returns whether a file of an ordinary name holds a tool's sign-in, or is a copy of one."""
    folder, _, name = path.rpartition("/")
    if not re.search(_TOOLS_FOLDER, folder):
        return False
    folder = re.sub(_OF_A_COPY, "", folder)
    return any(f"{folder}/{original}".endswith(_SECRET_PLACES) for original in _originals(name))


def _originals(name: str) -> set[str]:
    """Returns the names of which this one may be a copy. A name with no such mark is its own."""
    name = re.sub(_OF_A_COPY, "", name)
    if of_vim := re.fullmatch(_VIMS_OWN, name):
        return {re.sub(_OF_A_COPY, "", each) for each in of_vim.groups()}
    return {name, re.sub(_BEFORE_A_COPY, "", name)}


def _is_secret_name(name: str) -> bool:
    if not re.fullmatch(_SECRET_NAME, name):
        return False
    return not re.search(_TEMPLATE, name) and not re.search(_CODE, name)


def is_template(path: str) -> bool:
    """Returns whether a file shows how a secret file is filled in."""
    return re.search(_TEMPLATE, path) is not None


def secret_values(text: str) -> set[str]:
    """Returns the values in a secret file that can be hidden anywhere without harm to code."""
    from ensembra.redact import values
    from ensembra.redact.names import Telling, telling_of
    from ensembra.redact.searches.every import suspects

    found = {text[each.start : each.end] for each in suspects(text)}
    harmless = set()
    for name, value in _entries(text):
        telling = telling_of(name)
        if value.lower() == name.lower():  # as in API_KEY=api_key, which code is full of
            harmless.add(value)
        elif telling > Telling.LITTLE or (telling and re.fullmatch(r"[\w-]{12,}", value)):
            found.add(value)
        elif re.search(_HARMLESS_NAME, name):
            harmless.add(value)
        elif values.is_generated(value) or values.is_password_like(value):
            found.add(value)
    # A password that is also the name of the user or the database stands all over the code.
    found -= {value for value in harmless if not values.is_generated(value)}
    return {
        value
        for value in found
        if _is_distinctive(value)
        and (
            values.is_generated(value, 20)
            or values.only_resembles_an_address(value)
            or not values.is_no_value(value)
        )
    }


def without_open_lines(text: str) -> str:
    """Returns a secret file without the entries that are encrypted, or meant to be public."""
    from ensembra.redact.searches.every import PUBLIC_NAME

    return "\n".join(
        line
        for line in text.split("\n")
        if not re.match(_ENCRYPTED_ENTRY, line)
        and not re.search(PUBLIC_NAME, re.split("[=:]", line)[0])
    )


def credentials(text: str) -> set[str]:
    """Returns those secret values for which more speaks than the file that they stand in."""
    from ensembra.redact.names import Telling, telling_of
    from ensembra.redact.searches.every import suspects

    found = {text[each.start : each.end] for each in suspects(text)}
    found.update(
        value
        for name, value in _entries(text)
        if telling_of(name) > Telling.LITTLE and not re.fullmatch(_NAME_OF_A_KEY, name)
    )
    return found & secret_values(text)


def _entries(text: str) -> Iterator[tuple[str, str]]:
    for name, double, single, bare in re.findall(_ENTRY, text):
        yield name, double or single or bare.strip()
        if "\\" in double:
            yield name, re.sub(r"\\([\"\\$])", r"\1", double)
    # A file may be one key and nothing else, or have the lines of .pgpass or .netrc.
    unnamed = r"(?m)\A([\w+/-]{8,}=*)\s*\Z|^(?:[^\s:]+:){4}(\S+)\r?$|\bpassword ([^\s=:]\S*)\r?$"
    for groups in re.findall(unnamed, text):
        yield "password", "".join(groups)


def _is_distinctive(value: str) -> bool:
    shortest = _SHORTEST_PLAIN if value.isalpha() or value.isdigit() else _SHORTEST
    is_call = re.match(r"[a-z_.]{4,}\(.*\)$", value)  # or a planted file could hide code
    return len(value) >= shortest and not is_call and not re.fullmatch(_USUAL_DEFAULT, value)
