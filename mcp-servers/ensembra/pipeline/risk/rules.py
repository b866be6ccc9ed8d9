"""One table of what makes a change risky. It can only raise scrutiny, and each rule says why."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ensembra.pipeline.risk import destructive, path_roles, signatures
from ensembra.pipeline.risk.file_change import Change
from ensembra.text import some

MANY_CALLERS = 6
AUTH, PAYMENTS, MIGRATIONS = "auth", "payments", "migrations"
_AUTH_NAMES = (
    r"o?auth[nz\d]?|(?:re|un|de)?auth(?:enticat|ori[sz])\w*|(?:log|sign)(?:in|on|out)s?|signups?|passw(?:or)?ds?"
    r"|sessions?|permissions?|credentials?|jwts?|[cx]srf|sso|saml|oidc|openid|ldap|rbac|acls?|[m2]fa|t?otp|passkeys?"
    r"|webauthn"
)
_PAYMENT_NAMES = (
    r"payments?|billing|invoic\w+|(?<!git )checkout|refund\w*|stripe|paypal|payouts?|chargebacks?"
)
# A file's name is held to the names alone. A request is prose, and also gets the ways of saying them.
_NAMES = {
    AUTH: _AUTH_NAMES,
    PAYMENTS: _PAYMENT_NAMES,
    MIGRATIONS: r"migrat\w+|alembic|flyway|liquibase",
}
_PHRASES = {
    AUTH: (
        r"\b(?:(?:log|sign)(?:s|g?ed|g?ing)? (?:\w+ )?(?:in|out)(?! to (?:a |the )?(?:file|console))|sign (?:up|on)"
        r"|(?:access|refresh|bearer|api|id|reset|expired) (?:tokens?|keys?)|tokens? (?:expir|refresh|rotat|revo)\w+"
        r"|access control|(?:two|2|multi) factor|(?:user|admin) (?:roles?|rights|access|only)|role based|privileges?"
        r"|bcrypt|argon2|auth0|okta|keycloak|magic link|remember me|cookies?|impersonat\w+)\b"
        r"|인증|(?<![가-힣])인가|로그 ?인|로그 ?아웃|비밀 ?번호|비번|패스워드|암호|세션|권한"
        r"|회원 ?가입|접근 ?제어|토큰(?!화)|認証|ログイン|パスワード|登录|密码|认证|权限"
    ),
    PAYMENTS: (
        r"\b(?:pay(?:s|ing|wall)?|paid|(?:over)?charg(?:e[sd]?|ing)|billed|(?:credit|debit) cards?|card numbers?"
        r"|subscriptions?|purchases?|braintree|adyen)\b|결제|환불|청구|정산|과금|송금|구독"
        r"|신용 ?카드|決済|支払|支付|退款"
    ),
    MIGRATIONS: (
        r"\b(?:(?:alter|drop|truncate)\w* (?:\w+ ){0,3}(?:tables?|database)|drop\w* (?:\w+ ){0,4}columns?"
        r"|(?:add|rename|remove|delete)\w* (?:\w+ ){0,4}columns? (?:\w+ ){1,4}table|(?:db|database) schema"
        r"|schema changes?|backfill\w*|makemigrations)\b|마이그레이션|스키마"
        r"|(?:테이블|[컬칼]럼).{0,12}(?:삭제|변경|추가|제거)"
        r"|(?:DB|db|데이터(?:베이스)?) ?(?:이전|이관)|マイグレーション|迁移"
    ),
}
_AUTH_CODE = (
    r"(?i)\b(?:jwt\.(?:decode|verify|sign)|(?:check|verify|hash)_?(?:password|token)|bcrypt\.|login_required"
    r"|permission_required|require_?(?:auth|admin|login)\b|is_?(?:authenticated|superuser|admin)\b|has_?perm)"
)
_SHARED = r"(?i)(?:^|/)(?:utils?|common|shared|helpers?|core|commons)(?:/|\.\w+$)"
_NOT_CODE = r"\s*(?:$|#|//|/?\*|--|import |from \S+ import )"


def _words(text: str) -> str:
    return re.sub(r"[_\-\s]+", " ", text + " " + re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)).lower()


def _names(ground: str, text: str) -> bool:
    return re.search(rf"\b(?:{_NAMES[ground]})\b", _words(text), re.ASCII) is not None


def grounds(request: str, paths: Iterable[str] = ()) -> list[str]:
    """The kinds of risky ground that the request or these files touch."""
    text = " ".join([request, *paths])
    return [
        name
        for name in _NAMES
        if _names(name, text) or re.search(_PHRASES[name], _words(request), re.ASCII)
    ]


class Case(NamedTuple):
    """All that the rules read."""

    changes: Sequence[Change]
    request: str = ""
    callers: Mapping[
        str, Sequence[str]
    ] = {}  # by function with a changed signature: where it is used
    ignored_env: Sequence[str] = ()  # environment files that changed where no diff shows it


def _code_lines(change: Change) -> list[str]:
    lines = f"{change.added_text}\n{change.removed_text}".split("\n")
    return [line for line in lines if not re.match(_NOT_CODE, line)]


def _product(case: Case) -> list[Change]:
    """Where what the program does has changed, and not only a comment or an import."""
    return [
        change
        for change in case.changes
        if path_roles.is_product(change.path) and _code_lines(change)
    ]


def _on(ground: str) -> Callable[[Case], list[str]]:
    return lambda case: [change.path for change in _product(case) if _names(ground, change.path)]


def _auth(case: Case) -> list[str]:
    by_content = [
        c.path for c in _product(case) if re.search(_AUTH_CODE, "\n".join(_code_lines(c)))
    ]
    return list(dict.fromkeys(_on(AUTH)(case) + by_content))


def _untested(case: Case) -> list[str]:
    tested = any(
        change.added and (path_roles.is_test(change.path) or path_roles.holds_tests(change))
        for change in case.changes
    )
    return [] if tested else [change.path for change in _product(case)]


def _untested_auth(case: Case) -> list[str]:
    return _auth(case) if _untested(case) else []


def _destructive_migrations(case: Case) -> list[str]:
    migrations = (
        c for c in case.changes if _names(MIGRATIONS, c.path) or c.path.lower().endswith(".sql")
    )
    return [
        c.path for c in migrations if not path_roles.is_test(c.path) and destructive.loses_data(c)
    ]


def _env_files(case: Case) -> list[str]:
    paths = dict.fromkeys(
        [*(path for c in case.changes for path in (c.old_path, c.path)), *case.ignored_env]
    )
    return [path for path in paths if path_roles.is_env(path) and not path_roles.is_test(path)]


def _widely_called(breaking: bool) -> Callable[[Case], list[str]]:
    def names(case: Case) -> list[str]:
        changed = signatures.changed(case.changes).items()
        return [
            name
            for name, kind in changed
            if kind is breaking and len(case.callers.get(name, ())) >= MANY_CALLERS
        ]

    return names


class Rule(NamedTuple):
    finds: Callable[[Case], list[str]]
    says: str
    auditor: str = ""  # the role that it calls in
    stops: bool = False  # a signal: the user is asked before the audit


RULES = (
    Rule(_untested_auth, "Auth or session code changed with no test: {}.", "security", stops=True),
    Rule(
        _destructive_migrations,
        "A destructive migration can lose data: {}.",
        "security",
        stops=True,
    ),
    Rule(_env_files, "An environment file changed: {}.", "security", stops=True),
    Rule(
        _widely_called(True),
        "A signature with six or more callers changed: {}.",
        "architect",
        stops=True,
    ),
    Rule(
        _widely_called(False),
        "A signature with many callers changed, in a way that keeps their calls valid: {}.",
    ),
    Rule(lambda case: grounds(case.request), "The request is about {}."),
    Rule(_auth, "Auth or session code changed: {}.", "security"),
    Rule(_on(PAYMENTS), "Payment code changed: {}.", "security"),
    Rule(_on(MIGRATIONS), "Migration code changed: {}."),
    Rule(
        lambda case: [c.path for c in _product(case) if re.search(_SHARED, c.path)],
        "Shared code changed: {}.",
    ),
    Rule(_untested, "Code changed, and no test was added or changed: {}."),
)


def assessed(case: Case) -> list[tuple[Rule, str]]:
    """Each rule that applies, with its sentence. The same change always gives the same sentences."""
    found = ((rule, rule.finds(case)) for rule in RULES)
    return [(rule, rule.says.format(some(sorted(names)))) for rule, names in found if names]


def in_plan(text: str) -> list[str]:
    """The fifth signal, which comes before any edit."""
    return [
        f"The plan has a destructive command: `{command}`."
        for command in destructive.commands(text)
    ]
