# Wine, with Python and Node for Windows, and a git.exe that hands its work to this machine's git.
if ! command -v wine >/dev/null || ! command -v x86_64-w64-mingw32-gcc >/dev/null; then
  [ "$(id -u)" = 0 ] && as_root= || as_root=sudo
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    wine wine64 gcc-mingw-w64-x86-64-win32 >/dev/null
fi
export ENSEMBRA_TEST_WINE=$scratch/wine
micromamba create -q -y -p "$ENSEMBRA_TEST_WINE/python" -c conda-forge --platform win-64 python=3.11 >/dev/null
micromamba create -q -y -p "$ENSEMBRA_TEST_WINE/node" -c conda-forge --platform win-64 nodejs=22 >/dev/null
# micromamba makes a `lib` beside Python's `Lib`, and Windows could not tell the two apart.
rm -rf "$ENSEMBRA_TEST_WINE/python/lib"
"$ENSEMBRA_VENV/bin/pip" install -q --target "$ENSEMBRA_TEST_WINE/python/Lib/site-packages" \
  pytest pytest-timeout pytest-xdist colorama
mkdir "$ENSEMBRA_TEST_WINE/git"
x86_64-w64-mingw32-gcc -municode -O1 -o "$ENSEMBRA_TEST_WINE/git/git.exe" .ci/wine/git.c -lws2_32
