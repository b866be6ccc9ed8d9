"""The troubleshooting page quotes only messages that the product has."""

import ast
import re

from tests.support.projects import ROOT


def test_every_quoted_message_is_in_the_source():
    texts = [(ROOT / "examples/pre-commit").read_text("utf-8")]
    for path in (ROOT / "mcp-servers").rglob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text("utf-8")))
        texts += [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
    source = "\n".join(texts)
    page = (ROOT / "docs/troubleshooting.md").read_text("utf-8")
    messages = re.findall(r"^\| `(.+?)` \|", page, re.MULTILINE)
    assert messages
    pieces = [piece.strip() for message in messages for piece in message.split("…")]
    assert [piece for piece in pieces if piece not in source] == []
