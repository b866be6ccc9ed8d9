# Git LFS from conda-forge, and the two usual managers of git hooks.
micromamba create -q -y -p "$scratch/git-lfs" -c conda-forge git-lfs
export ENSEMBRA_TEST_GIT_LFS=$scratch/git-lfs/bin/git-lfs
"$ENSEMBRA_VENV/bin/python" -m venv "$scratch/pre-commit"
"$scratch/pre-commit/bin/pip" install -q pre-commit
export ENSEMBRA_TEST_PRE_COMMIT=$scratch/pre-commit/bin/pre-commit
mkdir -p "$scratch/husky"
npm install --silent --prefix "$scratch/husky" husky@9
export ENSEMBRA_TEST_HUSKY=$scratch/husky/node_modules/.bin/husky
export ENSEMBRA_TEST_HUSKY_PATH=$(dirname "$(command -v node)"):/usr/bin:/bin
# A git that knows hooks in its configuration.
micromamba create -q -y -p "$scratch/new-git" -c conda-forge 'git>=2.54'
export ENSEMBRA_TEST_NEW_GIT=$scratch/new-git/bin/git
