"""A name or a place gives a password away, and ordinary code stays."""

import pytest

from ensembra.redact import redact, secrets_in, without_placeholders
from tests.redact.samples import HEX, NOISE, ORDINARY, REDACTED, WORD, hidden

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
    *(('password = "@"', word) for word in ("keyboard", "Passport", "author", "Sonnenblüte")),
    *(("DB_PASSWORD: @", word) for word in ("correcthorse", "Sunshine", "CorrectHorse", "root")),
    *(("password: @", word) for word in ("monkey", "passw0rd", "mypassword", "correct_horse")),
    *(("password = @", word) for word in ("sunshine", "CorrectHorse", "passw0rd", "iloveyou!")),
    ('{"password": "@"}', "Sunshine"),
    ('password = "@"', "CORRECT_HORSE"),
    ("DB_PASSWORD=@", "iloveyou!"),
    ("JWT_SECRET: @", "supersecret"),
    ("db: {user: bob, password: @}", "sunshine"),
    ("requirepass @", "sunshine"),
    *((f"{name}_password: @", "Sunshine") for name in ("exchange", "vcenter", "terraform")),
    *((f"DB_PASSWORD_{ending}: @", "Sunshine") for ending in ("2", "PROD")),
    *(('password = "@"', word) for word in ("street-cred", "StreetCred")),
    *(("password: @", word) for word in ("Sandiego", "Enclave")),
    *((f"password: @\n{line}", "Sunshine") for line in (".deploy-job:", "...", "# Sunshine")),
    *((f"{quoting}  password: @", "sunshine") for quoting in ("ci/app.yml:3:", "E ", "db-1 | ")),
    ("password = @ ; until May", "sunshine"),
    ("[client]\n# For correct_horse,\nuser = ann\npassword = @", "correct_horse"),
    ("7| +[mail]\r\n8| +password = @\r", "correctHorse"),
    ("postgres://app:@\0db/shop", "dragon.fly"),
    ("user,pwd\nann,@", "swordfish"),
    ("PGPASSWORD=@ psql shop", "hunter22"),
    *(('#password="@"', word) for word in ("swordfish", "ngModel99", "matRocks")),
    ('password="@"', "ngModel"),
    ("PASSWORD=${PASSWORD:-@}", "swordfish"),
    ("PASSWORD=${PASSWORD:@}", "?hunter22"),
    *(("PASSWORD=@", word) for word in ("${PW?}hunter22", "x9${K?dQ", "${K?9dQ2x")),
    ("PASSWORD=${PW?Variable not set} DB_PASSWORD=@", "hunter22"),
    *(("Your password @ was reset", word) for word in ("dragon&apos;s", "couldn&apos;t99")),
    ("<password>@</password>", "couldn&apos;t"),
    ('İİİ password = "@"', "hunter2"),
]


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
    "text",
    ["user, password,\nhostname, timeout,", "| Option | Password |\n|---|---|\n| ssh | required |"],
)
def test_arguments_and_descriptions_are_no_column_of_passwords(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "def sign_in(typed):\n    password = typed",
        "for guess in guesses:\n    user.password = guess",
        "const form = {\n  password: vine\n    .string(),\n}",
        "(given) => send({ user, password: given })",
        "[Fact]\nvoid Works() {\n    password = user_input\n}",
        "rows = table[name]\npassword = user_input",
        "from vault import Box, Sealed\nclass User:\n    password: Sealed",
        "class User:\n    password: Sealed\n    former: list[Sealed]",
        "[ca]\nprivate_key = $dir/private/cakey.pem # The key",
    ],
)
def test_a_variable_in_the_place_of_a_password_stays(text):
    assert redact(text) == text


def test_numbered_code_is_no_table_and_a_numbered_table_still_is_one():
    code = "2|     return password\n3| while waiting:\n4|     continue\n5|     self.count+=1\n"
    assert redact(code) == code
    for start, mark in (("", ","), ("", " | "), (" ", " | "), ("  | ", " | ")):
        table = f"1| {start}user{mark}password\n2| {start}ann{mark}greengages\n"
        assert without_placeholders(redact(table)) == table.replace("greengages", "")


@pytest.mark.parametrize(
    "text",
    [
        "PASSWORD=${PASSWORD?Variable not set}",
        "      - FIRST_SUPERUSER_PASSWORD=${FIRST_SUPERUSER_PASSWORD?Variable not set}",
        "PASSWORD=${PW?Variable not set}",
        'PASSWORD="${PW?not set}"',
        "PASSWORD=${PASSWORD:?required}",
        "postgres://app:${PASSWORD?required}@db/shop",
        '#password="ngModel"',
        "<input #confirmPassword='ngModel' #pwd=\"matInput\" required>",
        "Your password couldn&apos;t be reset",
        "Your password couldn&#39;t be reset",
        "<p>The password isn&#x27;t valid</p>",
        'error: "Passwords don&rsquo;t match"',
        "Enter the password you&apos;ve chosen",
    ],
)
def test_required_variables_template_references_and_contractions_stay(text):
    assert redact(text) == text
    assert secrets_in(text) == []
