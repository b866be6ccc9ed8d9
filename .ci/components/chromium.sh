# Debian's Chromium, for the page that `ensembra show --html` writes.
if ! command -v chromium >/dev/null; then
  [ "$(id -u)" = 0 ] && as_root= || as_root=sudo
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
fi
ENSEMBRA_TEST_CHROMIUM=$(command -v chromium)
export ENSEMBRA_TEST_CHROMIUM
