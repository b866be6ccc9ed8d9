import base64
import hashlib
import random
import subprocess
import sys

import pytest

from ensembra.redact import (
    has_placeholder,
    is_secret_file,
    keyless_environment,
    redact,
    redact_all,
    secrets_in,
    without_placeholders,
)
from tests.support.projects import ROOT

REDACTED = "[REDACTED]"

# Built here, so that no scanner takes this file for a leak.
NOISE = base64.b64encode(b"".join(hashlib.sha256(bytes([n])).digest() for n in range(7))).decode()
WORD = "".join(filter(str.isalnum, NOISE))
HEX = hashlib.sha256(b"").hexdigest()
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
    ('"password" : "@"', "swordfish"),
    ('password: Optional[str] = "@"', "swordfish"),
    ("run --password @ --host db", "hunter2"),
    ("curl -u admin:@ https://host", "swordfish"),
    ("mysql -u root -p@ shop", "swordfish"),
    ('get(url, auth=("admin", "@"))', "swordfish"),
    ("smtp://me\0example.com:@\0host", "swordfish"),
    ('dsn = "root:@\0tcp(db:3306)/app"', "swordfish"),
    ('- name: DB_PASSWORD\n  value: "@"', "swordfish"),
    ('{"value": "@", "name": "DB_PASS"}', "swordfish"),
    ('<add key="DbPassword" value="@" />', "swordfish"),
    ('variable "db_password" {\n  default = "@"\n}', "swordfish"),
    ("password: >-\n  @", "swordfish"),
    ("  POSTGRES_PASSWORD: @", "aB3(kLm9xQ2wZ7"),
    ("spring.datasource.password=@", "correcthorsebattery"),
    ("ENV DB_PASSWORD @", "swordfish"),
    ("const password = process.env.DB_PASSWORD || '@';", "swordfish"),
    ("const clientSecret =\n  '@';", "swordfish"),
    ("CREATE USER app WITH PASSWORD '@';", "swordfish"),
    ("kind: Secret\ndata:\n  root: @", "c3dvcmRmaXNo"),
    ("user,password\nann,@", "hunter22"),
    ('server.login("ann", "@")', "swordfish"),
    ('OPENAI_KEY = "@"', HEX[:32]),
    ('client = Client("@")', WORD[:32]),
    ("client.run('@')", f"M{WORD[:25]}.{WORD[30:36]}.{WORD[40:78]}"),
    ("| Service | Password |\n|---|---|\n| Grafana | @ |", "amber-tiger-maple"),
    ("9| +user,password\n10| +ann,@", "swordfish"),
    ("9| +kind: Secret\n10| +data:\n11| +  root: @", "c3dvcmRmaXNo"),
    ("INSERT INTO users (name, at, password)\nVALUES ('a, b', now(), '@');", "swordfish"),
    ("cy.get('#password').type('@');", "swordfish"),
    ("net use Z: \\\\files\\share /user:CORP\\backup @", "swordfish"),
    ('password = "@"', "summer.time"),
    ('password = "@"', "Monkey"),
    ('password = "@"', "Correct Horse Battery"),
    ('password = "@"', "пароль-зима"),
    ("DB_PASSWORD=@", "rootpassword"),
    ("SMTP_PASSWORD=@", "qzkd hwpe mvnr tbxa"),
    ("mnemonic: @", " ".join(["amber", "tiger", "maple"] * 4)),
    ('API_KEYS = [\n  "@",\n  "@",\n]', HEX[:40]),
    ("DB_PASSWORD=@", "my dog has fleas"),
    ("  POSTGRES_PASSWORD: @", "Summer in Paris!"),
    ("12| +password: @ # the database", "open sesame"),
    ("password = @\r", "correct horse battery"),
    ("spring.datasource.password=@", "My Dog Rex 2019"),
    ("wpa_passphrase=@", "Tr0ub4dor&3 horses"),
    ("Server=db;Password=@;Pooling=true", "blue moon rising"),
    ("<password>@</password>", "blue moon rising"),
    ("password: @", "john@home.net"),
    ('password = "@"', "P@ssw0rd.io"),
    ('password = "@"', "10.20.30.40"),
    ("DB_PASSWORD=@", "winter.is.coming"),
    ("password: @", "my.pass.word"),
    ("password: @", "big.pass.word"),
    ("password = @", "my.pass.word"),
    ("DB_PASSWORD=@", "my.pass.word"),
    ("password: @", "10.20.30.40"),
    ("password = @ # the database", "10.20.30.40"),
    ("password: @", "24.12.1990"),
    ("DB_PASSWORD=@", "correct horse_battery staple"),
    ("DB_PASSWORD=@", "correct horse$ battery staple"),
    ("DB_PASSWORD=@", "salt & pepper shaker"),
    ("DB_PASSWORD=@", "never go home again"),
    ("DB_PASSWORD=@ go test", "swordfish"),
    ("DB_PASSWORD=@", "the quick brown fox"),
    ("DB_PASSWORD=@", "my secret horse battery"),
    ("WIFI_PASSWORD=@", "a horse named Blue9x"),
    ("password: @", "welcome to the jungle"),
    ("password: @", "the quick brown fox"),
    ("password: @", "purple monkey dishwasher"),
    ("password: @", "my secret horse battery"),
    ("password: @", "correct horse_battery staple"),
    ("password: @", "Correct horse battery staple"),
    ("password: @", "grüne Äpfel schmecken gut"),
    ("Server=x;PWD=@;", "correct horse battery"),
    ("host=x;password=@;", "correct horse battery"),
    ("Server=x; Password=@", "correct horse battery"),
    ("Password=@;Server=x", "correct horse battery"),
    ("E   DB_PASSWORD=@", "correct horse battery"),
    ("deploy/app.conf:3:DB_PASSWORD=@", "correct horse battery"),
    ("  - 'DB_PASSWORD=@'", "correct horse battery"),
    ("PGPASSWORD=@ psql shop", "hunter22"),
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
credentials: 'omit',
interface Vault { token: ERC20Interface; }
    private_key: X25519Static,
client_secret = oauth2ClientV2
credentials: OAuth2PasswordRequestForm
if (typeof secret === 'string') {
    if password1 != password2:
FAQ.getQuestionsByCategory(id)
export const convertIPv4MappedIPv6ToIPv4 = 1
'password' => env('DB_PASSWORD'), 'port' => 5432,
{"jsonwebtoken": "^9.0.2-beta.1", "password": "Mot de passe"}
secret: "arn:aws:secretsmanager:us-east-1:123456789012:secret:db-AbC123"
--- PASS: TestLogin2024 (0.00s)
id = "550e8400-e29b-41d4-a716-446655440000"
uses: actions/checkout@8f4b7f84864484a7bf31766abe9204da3cbe65b3
"cookie": ["cookie@0.7.1", "sha512-6DnInpx7SJ2AK3+CTUE/ZM0vWTUboZCegxhC2xiIydHR9jNuTAASBrfEpHhi"]
assets/Xk9mQ2vLp8Zr4Ta1.png on claude/fix-cart-011CUoPZ8kP3x9AbCdEfGhJk
https://gateway.example.org/v1/9f86d081884c7d659a2feaa0c55ad015/shop/openai
_KEY_STORE = r"(?i)(?<!debug)\\.(?:p8|p12|pfx|ppk|jks|keystore|kdbx|key)$"
{"secret": "vault.json", "password": "newPassword", "api_key": "apikey"}
INSERT INTO users (name, password) VALUES (:name, :password), ('ann', crypt(typed));
cy.get('#password').type(typedPassword);
application_settings.base.DEFAULT_AUTHENTICATION_2
'password' => ['PGPASSWORD' => $connection['password']],
<path d="M0.85v-410ZM480-520l313.85-200h-627.7L480-520ZM160-662.3"/>
    password: the word with which to sign in
password: Kata sandi
login.password=Mot de passe
password = given if given else asked
password = await prompt
password: user.chosen
password: primary.database.password
password: errors.password.required
password = widget.entry.content
password = prefix + suffix
password = read_line from_terminal quietly
password: typed & trimmed
    password: credentials of the database user
    secret: The value shared with the server
current_password: Kata sandi saat ini
reset_password: Wachtwoord nu opnieuw instellen
secret: 1.2.3
    password: A word known only to the owner
password: Keep it somewhere safe
raise ValueError("password=abc is too short")
DB_PASSWORD=settings.database
A bearer authentication scheme needs a token: the server checks it.
"""


def hidden(text):
    return without_placeholders(redact(text), REDACTED)


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_is_hidden_and_reported_wherever_it_stands(token):
    text = f"first\nuse({token!r})\n\\n{token} 끝"
    assert hidden(text) == f"first\nuse('{REDACTED}')\n\\n{REDACTED} 끝"
    assert [line for line, _, _ in secrets_in(text)] == [2, 3]
    assert secrets_in(redact(text)) == []


@pytest.mark.parametrize(("line", "value"), HIDDEN)
def test_only_the_value_of_a_password_is_hidden(line, value):
    def holding(text):
        return "a\n" + line.replace("@", text).replace("\0", "@") + "\nb"

    assert hidden(holding(value)) == holding(REDACTED)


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

    assert hidden(shown(KEY)) == shown([KEY[0], *[REDACTED] * len(BODY), KEY[-1]])
    assert secrets_in(shown(KEY)) == [(3, "private key", True)]


@pytest.mark.parametrize("form", ["{}", "+{}", "12| {}"])
@pytest.mark.parametrize("lines", [KEY[:3], KEY[2:], KEY[2:4], [*KEY[:2], BODY[1][:9]]])
def test_a_private_key_that_is_cut_off_is_still_hidden(form, lines):
    expected = [line if line.startswith("-----") else REDACTED for line in lines]
    assert hidden("\n".join(map(form.format, lines))) == "\n".join(map(form.format, expected))


def test_a_private_key_in_one_json_string_or_with_headers_is_hidden():
    encrypted = [KEY[0], "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", "", *KEY[1:]]
    for text in ("\\n".join(KEY), " ".join(KEY), "\n".join(encrypted)):
        assert not any(line in redact(text) for line in BODY)


@pytest.mark.parametrize(
    "text",
    ["user, password,\nhostname, timeout,", "| Option | Password |\n|---|---|\n| ssh | required |"],
)
def test_arguments_and_descriptions_are_no_column_of_passwords(text):
    assert redact(text) == text


def test_stand_ins_are_hidden_but_block_nothing():
    text = (
        'key = "AKIAIOSFODNN7EXAMPLE"\npassword = "hunter2"\nurl = "postgres://app:app@localhost"\n'
    )
    assert hidden(text).count(REDACTED) == 3
    assert not any(each.is_sure for each in secrets_in(text))
    assert secrets_in(f'\npassword = "{WORD[:20]}"') == [(2, "hard-coded password", True)]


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
    "unit",
    [
        "a",
        "eyJ",
        "sk-",
        "://a:",
        "password=",
        'token="',
        " ",
        KEY[0],
        "1|",
        "bearer 1",
        "login(",
        "mysql ",
        "aB3!",
        "key,",
        "insert into a(password) values ('",
        "secret=['abcd',\"",
    ],
)
def test_a_very_long_line_is_no_trap(unit):
    # A search that took the square of the length would not finish.
    assert hidden(f"{KEY[0]} key {unit * (300_000 // len(unit))}\n{JWT}").endswith(f"\n{REDACTED}")


def test_every_string_of_a_json_value_is_redacted():
    shown = redact(JWT)
    assert has_placeholder(shown)
    assert redact_all({"a": [JWT, 1, (None, JWT)]}) == {"a": [shown, 1, [None, shown]]}


def test_a_random_id_or_path_survives_in_a_record_but_not_in_a_sentence():
    record = {"agent": WORD[:24], "path": f"uploads/{WORD[:24]}", "text": f"it is {WORD[:24]}"}
    assert redact_all(record) == {**record, "text": f"it is {redact(WORD[:24])}"}
    assert has_placeholder(redact(WORD[:24]))


def test_a_placeholder_follows_the_value_and_the_user(tmp_path, monkeypatch):
    line = 'password = "hunter2"'
    program = f"from ensembra.redact import redact; print(redact({line!r}), end='')"
    elsewhere = subprocess.check_output(
        [sys.executable, "-c", program], cwd=ROOT / "mcp-servers", text=True
    )
    assert redact(line) == elsewhere != redact(line.replace("2", "3"))
    monkeypatch.setenv("ENSEMBRA_HOME", str(tmp_path / "another"))
    assert redact(line) != elsewhere


@pytest.mark.parametrize(
    "line",
    [
        f'<assemblyIdentity publicKeyToken="{HEX[:16]}" />',
        f'apiKey: "pk_live_{WORD[:24]}"',
        f'apiKey: "AIza{WORD[:35]}", authDomain: "shop.firebaseapp.com"',
        f'"secret_key_base": "EJ[1:{NOISE[:60]}]"',
        f'url = "postgres://app:{WORD[:20]}@localhost/shop"',
        f'"hashed_secret": "{HEX[:40]}",',
        f"checksum/secret: {HEX}",
        'region = "ASIA' + 'PACIFICREGIONONE"',
    ],
)
def test_what_may_be_public_or_encrypted_is_never_sure(line):
    assert not any(each.is_sure for each in secrets_in(line))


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
        ".env.js",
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


@pytest.mark.parametrize(
    "path",
    [
        *(".env~", "api/#.env#", ".#.env", ".env.swp", "config/.secrets.yml.swo", "id_rsa.bak"),
        *("server.key.orig", "prod.tfvars.~2~", "secrets copy.json", "credentials (1).json"),
        *("prod.auto.tfvars.json", "terraform.tfstate.1700000000.backup", "id_ed25519_deploy"),
        *(".my.cnf", ".s3cfg", "home\\.docker\\config.json", "android/key.properties"),
        *("secrets.yml.2024-01-01", "secrets.yml.20240101T1200Z.bak", "server.key.1", "old.key"),
        *("secrets.bak.yml", "credentials_backup.json", "credentials-old.json", ".npmrc.copy"),
        *("credentials(1).json", "secrets.yml.original", "secrets_BACKUP_1234.yml", "backup.env"),
        *(
            "secrets_REMOTE_77.yml",
            "Copy of secrets.yml",
            "secrets - Copy (2).yml",
            "secrets 2.yml",
        ),
        *(".kube/config.bak", ".kube/config~", ".kube/.config.swp", ".kube.old/config"),
        *(".docker/config.json.bak", ".config/gh/hosts.old.yml", "a-firebase-adminsdk-123.json"),
    ],
)
def test_backups_and_the_sign_ins_of_tools_are_secret_files(path):
    assert is_secret_file(path)


@pytest.mark.parametrize(
    "path",
    [
        *(".env.example~", ".env.example.bak", ".env.js~", "main.py~", "my.cnf", "config.json"),
        *("id_rsa_deploy.pub", "secrets.py.orig", "id_rsa_test.go", "locales/en/auth.json"),
        *("credentials_old.py", "secrets.example.old.yml", "config.bak", ".kube/config.md"),
    ],
)
def test_what_only_resembles_those_is_read(path):
    assert not is_secret_file(path)


def test_numbered_code_is_no_table_and_a_numbered_table_still_is_one():
    code = "2|     return password\n3| while waiting:\n4|     continue\n5|     self.count+=1\n"
    assert redact(code) == code
    for start, mark in (("", ","), ("", " | "), (" ", " | "), ("  | ", " | ")):
        table = f"1| {start}user{mark}password\n2| {start}ann{mark}greengages\n"
        assert without_placeholders(redact(table)) == table.replace("greengages", "")
