"""One row for each ecosystem. `row.py` explains the columns."""

from ensembra.ecosystems.checked_only import CHECKED_ONLY
from ensembra.ecosystems.row import (
    BuiltIn,
    Ecosystem,
    Manifest,
    PackageManager,
    Packaging,
    Usual,
    Version,
)

# A Python requirement, such as `requests[socks] >=2.0,<3`.
REQUIREMENT = r"[A-Za-z][\w.\[\],-]{0,100}(?: ?[<>=!~^]=? ?[\w.*]{1,40},?){0,4}"


NODE = Ecosystem(
    "Node",
    packaging=Packaging(
        r"package\.json",
        r"[cm]?[jt]sx?|vue|svelte|astro",
        r"node|npm|pnpm|yarn|bun|vitest|jest|mocha|ava|tap|tape|uvu|jasmine|karma|ng|tsx"
        r"|ts-node|c8|nyc|borp|playwright|cypress|react-scripts|vue-cli-service",
    ),
    manifests=(Manifest(r"package\.json", syntax="json"),),
    versions=(Version("Node", r"\"engines\": ?\{[^}]{0,200}\"node\": ?\"([^\"]{1,60})"),),
    usual=(Usual("test", "package.json", r"\"test\"\s*:\s*\"(?!echo)", "hint", is_script=True),),
    built_in=(
        BuiltIn(
            r"(?:npm|pnpm|yarn|bun) (?:install|ci|i|pack|publish|audit|outdated|link)",
            r"package\.json",
        ),
        BuiltIn(r"node", r".*\.[cm]?js"),
    ),
    managers=(
        PackageManager("pnpm", ("pnpm-lock.yaml",), ("test",)),
        PackageManager("yarn", ("yarn.lock",), ("test",)),
        PackageManager("bun", ("bun.lock", "bun.lockb")),  # `bun test` is Bun's own test runner
        PackageManager("npm", ("package-lock.json", "npm-shrinkwrap.json"), ("test",)),
    ),
    manager_file="package.json",
    manager_field=r"\"packageManager\"\s*:\s*\"([a-z]+)",
)

MAKE = Ecosystem(
    "Make",
    usual=(Usual("make test", "Makefile", r"(?m)^test:", "hint"),),
    built_in=(BuiltIn(r"make", r"Makefile"),),
)

# The order is that in which commands are offered and shown. Where a usual check depends on more
# than a marker, `evidence/finding/candidates.py` has a function for it.
ECOSYSTEMS = (
    MAKE,
    NODE,
    Ecosystem(
        "Python",
        packaging=Packaging(
            r"pyproject\.toml|setup\.(?:py|cfg)|manage\.py|Pipfile|requirements\.txt|pytest\.ini"
            r"|tox\.ini",
            r"pyi?",
            r"py(?:thon[\d.]*)?|py\.?test|unittest|tox|nox|hatch|coverage|nose2|trial|.*\.py",
        ),
        manifests=(
            Manifest(r"pyproject\.toml|Pipfile", syntax="toml"),
            Manifest(r"setup\.py", syntax="setup.py", source_ending="setup.py"),
            Manifest(r"setup\.cfg", syntax="setup.cfg"),
            Manifest(r"requirements[\w.-]*\.txt", rf"^({REQUIREMENT})(?![\w+:])"),
        ),
        versions=(
            Version(
                "Python",
                r"(?m)(?:requires-python|python_requires|^python) ?= ?[\"']?"
                r"([<>=~^!]*[ \d][^\"'\n]{0,40})",
            ),
        ),
        usual=(
            Usual("python tests/runtests.py", "tests/runtests.py", use="hint"),
            Usual("python manage.py test", "manage.py", use="hint"),
            Usual("pytest", "pytest.ini", use="hint"),
            Usual("pytest", "conftest.py", use="hint"),
            Usual("pytest", "tests/conftest.py", use="hint"),
            Usual("pytest", "pyproject.toml", "pytest", "hint"),
            Usual("pytest", "setup.cfg", "pytest", "hint"),
            Usual("tox", "tox.ini", use="hint"),
        ),
        built_in=(
            BuiltIn(
                r"(?:uv )?pip3? install|uv (?:sync|lock|build|venv)|poetry (?:install|build)"
                r"|build|flit build",
                r"pyproject\.toml|setup\.py|setup\.cfg|requirements[\w.-]*\.txt",
            ),
            BuiltIn(
                r"venv \S+|(?:source|\.) \S+/activate|python3?|unittest(?: discover)?", r".*\.py"
            ),
            BuiltIn(r"pytest", r"conftest\.py|pytest\.ini|test_.*\.py|.*_test\.py"),
        ),
        test_ending=".py",
        fallback_hint="python -m unittest, or pytest",
    ),
    Ecosystem(
        "Rust",
        packaging=Packaging(r"Cargo\.toml", r"rs", r"cargo", is_built_whole=True),
        manifests=(Manifest(r"Cargo\.toml", syntax="toml"),),
        versions=(
            Version("Rust", r"(?m)^rust-version ?= ?\"([\d.]+)"),
            Version("Rust edition", r"(?m)^edition ?= ?\"(\d+)"),
        ),
        usual=(
            Usual("cargo test --workspace", "Cargo.toml", r"(?m)^\[workspace\b"),
            Usual("cargo test", "Cargo.toml"),
            Usual("cargo clippy", "clippy.toml", use="check"),
            Usual("cargo clippy", ".clippy.toml", use="check"),
            Usual("cargo fmt --all --check", "rustfmt.toml", use="check"),
            Usual("cargo fmt --all --check", ".rustfmt.toml", use="check"),
        ),
        built_in=(BuiltIn(r"cargo (?:build|test|run|check|clippy|fmt|bench|doc)", r"Cargo\.toml"),),
    ),
    Ecosystem(
        "Go",
        packaging=Packaging(r"go\.mod", r"go", r"go|gotestsum|ginkgo", descends=False),
        manifests=(Manifest(r"go\.mod", r"^(?:require |\t)([\w./~-]+) (v\S+)$"),),
        versions=(Version("Go", r"(?m)^go (\d[\w.]*)"),),
        usual=(
            Usual("go test ./...", "go.mod"),
            Usual("golangci-lint run", ".golangci.yml", use="check"),
            Usual("golangci-lint run", ".golangci.yaml", use="check"),
            Usual("go vet ./...", "go.mod", use="check"),
        ),
        built_in=(
            BuiltIn(
                r"go (?:build|test|run|vet|install|generate|mod (?:tidy|download))", r"go\.mod"
            ),
        ),
    ),
    Ecosystem(
        "Java",
        packaging=Packaging(
            r"pom\.xml|(?:build|settings)\.gradle(?:\.kts)?|build\.sbt",
            r"java|kt|groovy|scala",
            r"mvnw?|gradlew?|sbt",
            is_built_whole=True,
        ),
        manifests=(
            Manifest(
                r"pom\.xml",
                r"<dependency>\s*<groupId>[^<]*</groupId>\s*<artifactId>([^<]*)</artifactId>"
                r"(?:\s*<version>([^<]*))?",
            ),
            Manifest(
                r"build\.gradle(?:\.kts)?",
                r"[ (][\"']([\w.-]{1,100}:[\w.-]{1,100}(?::[^\"'\n]{1,60})?)[\"']",
                source_ending=".gradle.kts",
            ),
        ),
        versions=(
            Version(
                "Java",
                r"(?:<(?:maven\.compiler\.(?:source|release)|java\.version)>"
                r"|JavaLanguageVersion\.of\()([\d.]+)",
            ),
        ),
        usual=(
            Usual("./mvnw test", "mvnw"),
            Usual("./gradlew test", "gradlew"),
            Usual("mvn -q test", "pom.xml", use="check"),
            Usual("mvn test", "pom.xml", use="hint"),
            Usual("gradle test", "build.gradle"),
            Usual("gradle test", "build.gradle.kts"),
            Usual("sbt test", "build.sbt"),
            Usual("./gradlew spotlessCheck", "build.gradle", "spotless", "check"),
            Usual("./gradlew spotlessCheck", "build.gradle.kts", "spotless", "check"),
        ),
        built_in=(
            BuiltIn(r"mvn(?: (?:clean|compile|test|package|verify|install))+", r"pom\.xml"),
            BuiltIn(
                r"(?:gradle|\./gradlew)(?: (?:clean|build|test|check))+", r"build\.gradle(?:\.kts)?"
            ),
        ),
    ),
    Ecosystem(
        "Ruby",
        packaging=Packaging(r"Gemfile", r"rb", r"ruby|rake|rspec|rails", descends=False),
        manifests=(
            Manifest(
                r"Gemfile|.*\.gemspec",
                r"(?:\bgem|_dependency)[ (][\"']([\w-]+)[\"'](?:, ?[\"']([^\"'\n]+))?",
            ),
        ),
        versions=(
            Version("Ruby", r"(?m)(?:^ruby|required_ruby_version ?=) ?[\"']([^\"'\n]{1,40})"),
        ),
        usual=(
            Usual("bundle exec rspec", ".rspec", use="check"),
            Usual("bundle exec rspec", "spec/spec_helper.rb", r"\A(?![\s\S]*minitest/)", "check"),
            Usual("bundle exec rspec", "Gemfile", "rspec", "hint"),
            Usual("bin/rails test", "bin/rails", use="check"),
            Usual("bundle exec rake test", "Rakefile", r"TestTask|task :?\W?test\b", "check"),
            Usual("rake test", "Rakefile", "(?i)test", "hint"),
            Usual("bundle exec rubocop", ".rubocop.yml", use="check"),
            Usual("bundle exec standardrb", ".standard.yml", use="check"),
        ),
        built_in=(BuiltIn(r"bundle install", r"Gemfile"),),
    ),
    Ecosystem(
        "PHP",
        packaging=Packaging(
            r"composer\.json", r"php", r"php|composer|phpunit|pest|paratest", descends=False
        ),
        manifests=(Manifest(r"composer\.json", syntax="json"),),
        versions=(Version("PHP", r"\"php\": ?\"([^\"]{1,60})"),),
        usual=(
            Usual("vendor/bin/pest", "composer.json", "pestphp/pest", "check"),
            Usual("vendor/bin/phpunit", "composer.json", "phpunit"),
            Usual("vendor/bin/phpcs", "composer.json", "php_codesniffer", "check"),
            Usual(
                "vendor/bin/phpstan analyse", "composer.json", "phpstan/phpstan|larastan", "check"
            ),
            Usual("vendor/bin/pint --test", "composer.json", "laravel/pint", "check"),
        ),
        built_in=(BuiltIn(r"composer install", r"composer\.json"),),
    ),
    Ecosystem(
        "Elixir",
        packaging=Packaging(r"mix\.exs", r"exs?", r"mix", is_built_whole=True),
        usual=(
            Usual("mix test", "mix.exs", use="check"),
            Usual("mix format --check-formatted", ".formatter.exs", use="check"),
        ),
    ),
    Ecosystem(
        ".NET",
        packaging=Packaging(r".*\.(?:slnx?|[cf]sproj)", r"cs|fs", r"dotnet", is_built_whole=True),
        manifests=(
            Manifest(
                r".*\.csproj", r"<PackageReference Include=\"([^\"]*)\"(?: Version=\"([^\"]*))?"
            ),
        ),
        versions=(Version(".NET", r"<TargetFrameworks?>([^<]{1,60})"),),
        built_in=(BuiltIn(r"dotnet (?:restore|build|test|run)", r".*\.csproj"),),
        test_ending=".cs",
        fallback_hint="dotnet test",
    ),
    Ecosystem(
        "Swift",
        packaging=Packaging(r"Package\.swift", r"swift", r"swift", descends=False),
        manifests=(
            Manifest(
                r"Package\.swift",
                r"url: \"[^\"\n]{0,200}/([\w.-]+)\"[^\"\n]{0,60}\"([^\"\n]*)",
                source_ending="Package.swift",
            ),
        ),
        versions=(Version("Swift", r"swift-tools-version: ?([\d.]+)"),),
        usual=(Usual("swift test", "Package.swift"),),
        built_in=(BuiltIn(r"swift (?:build|test|run)", r"Package\.swift"),),
    ),
    Ecosystem(
        "Deno",
        packaging=Packaging(r"deno\.jsonc?", r"[cm]?[jt]sx?", r"deno"),
        usual=(
            Usual("deno test", "deno.json", use="check"),
            Usual("deno test", "deno.jsonc", use="check"),
        ),
    ),
    *CHECKED_ONLY,
    Ecosystem(
        "Docker",
        built_in=(
            BuiltIn(r"docker build", r"Dockerfile"),
            BuiltIn(r"docker[ -]compose (?:up|down|build|logs)", r"(?:docker-)?compose\.ya?ml"),
        ),
    ),
    Ecosystem("Shell", built_in=(BuiltIn(r"cd|sh|bash|cp|git (?:log|status|diff)", r".*"),)),
)
