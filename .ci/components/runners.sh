# Real test runners and linters, whose reports the checks read. Tests get them on a PATH of their own.
runners=$scratch/runners
python3 -m venv "$runners/py"
"$runners/py/bin/pip" install -q pytest pytest-xdist pytest-cov django ruff flake8 pylint mypy black
npm install --silent --prefix "$runners" vitest@4 jest@30 mocha eslint typescript prettier @biomejs/biome pyright bun pnpm@10
micromamba create -q -y -p "$runners/go" -c conda-forge go-nocgo >/dev/null
micromamba create -q -y -p "$runners/rust" -c conda-forge rust >/dev/null
mkdir "$runners/bin"
for name in node npm cc ld as timeout; do
  ln -s "$(command -v "$name")" "$runners/bin/$name"
done
export ENSEMBRA_TEST_RUNNERS=$runners
