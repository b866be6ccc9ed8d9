"""Each language's definitions, extents, callers and imports, through the `search` tool."""

import pytest

from ensembra.languages.table import LANGUAGES
from ensembra.scan.index.symbols import Symbol, last_line, parse
from tests.support.client import Client
from tests.support.projects import make_project

# The file that defines netPrice on its line 2, the file that calls it on its line 3, and any other.
PROJECTS = {
    "Python": {
        "pkg/tax.py": "\nasync def netPrice(a):\n    return a\n",
        "pkg/use.py": "from . import tax\ndef go():\n    tax.netPrice(1)\n",
        "pkg/__init__.py": "",
    },
    "JavaScript": {
        "lib/tax.js": "\nexports.netPrice = function (a) {\n  return a\n}\n",
        "use.js": "const tax = require('./lib/tax')\nfunction go() {\n  tax.netPrice(1)\n}\n",
    },
    "TypeScript": {
        "src/tax/index.ts": "\nexport const netPrice = <T>(a: T): T => {\n  return a\n}\n",
        "src/ui/use.tsx": (
            "import { netPrice } from '@/tax'\nexport default function go() {\n  netPrice(1)\n}\n"
        ),
    },
    "Go": {
        "tax/net.go": "package tax\nfunc (t *Table) netPrice(a int) int {\n\treturn a\n}\n",
        "cmd/use.go": 'import "example.com/m/tax"\nfunc run() {\n\tt.netPrice(1)\n}\n',
        "go.mod": "module example.com/m\n",
    },
    "Rust": {
        "src/tax/mod.rs": "\npub(crate) async fn netPrice<T>(a: T) -> T {\n    a\n}\n",
        "src/use_it.rs": (
            "use crate::{tax::{self, netPrice as net}};\nfn go() {\n    netPrice(1);\n}\n"
        ),
        "src/lib.rs": "",
    },
    "Java": {
        "src/a/b/Tax.java": (
            "class Tax {\n  public static List<Long> netPrice(long a) throws Bad {\n  }\n}\n"
        ),
        "src/a/c/Use.java": "import a.b.Tax;\nclass Use {\n  long x = Tax.netPrice(1);\n}\n",
    },
    "Kotlin": {
        "a/b/Tax.kt": "\nsuspend fun <T> List<T>.netPrice(a: Int) = a\n",
        "a/c/Use.kt": "import a.b.Tax\nfun go() {\n    all.netPrice(1)\n}\n",
    },
    "C#": {
        "Shop/Money/Tax.cs": (
            "class Tax {\n    public async Task<int> netPrice(int a)\n    {\n    }\n}\n"
        ),
        "Shop/Use.cs": "using Shop.Money;\nclass Use {\n    int x = tax.netPrice(1);\n}\n",
    },
    "C": {
        "inc/tax.h": "\nstatic inline const char *netPrice(int a)\n{\n\treturn 0;\n}\n",
        "use.c": '#include "tax.h"\nint main(void) {\n\tif (netPrice(1)) {\n\t}\n}\n',
    },
    "C++": {
        "tax.hpp": "\nstd::vector<int> Tax::netPrice(const Item& a) const {\n}\n",
        "use.cpp": '#include "tax.hpp"\nint main() {\n  return t.netPrice(1);\n}\n',
    },
    "Ruby": {
        "lib/tax.rb": "module Tax\n  def self.netPrice(a)\n    a\n  end\nend\n",
        "lib/use.rb": "require_relative 'tax'\ndef go\n  Tax.netPrice 1\nend\n",
    },
    "PHP": {
        "src/Money/Tax.php": (
            "<?php class Tax {\n    public static function netPrice($a) {\n    }\n}\n"
        ),
        "src/Use.php": "<?php\nuse App\\Money\\Tax;\nTax::netPrice(1);\n",
    },
    "Swift": {
        "Sources/Money/Tax.swift": "\npublic func netPrice(_ a: Int) -> Int {\n    a\n}\n",
        "Sources/App/Use.swift": "import Money\nfunc go() {\n    netPrice(1)\n}\n",
    },
}
BY_NAME = {language.name: language for language in LANGUAGES if language.is_scanned}


@pytest.mark.parametrize("language", BY_NAME)
def test_a_definition_its_caller_and_its_importer_are_found(tmp_path, language):
    defining, calling, *_ = PROJECTS[language]
    with Client(make_project(tmp_path / "p", PROJECTS[language])) as server:
        first, count, use = server.call("search", symbol="netPrice").split("\n")
        assert first.startswith(f"{defining}:2: ")
        assert count.endswith(": 1")
        assert use.startswith(f"{calling}:3")
        assert f"Importers: {calling}" in server.call("search", file=defining)
        assert f"Imports: {defining}" in server.call("search", file=calling)


@pytest.mark.parametrize(
    "language, text",
    [
        ("Python", 'def f(\n    a,\n):\n    x = """\ndef no():\n"""\n# aside\n\n    return x\n'),
        ("TypeScript", "function f({\n  a,\n}: Props) {\n  if (a) {\n  }\n}\n"),
        ("Go", "func f() {\nouter:\n\tq := `\nfunc no() {\n}\n`\n}\n"),
        ("Rust", "fn f<T>(a: T)\nwhere\n    T: Copy,\n{\n    a;\n}\n"),
        ("C", "int\nf(void)\n{\n#ifdef X\n\tgo();\n#endif\n}\n"),
        ("Ruby", "def f\n  go\nrescue Bad\n  stop\nend\n"),
    ],
)
def test_a_function_is_quoted_to_its_real_end(language, text):
    lines = (text + "\nnext_thing()\n").split("\n")
    (symbol,) = map(Symbol._make, parse(BY_NAME[language], text).symbols)
    assert (symbol.name, last_line(BY_NAME[language], lines, symbol)) == ("f", text.count("\n"))


def test_a_standard_module_is_not_taken_for_a_project_file_of_that_name(build):
    with Client(build({"shop/json.py": "x = 1\n", "shop/feed.py": "import json\n"})) as server:
        assert "Imports: none\nExternal: json" in server.call("search", file="shop/feed.py")


def test_a_qualified_name_picks_that_class_and_prose_is_no_caller(build):
    source = 'class A:\n    def pay(self):\n        """\n        pay() twice\n        """\n'
    source += "class B:\n    def pay(self): ...\n"
    with Client(build({"shop/two.py": source})) as server:
        assert server.call("search", symbol="B.pay()").split("\n") == [
            "shop/two.py:7: def pay(self): ...",
            "Uses outside tests, matched by name: 0",
        ]
