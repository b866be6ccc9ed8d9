"""The risk table: what fires, and what must not."""

import pytest

from ensembra.pipeline.risk import parameters, rules
from ensembra.pipeline.risk.file_change import Change, Hunk


def change(path, new, old=""):
    before = old.splitlines()
    after = new.splitlines()
    return Change(
        path, "modified", path, before, after, [Hunk(range(len(before)), range(len(after)))]
    )


@pytest.mark.parametrize(
    "ground, requests",
    [
        (
            "auth",
            "fix Authentication|users get logged out|add OAuth2|rename checkPassword"
            "|JWT를 검증해|로그인이 안 돼요",
        ),
        (
            "auth",
            "let admins sign in|the refresh token expires early"
            "|비밀번호 재설정|return 403 when unauthorized",
        ),
        (
            "payments",
            "refund twice|customers are charged twice|Stripe webhook"
            "|결제 취소 버그|update billing_address",
        ),
        (
            "migrations",
            "write a migration|drop the legacy users table"
            "|add an email column to the users table|컬럼 삭제",
        ),
        (
            None,
            "show the author|fix the tokenizer|authority names|count tokens"
            "|add a striped table|git checkout fails",
        ),
        (
            None,
            "fix logging|add a column to the CSV|이게 버그인가요|토큰화 속도 개선"
            "|parse the payload|update AUTHORS",
        ),
    ],
)
def test_requests_are_placed_on_their_ground(ground, requests):
    for request in requests.split("|"):
        assert rules.grounds(request) == ([ground] if ground else []), request


@pytest.mark.parametrize(
    "changes, word",
    [
        ([change("app/auth/views.py", "ok = True")], "no test"),
        (
            [change("app/views.py", "def edit(): ...", "@login_required\ndef edit(): ...")],
            "no test",
        ),
        ([change("app/session.py", "ok = True"), change("tests/test_it.py", "assert ok")], None),
        (
            [
                change("app/auth.py", "# A comment."),
                change("app/authors.py", "x = 1"),
                change("docs/auth.md", "x"),
            ],
            None,
        ),
        ([change("app/migrations/0002.py", "migrations.RemoveField(")], "destructive"),
        ([change("db/002.sql", "alter table users drop column email;")], "destructive"),
        ([change("migrations/2.js", "exports.up = k => k.schema.dropTable('a')")], "destructive"),
        (
            [
                change(
                    "alembic/2.py",
                    "def upgrade():\n  op.create_table()\ndef downgrade():\n  op.drop_table('a')",
                )
            ],
            None,
        ),
        (
            [
                change("db/2.down.sql", "DROP TABLE a;"),
                change("db/3.sql", "DELETE FROM a\nWHERE id = 1;"),
            ],
            None,
        ),
        ([change("config/.env.production", "")], "environment"),
        ([change(".env.example", "A="), change("src/.env.ts", "// types")], None),
    ],
)
def test_a_run_stops_for_danger_alone(changes, word):
    stops = [sentence for rule, sentence in rules.assessed(rules.Case(changes)) if rule.stops]
    assert [word in sentence for sentence in stops] == ([True] if word else [])


@pytest.mark.parametrize(
    "path, old, new, breaks",
    [
        ("a.py", "def f(a):", "def f(a, b):", True),
        ("a.py", "def f(a, b):", "def f(b, a):", True),
        ("a.py", "def f(a, b=1):", "def f(a, *, b=1):", True),
        ("a.py", "def f(a, **more):", "def f(a, b=(1, 2), **more):", False),
        (
            "a.py",
            "def f(a, b=1):",
            "def f(\n    a: dict[str, int],  # why, not\n    b: int = 2,\n) -> int:",
            None,
        ),
        (
            "a.ts",
            "export const f = (a: X) => 1",
            "export const f = (a: X, b?: Map<A, B>) => 1",
            False,
        ),
        ("a.pyi", "def f(a: int): ...", "def f(a: float): ...", None),
        ("a.pyi", "def f(a: int): ...", "def f(a: int, b: int): ...", True),
        ("a.go", "func (s *S) f(a int) {", "func (s *S) f(a string) {", True),
        ("a.rs", "pub fn f<T>(a: T) {", "pub fn f<T>(a: T, b: u8) {", True),
        (
            "A.java",
            "  public int f(int a) {",
            "  public int f(int a) {\n  public int f(int a, int b) {",
            None,
        ),
    ],
)
def test_new_parameters_break_only_if_old_calls_may_fail(path, old, new, breaks):
    assert parameters.changed([change(path, new, old)]).get("f") is breaks


def test_six_callers_stop_and_five_do_not():
    changes = [change("a.py", "def f(a, b):", "def f(a):")]
    cases = [rules.Case(changes, callers={"f": ["b.py:1"] * number}) for number in (5, 6)]
    assert [any(rule.stops for rule, _ in rules.assessed(case)) for case in cases] == [False, True]


@pytest.mark.parametrize(
    "stops, steps",
    [
        (
            1,
            "Run `rm -rf data/`|git push origin main --force|DROP TABLE users;"
            "|terraform destroy|rm -rf build /srv",
        ),
        (1, "git reset --hard origin/main|`DELETE FROM orders`|rm -f -r uploads"),
        (
            0,
            "Run `rm -rf node_modules dist`|Do not run `git reset --hard`"
            "|git push --force-with-lease|rm old.txt",
        ),
        (
            0,
            "Truncate the title|Delete from the list|Add a drop-down"
            "|DELETE FROM a WHERE id = 1|rm -rf build and retry",
        ),
    ],
)
def test_a_destructive_command_in_the_plan_stops_the_run(stops, steps):
    for step in steps.split("|"):
        assert len(rules.in_plan(f"1. {step}\n")) == stops, step


def test_a_call_of_another_function_with_the_same_common_name_is_no_caller():
    texts = {
        "a.py": "from app import stock\nstock.write(1)\nfile.write(1)\n"
        "open(x).write(1)\nsave = stock.write",
        "b.py": "from app.stock import write\nwrite(1)",
        "c.py": "from os import write\nwrite(1)",
    }
    changes = [change("app/stock.py", "def write(a, b):", "def write(a):")]
    uses = ["a.py:2", "a.py:3", "a.py:4", "a.py:5", "b.py:2", "c.py:2"]
    assert parameters.calls(changes, "write", uses, texts.get) == ["a.py:2", "b.py:2"]


@pytest.mark.parametrize(
    "path, line",
    [
        ("auth.c", "#define ADMIN 1"),
        ("auth.c", "*p = 0;"),
        ("auth.c", "--attempts;"),
        ("auth.c", "/* for now */ allowed = 1;"),
        ("auth.rs", '#[cfg(feature = "open")]'),
        ("auth.js", "#secret = 1;"),
        ("auth.php", "#[IsGranted('ADMIN')]"),
        ("auth.py", "*roles,"),
        ("auth.sh", "--insecure"),
        ("auth.sh", "*) allow ;;"),
    ],
)
def test_code_that_looks_like_another_languages_comment_fires_a_rule(path, line):
    risks = rules.assessed(rules.Case([change(path, line)]))
    assert risks[0].sentence == f"Auth or session code changed with no test: {path}."


@pytest.mark.parametrize(
    "path, comment",
    [
        ("auth.c", "// One.\n/* Two. */\n/**\n * Three.\n *\n */"),
        ("auth.py", "#One."),
        ("auth.php", "# One.\n// Two."),
        ("auth.sh", "# One."),
        ("auth.sql", "-- One.\n/* Two. */"),
        ("auth.lua", "-- One."),
        ("auth.scala", "// One."),
        ("auth.tf", "# One.\n// Two."),
        ("auth.ml", "(* One.\n * Two.\n *)"),
        ("auth.bat", "REM One.\n:: Two."),
    ],
)
def test_a_comment_in_the_files_own_language_fires_no_rule(path, comment):
    assert rules.assessed(rules.Case([change(path, comment)])) == []
