# Debian's RSpec and PHPUnit, whose results the checks read. Minitest comes with Ruby.
if ! command -v rspec >/dev/null || ! command -v phpunit >/dev/null; then
  [ "$(id -u)" = 0 ] && as_root= || as_root=sudo
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends ruby-rspec phpunit >/dev/null
fi
mkdir "$scratch/ruby-and-php"
for name in ruby rspec php phpunit; do
  ln -s "$(command -v "$name")" "$scratch/ruby-and-php/$name"
done
export ENSEMBRA_TEST_RUBY_AND_PHP=$scratch/ruby-and-php
