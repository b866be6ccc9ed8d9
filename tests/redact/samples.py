"""Made-up secrets, and ordinary code that resembles them."""

import base64
import hashlib

from ensembra.redact import redact, without_placeholders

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
password: Wachtwoord
{"password": "Contraseña", "show_password": "Anzeigen"}
    password: CharField
    password: Incomplete
    password: Boolean!
    password int64
- password reset
password = creds
errors = {"password": "Missing"}
{"signup_form_password": "Cyfrinair", "confirmPassword": "Bevestigen"}
update_password: on_create
    secret: Uint8Array
password = user_input
password = None
password: new_password
password = "DB_PASSWORD"
    password: A word known only to the owner
password: Keep it somewhere safe
raise ValueError("password=abc is too short")
DB_PASSWORD=settings.database
A bearer authentication scheme needs a token: the server checks it.
"""


def hidden(text):
    return without_placeholders(redact(text), REDACTED)
