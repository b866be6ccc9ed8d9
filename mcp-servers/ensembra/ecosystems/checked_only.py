"""The rows of ecosystems whose checks are found, but whose dependencies are not read."""

from ensembra.ecosystems.row import Ecosystem, Packaging, Usual

_C_SOURCES = r"[ch](?:pp|xx)?|cc|hh"
_FLUTTER = r"sdk: *flutter\b"

CHECKED_ONLY = (
    Ecosystem(
        "CMake",
        packaging=Packaging(r"CMakeLists\.txt", _C_SOURCES, r"cmake|ctest", is_built_whole=True),
        usual=(Usual("ctest", "CMakeLists.txt", "enable_testing|CTest", "hint"),),
    ),
    Ecosystem(
        "Meson",
        packaging=Packaging(r"meson\.build", _C_SOURCES, r"meson", is_built_whole=True),
    ),
    Ecosystem(
        "Dart",
        packaging=Packaging(r"pubspec\.yaml", r"dart", r"dart|flutter", descends=False),
        usual=(
            Usual("flutter test", "pubspec.yaml", r"\bflutter_test:"),
            Usual("dart test", "pubspec.yaml", r"(?m)^ +test:"),
            Usual("flutter analyze", "pubspec.yaml", _FLUTTER, "check"),
            Usual("dart analyze", "pubspec.yaml", rf"\A(?![\s\S]*{_FLUTTER})", "check"),
        ),
    ),
    Ecosystem(
        "Haskell",
        packaging=Packaging(
            r".+\.cabal|cabal\.project|stack\.yaml", r"l?hs", r"cabal|stack", is_built_whole=True
        ),
        usual=(Usual("stack test", "stack.yaml", use="hint"),),
    ),
    Ecosystem(
        "Clojure",
        packaging=Packaging(
            r"project\.clj|deps\.edn", r"clj[cs]?", r"lein|clojure|clj|bb", descends=False
        ),
        usual=(Usual("lein test", "project.clj"),),
    ),
    Ecosystem(
        "Erlang",
        packaging=Packaging(r"rebar\.config", r"erl", r"rebar3", is_built_whole=True),
        usual=(Usual("rebar3 do eunit, ct", "rebar.config"),),
    ),
    Ecosystem(
        "OCaml",
        packaging=Packaging(r"dune-project", r"mli?", r"dune", is_built_whole=True),
        usual=(Usual("dune test", "dune-project"),),
    ),
    Ecosystem(
        "R",
        packaging=Packaging(r"DESCRIPTION", r"[rR]", r"R|Rscript", descends=False),
        usual=(Usual('Rscript -e "testthat::test_local()"', "tests/testthat.R"),),
    ),
    Ecosystem(
        "Zig",
        packaging=Packaging(r"build\.zig", r"zig", r"zig", is_built_whole=True),
        usual=(Usual("zig build test", "build.zig", r"\.step\(\s*\"test\""),),
    ),
)
