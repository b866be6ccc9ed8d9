import base64
import hashlib
import random

import pytest

from ensembra.redact import (
    REDACTED,
    is_secret_file,
    keyless_environment,
    redact,
    redact_all,
    secrets_in,
)

# Built here, so that no scanner takes this file for a leak.
NOISE = base64.b64encode(b"".join(hashlib.sha256(bytes([n])).digest() for n in range(7))).decode()
WORD = "".join(filter(str.isalnum, NOISE))
BODY = [NOISE[start : start + 64] for start in range(0, 256, 64)] + ["Qk9E8w=="]
KEY = ["-----BEGIN RSA PRIVATE " + "KEY-----", *BODY, "-----END RSA PRIVATE " + "KEY-----"]
JWT = f"eyJ{WORD[:30]}.eyJ{WORD[30:70]}.{WORD[70:113]}"
TOKENS = [
    *(
        start + WORD[:36]
        for start in ("AIza", "AQ.", "sk-", "sk-ant-api03-", "ghp_", "github_pat_", "glpat-", "hf_")
    ),
    *(start + WORD[:36] for start in ("xoxb-", "sk_live_", "npm_", "ya29.", "pypi-AgE")),
    "AKIA" + WORD[:16].upper(),
    JWT,
]
HIDDEN = [
    ('password = "@"', "swordfish"),
    ("password = '@'", "correct horse battery"),
    ('password: str = "@"', "hunter2"),
    ('password = "@"', 'say \\"friend\\" 2'),
    ('password = """@"""', "hunter2"),
    ("SESSION_SECRET=@ run", WORD * 3),
    ('{"db_password": "@"}', "p@ss w0rd!"),
    ('"{\\"password\\": \\"@\\"}"', "hunter2"),
    ('if password == "@":', "letmein"),
    ("'secret' => '@',", "s3cr3t-value"),
    ('apiKey := "@"', "abcdef123456"),
    ('os.environ["API_KEY"] = "@"', "abcdef123456"),
    ('os.getenv("DB_PASSWORD", "@")', "k3Jd9sLq2x"),
    ('SECRET_KEY = "@"', "django-insecure-8#k(2!x)_w@9z"),
    ('PASSWORD_PROD = "@"', WORD[:24]),
    ("DB_PASSWORD=@", "swordfish"),
    ("export DB_PASS=@ && run", "hunter2"),
    ("  POSTGRES_PASSWORD: @", "swordfish"),
    ("password: @\r", "swordfish"),
    ("password = @", "hunter2"),
    ("aws_secret_access_key = @", NOISE[:40]),
    ("mysql --password=@ shop", "hunter2"),
    ("Server=db;Password=@;Pooling=true", "Tr0ub4dor"),
    ("GET /hook?token=@&page=2", WORD[:20]),
    ('token_url = "https://host/?token=@"', WORD[:20]),
    ("<password>@</password>", "swordfish"),
    ("Authorization: Bearer @", WORD[:30]),
    ("Authorization: Basic @", "dXNlcjpwYXNzd29yZA=="),
    ("postgres://app:@" + "\0db.internal/shop", "hunter2"),
    ("redis://:@" + "\0cache:6379", "with@sign"),
    ('İİİ password = "@"', "hunter2"),
]
ORDINARY = """\
token = parse(x)
def login(user, password: str, secret: bytes32, token: Optional[str] = None) -> Token:
password: str
password: string
    password: SecretStr
authenticate(password=password1, token=self.token, api_key=settings.API_KEY_V2)
secret = sha256_digest
password = getpass("Password: ") or ask("again")
url = "?token=" + token + "&password="+typed+"&x"
token = "identifier"
token_type = "bearer"
TOKEN_URL = "https://example.com/oauth2/token"
fields = ("password", "email2024")
{"password": "Password", "wrong_password": "That is not right."}
password = os.environ["DB_PASSWORD"]
API_KEY = "${API_KEY}"
DB_PASSWORD=$DB_PASSWORD
Config(SECRET_KEY=value)
dsn = f"postgres://{user}:{password}@{host}/db"
max_tokens = 100000000
passed = "all of them"
if pem.startswith("-----BEGIN PRIVATE KEY-----"): return load(pem)
pem = "-----BEGIN PRIVATE KEY-----\\n" + body + "\\n-----END PRIVATE KEY-----"
class="sk-loading-spinner-extra-large" id="task-1234567890-abcdefghij-12345"
ticket 270101-3fa9-8c41d2e07b65, tree 4b825dc642cb6eb9a060e54bf8d69288fbee4904
e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
http://localhost:8080/users/a@b.example
A bearer authentication scheme needs a token: the server checks it.
"""


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_is_hidden_and_reported_wherever_it_stands(token):
    text = f"first\nuse({token!r})\n\\n{token} 끝"
    assert redact(text) == f"first\nuse('{REDACTED}')\n\\n{REDACTED} 끝"
    assert [line for line, _ in secrets_in(text)] == [2, 3]
    assert secrets_in(redact(text)) == []


@pytest.mark.parametrize(("line", "value"), HIDDEN)
def test_only_the_value_of_a_password_is_hidden(line, value):
    def holding(text):
        return "a\n" + line.replace("@", text).replace("\0", "@") + "\nb"

    assert redact(holding(value)) == holding(REDACTED)


@pytest.mark.parametrize("line", ORDINARY.splitlines())
def test_ordinary_code_stays_readable(line):
    assert redact(line) == line
    assert secrets_in(line) == []


@pytest.mark.parametrize(
    "form", ["{}", "+{}", "-{}", "12| {}", "  7| +{}", "    {}\r", '    "{}\\n" +', "# {}"]
)
def test_a_private_key_loses_its_body_and_keeps_its_lines(form):
    def shown(lines):
        return "\n".join(["before", *map(form.format, lines), "after"])

    assert redact(shown(KEY)) == shown([KEY[0], *[REDACTED] * len(BODY), KEY[-1]])
    assert secrets_in(shown(KEY)) == [(3, "private key")]


@pytest.mark.parametrize("form", ["{}", "+{}", "12| {}"])
@pytest.mark.parametrize("lines", [KEY[:3], KEY[2:], KEY[2:4], [*KEY[:2], BODY[1][:9]]])
def test_a_private_key_that_is_cut_off_is_still_hidden(form, lines):
    expected = [line if line.startswith("-----") else REDACTED for line in lines]
    assert redact("\n".join(map(form.format, lines))) == "\n".join(map(form.format, expected))


def test_a_private_key_in_one_json_string_or_with_headers_is_hidden():
    encrypted = [KEY[0], "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", "", *KEY[1:]]
    for text in ("\\n".join(KEY), " ".join(KEY), "\n".join(encrypted)):
        assert not any(line in redact(text) for line in BODY)


def test_stand_ins_are_hidden_but_block_nothing():
    text = (
        'key = "AKIAIOSFODNN7EXAMPLE"\npassword = "hunter2"\nurl = "postgres://app:app@localhost"\n'
    )
    assert redact(text).count(REDACTED) == 3
    assert secrets_in(text) == []
    assert secrets_in(f'\npassword = "{WORD[:20]}"') == [(2, "hard-coded password")]


def test_any_mixture_keeps_its_lines_and_is_settled_in_one_pass():
    pieces = [
        *TOKENS,
        *KEY,
        *ORDINARY.split(),
        REDACTED,
        *"\n\n\n\"'=:@ ",
        "password",
        "://",
        "\\n",
    ]
    chance = random.Random(1)
    for _ in range(2000):
        text = "".join(chance.choices(pieces, k=12))
        once = redact(text)
        assert redact(once) == once
        assert once.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "unit", ["a", "eyJ", "sk-", "://a:", "password=", 'token="', " ", KEY[0], "1|", "bearer 1"]
)
def test_a_very_long_line_is_no_trap(unit):
    # A search that took the square of the length would not finish.
    assert redact(f"{KEY[0]} key {unit * (300_000 // len(unit))}\n{JWT}").endswith(f"\n{REDACTED}")


def test_every_string_of_a_json_value_is_redacted():
    assert redact_all({"a": [JWT, 1, (None, JWT)]}) == {"a": [REDACTED, 1, [None, REDACTED]]}


def test_secret_files_are_known_by_name():
    secret = [
        ".env",
        "app/.env.local",
        "prod.env",
        "a\\id_rsa",
        "tls/server.PEM",
        ".npmrc",
        "config/secrets.yml",
    ]
    plain = [
        ".env.example",
        ".env.local.sample",
        "id_rsa.pub",
        "environment.py",
        "keys.py",
        "credentials.py",
    ]
    assert list(filter(is_secret_file, secret + plain)) == secret


def test_programs_lose_provider_keys_and_keep_what_the_project_needs(monkeypatch):
    ours = [
        "ENSEMBRA_GEMINI_API_KEY",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "CLAUDE_CODE_OAUTH_TOKEN",
    ]
    ours += ["GEMINI_API_KEY", "GOOGLE_API_KEY", "OPENAI_API_KEY", "CLAUDE_PLUGIN_OPTION_ANYTHING"]
    theirs = ["SECRET_KEY", "DB_PASSWORD", "GOOGLE_MAPS_API_KEY", "TOKENIZERS_PARALLELISM"]
    for name in ours + theirs:
        monkeypatch.setenv(name, "x")
    assert [name for name in ours + theirs if name in keyless_environment()] == theirs
