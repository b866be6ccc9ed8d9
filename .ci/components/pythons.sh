# The oldest Python that is supported, the newest there is, and one that is too old.
for version in 3.8 3.9 3.15; do
  micromamba create -q -y -p "$scratch/python$version" -c conda-forge "python=$version" >/dev/null
done
export ENSEMBRA_TEST_OLD_PYTHON=$scratch/python3.8/bin/python
