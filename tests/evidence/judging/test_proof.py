"""Which checks may prove a change."""

import pytest

from ensembra.evidence.finding.programs import may_run_tests, steps

TESTS = r"""
pytest
python3 -m pytest -q tests/lint
.venv/bin/python -m unittest discover -s tests
pytest --mypy -k lint
python3 manage.py test
python3 -B check_cart.py
python3 tests/test_lint.py
python3 -c "import shop.cart"
./blackbox.sh
./build.sh test
CI=1 LINT=off npx jest lint
uv run --group lint pytest
npm test
npm run test:unit
npm run lint-and-test
npm run ci
make
make check
make lint test
make -C lint test
tox
tox -e lint,py39
go test ./lint/...
cargo test --features fmt
./gradlew clean build
mvn clean install
bundle exec rspec spec/format
ruff check . && pytest
mypy shop; pytest | tee log
cd "my project" && python3 -m pytest
sh -c 'ruff check . && pytest'
pytest -k "unclosed
"""
NO_TESTS = r"""
python3 -m mypy --strict shop tests
mypy tests
ruff check src tests
.venv/bin/flake8 tests
.venv\Scripts\mypy.exe tests
"/opt/my tools/mypy" tests
MYPYPATH=tests mypy shop
env TESTING=1 timeout 60 pyright tests
python3 -m compileall tests
uv run mypy tests
uv run --with pytest --group test mypy tests
poetry run pylint tests
npx eslint test/
npx --yes tsc@latest -p tsconfig.test.json
pnpm exec prettier --check test
npm run lint -- tests
npm run lint:tests
npm run test:types
npm run type-check
npm --prefix tests run lint
npm ci && npm run build
yarn typecheck
make lint TARGET=tests
make -j 4 -C tests lint typecheck 2>&1
tox run -e lint,mypy
./scripts/lint.sh tests
./run.sh lint
go vet ./test/...
cargo clippy --tests
cargo check --tests
./gradlew compileTestJava
bundle exec rubocop test
docker run --rm app:latest mypy tests
cd tests && mypy . > test.log
(ruff check tests; mypy tests) | tee tests.log
mypy $(git ls-files tests) tests
git ls-files tests | xargs mypy
bash -lc 'cd tests && mypy .'
if test -d tests; then mypy tests; fi
test -f tests/test_cart.py
"""


@pytest.mark.parametrize("command", [*TESTS.strip().splitlines(), "mypy shop\npytest"])
def test_a_test_runner_or_an_unknown_program_may_prove_a_change(command):
    assert any(map(may_run_tests, steps(command)))


@pytest.mark.parametrize("command", [*NO_TESTS.strip().splitlines(), "mypy \\\n tests", ""])
def test_a_program_that_only_reads_the_tests_proves_nothing(command):
    assert not any(map(may_run_tests, steps(command)))
