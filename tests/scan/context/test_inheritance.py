"""Auditors see the methods that a changed class overrides or gets from its bases."""

import pytest

from ensembra.scan.code.imports import Imports
from ensembra.scan.code.inheritance import inherited
from ensembra.scan.code.related import Related
from ensembra.scan.context.for_diff import sections
from ensembra.scan.index.index import Index
from ensembra.store.project import Project

# A class, and a method of it.
PYTHON = ("class {}:\n{}\n", "    def {}(self):\n        {}\n\n")
RUBY = ("class {}\n{}end\n", "  def {}()\n    {}\n  end\n\n")
SCRIPT = ("export class {} {{\n{}}}\n", "  {}() {{\n    {};\n  }}\n\n")
JAVA = ("public class {} {{\n{}}}\n", "  public void {}() {{\n    {};\n  }}\n\n")
PHP = ("<?php\nclass {}\n{{\n{}}}\n", "    public function {}()\n    {{\n        {};\n    }}\n\n")
KOTLIN = ("open class {} {{\n{}}}\n", "  open fun {}() {{\n    {}\n  }}\n\n")
LONG_CONSTRUCTOR = "\n" + "  val other: Other = make(),\n" * 9 + "  val done: Done = {},\n"


def shown(build, files, path):
    added = [n for n, line in enumerate(files[path].split("\n"), 1) if "changed" in line]
    change = {"path": path, "text": files[path], "added": added}
    index = Index(Project(str(build(files))))
    return "\n".join(section.text for section in sections(index, [change], 32_000, False))


@pytest.mark.parametrize(
    "ending, forms, middle, child, call",
    [
        ("py", PYTHON, "Middle(Root)", "Child(\n    lib.Middle[Other],\n)", "self.fail(changed)"),
        ("py", PYTHON, "Middle(Root)", "Child(Middle, metaclass=Other)", "super().fail(changed)"),
        ("py", PYTHON, "Middle(Root)", "Middle(lib.Middle)", "self.fail(changed)"),
        ("py", PYTHON, "Middle(Root)", "Child(\n    Middle,  # no Other\n)", "self.fail(changed)"),
        ("py", PYTHON, "Middle(Root)", "Child(Middle, library.Other)", "self.fail(changed)"),
        ("cs", JAVA, "Middle : Root", "Child<T> : Middle where T : Other", "base.fail(changed)"),
        ("kt", KOTLIN, "Middle : Root()", f"Child({LONG_CONSTRUCTOR}) : Middle()", "fail(changed)"),
        ("rb", RUBY, "Middle < Root", "Child < Lib::Middle", "fail(changed)"),
        ("ts", SCRIPT, "Middle extends Root", "Child extends Middle<Other>", "this.fail(changed)"),
        ("java", JAVA, "Middle extends Root", "Child\n    extends Middle", "fail(changed)"),
        ("cs", JAVA, "Middle : Root", "Child : Middle", "base.fail(changed)"),
        ("php", PHP, "Middle extends Root", "Child extends Middle", "$this->fail(changed)"),
        ("kt", KOTLIN, "Middle : Root()", "Child(val other: Other) : Middle()", "fail(changed)"),
    ],
)
def test_the_bases_methods_are_shown_and_no_namesakes(build, ending, forms, middle, child, call):
    def written(heading, **bodies):
        return forms[0].format(heading, "".join(forms[1].format(*each) for each in bodies.items()))

    files = {
        f"root/root.{ending}": written("Root", fail="inherited(1)"),
        f"lib/middle.{ending}": written(middle, load="overridden(1)"),
        f"other/other.{ending}": written("Other", load="stranger(1)", fail="stranger(2)"),
        f"app/child.{ending}": written(child, load=call),
    }
    text = shown(build, files, f"app/child.{ending}")
    assert "overridden(1)" in text
    assert "inherited(1)" in text
    assert "stranger" not in text


@pytest.mark.parametrize(
    "files",
    [
        {
            "lib/a.rb": "module Loading\n  def load\n    of_the_base\n  end\nend\n",
            "app/b.rb": "class Child\n  include Loading\n\n  def load\n    changed\n  end\nend\n",
        },
        {
            "lib/a.rs": "pub trait Load {\n    fn load() {\n        of_the_base();\n    }\n}\n",
            "app/b.rs": "impl<T> Load for My<T> {\n    fn load() {\n        changed();\n    }\n}\n",
        },
        {
            "lib/A.java": "class Root {\n  public Root() {\n    of_the_base();\n  }\n}\n",
            "app/B.java": "class Kid extends Root {\n  public Kid() {\n    changed();\n  }\n}\n",
        },
        {
            "lib/a.py": "class Root(Kid):\n    def load(self):\n        of_the_base()\n",
            "app/b.py": "class Kid(Root):\n    def load(self):\n        changed()\n",
        },
        {
            "lib/a.py": "class Root:\n    def load(self):\n        of_the_base()\n",
            "app/b.py": "from lib import Root as Base\n"
            "class Kid(Base):\n    def load(self):\n        changed()\n",
        },
        {
            "lib/A.java": "class Root {\n  public void load() {\n    of_the_base();\n  }\n}\n",
            "app/B.kt": "class Kid : Root() {\n  override fun load() {\n    changed()\n  }\n}\n",
        },
    ],
    ids=["mixin", "trait", "constructor", "circle", "alias", "kotlin on java"],
)
def test_other_ways_to_inherit_are_followed(build, files):
    assert "of_the_base" in shown(build, files, list(files)[1])


def test_a_qualifier_picks_one_of_many_bases_of_a_name(build):
    base = "class Base\n  def load\n    {}\n  end\nend\n"
    files = {f"lib/{name}/base.rb": base.format("stranger") for name in "abc"}
    files["lib/web_shop/base.rb"] = base.format("of_the_base")
    files["app/kid.rb"] = "class Kid < WebShop::Base\n  def load\n    changed\n  end\nend\n"
    text = shown(build, files, "app/kid.rb")
    assert "of_the_base" in text
    assert "stranger" not in text


def test_of_overloads_the_overridden_one_is_shown(build):
    method = "  public void load({}) {{\n    {};\n  }}\n"
    overloads = [("int a", "stranger()"), ("String a", "of_the_base()"), ("int a, int b", "last()")]
    methods = "".join(method.format(*each) for each in overloads)
    fields = "  int field;\n" * 40  # a short class would be shown whole
    files = {
        "lib/Root.java": f"class Root {{\n{fields}{methods}}}\n",
        "app/Kid.java": f"class Kid extends Root {{\n{method.format('String b', 'changed()')}}}\n",
    }
    text = shown(build, files, "app/Kid.java")
    assert "of_the_base" in text
    assert "stranger" not in text


def test_tabs_do_not_make_a_method_of_an_inner_class_inherited(build):
    own = "    public void load() {\n        of_the_base();\n    }\n"
    inner = "    class Inner {\n\t\tpublic void load() {\n\t\t\tstranger();\n\t\t}\n    }\n"
    files = {
        "lib/Root.java": f"class Root {{\n{own}{inner}}}\n",
        "app/B.java": "class Kid extends Root {\n  public void load() {\n    changed();\n  }\n}\n",
    }
    index = Index(Project(str(build(files))))
    related = Related(index, Imports(index))
    kid = related.source("app/B.java")
    found = inherited(related, kid, kid.symbols[-1])
    assert [(each.path, each.symbol.line) for each in found] == [("lib/Root.java", 2)]
