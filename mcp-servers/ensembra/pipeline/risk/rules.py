"""One table of what makes a change risky. It can only raise scrutiny, and each rule says why."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ensembra.languages import row_of
from ensembra.languages.patterns import PLAIN_IMPORT
from ensembra.pipeline.risk import destructive, parameters, path_roles
from ensembra.pipeline.risk.file_change import Change
from ensembra.text import some

MANY_CALLERS = 6


class _Ground(NamedTuple):
    """A subject on which mistakes are costly."""

    name: str
    words: str  # what it is called; a file's path is held to these alone
    phrases: str  # a request is prose, and so also gets the ways of saying it


_AUTH = _Ground(
    "auth",
    words=(
        r"o?auth[nz\d]?|(?:re|un|de)?auth(?:enticat|ori[sz])\w*|(?:log|sign)(?:in|on|out)s?"
        r"|signups?|passw(?:or)?ds?|sessions?|permissions?|credentials?|jwts?|[cx]srf|sso|saml"
        r"|oidc|openid|ldap|rbac|acls?|[m2]fa|t?otp|passkeys?|webauthn"
    ),
    phrases=(
        r"\b(?:(?:log|sign)(?:s|g?ed|g?ing)? (?:\w+ )?(?:in|out)"
        r"(?! to (?:a |the )?(?:file|console))|sign (?:up|on)"
        r"|(?:access|refresh|bearer|api|id|reset|expired) (?:tokens?|keys?)"
        r"|tokens? (?:expir|refresh|rotat|revo)\w+|access control|(?:two|2|multi) factor"
        r"|(?:user|admin) (?:roles?|rights|access|only)|role based|privileges?"
        r"|bcrypt|argon2|auth0|okta|keycloak|magic link|remember me|cookies?|impersonat\w+)\b"
        r"|인증|(?<![가-힣])인가|로그 ?인|로그 ?아웃|비밀 ?번호|비번|패스워드|암호|세션|권한"
        r"|회원 ?가입|접근 ?제어|토큰(?!화)|認証|ログイン|パスワード|登录|密码|认证|权限"
    ),
)
_PAYMENTS = _Ground(
    "payments",
    words=(
        r"payments?|billing|invoic\w+|(?<!git )checkout|refund\w*|stripe|paypal|payouts?"
        r"|chargebacks?"
    ),
    phrases=(
        r"\b(?:pay(?:s|ing|wall)?|paid|(?:over)?charg(?:e[sd]?|ing)|billed|(?:credit|debit) cards?"
        r"|card numbers?|subscriptions?|purchases?|braintree|adyen)\b"
        r"|결제|환불|청구|정산|과금|송금|구독|신용 ?카드|決済|支払|支付|退款"
    ),
)
_MIGRATIONS = _Ground(
    "migrations",
    words=r"migrat\w+|alembic|flyway|liquibase",
    phrases=(
        r"\b(?:(?:alter|drop|truncate)\w* (?:\w+ ){0,3}(?:tables?|database)"
        r"|drop\w* (?:\w+ ){0,4}columns?"
        r"|(?:add|rename|remove|delete)\w* (?:\w+ ){0,4}columns? (?:\w+ ){1,4}table"
        r"|(?:db|database) schema|schema changes?|backfill\w*|makemigrations)\b"
        r"|마이그레이션|스키마|(?:테이블|[컬칼]럼).{0,12}(?:삭제|변경|추가|제거)"
        r"|(?:DB|db|데이터(?:베이스)?) ?(?:이전|이관)|マイグレーション|迁移"
    ),
)
_AUTH_CODE = (
    r"(?i)\b(?:jwt\.(?:decode|verify|sign)|(?:check|verify|hash)_?(?:password|token)|bcrypt\."
    r"|login_required|permission_required|require_?(?:auth|admin|login)\b"
    r"|is_?(?:authenticated|superuser|admin)\b|has_?perm)"
)


def grounds(request: str, paths: Iterable[str] = ()) -> list[str]:
    """Returns the kinds of risky ground that the request or these files touch."""
    everything = " ".join([request, *paths])
    prose = _as_words(request)
    return [
        ground.name
        for ground in (_AUTH, _PAYMENTS, _MIGRATIONS)
        if _is_named(ground, everything) or re.search(ground.phrases, prose, re.ASCII)
    ]


def _is_named(ground: _Ground, text: str) -> bool:
    return re.search(rf"\b(?:{ground.words})\b", _as_words(text), re.ASCII) is not None


def _as_words(text: str) -> str:
    """Returns the text in lower case and twice: `logIn` gives `login log in`."""
    split_at_capitals = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return re.sub(r"[_\-\s]+", " ", f"{text} {split_at_capitals}").lower()


class Case(NamedTuple):
    """All that the rules read."""

    changes: Sequence[Change]
    request: str = ""
    callers: Mapping[str, Sequence[str]] = {}  # by function whose parameters changed, its calls
    ignored_env: Sequence[str] = ()  # environment files that changed where no diff shows it
    unwritten: Collection[str] = ()  # the files that are summarised as generated or vendored


def _changed_code(change: Change) -> str:
    """Returns the added and removed lines, without blank ones, comments and imports."""
    comments = row_of(change.path).comments
    code = []
    for line in f"{change.added_text}\n{change.removed_text}".split("\n"):
        bare = line.lstrip()
        if bare and not comments.cover(bare) and not re.match(PLAIN_IMPORT, bare):
            code.append(line)
    return "\n".join(code)


def _product(case: Case) -> list[Change]:
    """Returns the changes to what the program does, and not only to a comment or an import."""
    return [
        change
        for change in case.changes
        if path_roles.is_product(change.path) and _changed_code(change)
    ]


def _code_on(ground: _Ground, case: Case) -> list[str]:
    return [change.path for change in _product(case) if _is_named(ground, change.path)]


def _auth_code(case: Case) -> list[str]:
    by_content = [
        change.path for change in _product(case) if re.search(_AUTH_CODE, _changed_code(change))
    ]
    return list(dict.fromkeys(_code_on(_AUTH, case) + by_content))


def _shared_code(case: Case) -> list[str]:
    return [change.path for change in _product(case) if path_roles.is_shared(change.path)]


def _untested_code(case: Case) -> list[str]:
    if any(map(_adds_to_tests, case.changes)):
        return []
    return [change.path for change in _product(case)]


def _adds_to_tests(change: Change) -> bool:
    if not change.added:
        return False
    return path_roles.is_test(change.path) or path_roles.holds_tests(change)


def _untested_auth_code(case: Case) -> list[str]:
    if not _untested_code(case):
        return []
    # Nobody writes a test for these. Security is called in for them all the same.
    translations = {change.path for change in case.changes if path_roles.is_translation(change)}
    exempt = translations.union(case.unwritten)
    return [path for path in _auth_code(case) if path not in exempt]


def _destructive_migrations(case: Case) -> list[str]:
    migrations = [change for change in case.changes if _may_migrate(change.path)]
    return [change.path for change in migrations if destructive.loses_data(change)]


def _may_migrate(path: str) -> bool:
    if path_roles.is_test(path):
        return False
    return _is_named(_MIGRATIONS, path) or path.lower().endswith(".sql")


def _env_files(case: Case) -> list[str]:
    in_diff = [path for change in case.changes for path in (change.old_path, change.path)]
    paths = dict.fromkeys([*in_diff, *case.ignored_env])
    return [path for path in paths if path_roles.is_env(path) and not path_roles.is_test(path)]


def _widely_called(case: Case, *, breaking: bool) -> list[str]:
    """Returns the functions with many callers whose new parameters break calls, or break none."""
    return [
        name
        for name, breaks in parameters.changed(case.changes).items()
        if breaks == breaking and len(case.callers.get(name, ())) >= MANY_CALLERS
    ]


class Rule(NamedTuple):
    finds: Callable[[Case], list[str]]  # the files or names that it applies to
    says: str  # with a gap for those
    auditor: str = ""  # the role that it calls in
    stops: bool = False  # whether the user is asked before the audit


RULES = (
    Rule(
        _untested_auth_code,
        "Auth or session code changed with no test: {}.",
        "security",
        stops=True,
    ),
    Rule(
        _destructive_migrations,
        "A destructive migration can lose data: {}.",
        "security",
        stops=True,
    ),
    Rule(_env_files, "An environment file changed: {}.", "security", stops=True),
    Rule(
        lambda case: _widely_called(case, breaking=True),
        "A signature with six or more callers changed: {}.",
        "architect",
        stops=True,
    ),
    Rule(
        lambda case: _widely_called(case, breaking=False),
        "A signature with many callers changed, in a way that keeps their calls valid: {}.",
    ),
    Rule(lambda case: grounds(case.request), "The request is about {}."),
    Rule(_auth_code, "Auth or session code changed: {}.", "security"),
    Rule(lambda case: _code_on(_PAYMENTS, case), "Payment code changed: {}.", "security"),
    Rule(lambda case: _code_on(_MIGRATIONS, case), "Migration code changed: {}."),
    Rule(_shared_code, "Shared code changed: {}."),
    Rule(_untested_code, "Code changed, and no test was added or changed: {}."),
)


class Risk(NamedTuple):
    rule: Rule
    sentence: str


def assessed(case: Case) -> list[Risk]:
    """Returns each rule that applies, with a sentence that is the same for the same change."""
    risks = []
    for rule in RULES:
        names = rule.finds(case)
        if names:
            risks.append(Risk(rule, rule.says.format(some(sorted(names)))))
    return risks


def in_plan(text: str) -> list[str]:
    """Returns a sentence for each destructive command in a plan. They stop a run before edits."""
    return [
        f"The plan has a destructive command: `{command}`."
        for command in destructive.commands(text)
    ]
