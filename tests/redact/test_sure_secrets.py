import hashlib
import json

from ensembra.redact import secrets_in, sure_secrets_in
from tests.support.projects import ROOT


def test_the_quick_search_finds_each_sure_secret_that_the_whole_search_does():
    digest = hashlib.sha256(b"made up").hexdigest()
    values = [digest, "Zq7" + "xK2mVb9Tr4LwN8cY", "ghp_" + digest[:36], "hunter2"]
    forms = (ROOT / "benchmarks/data/secret_forms.jsonl").read_text("utf-8").splitlines()
    texts = [json.loads(form)["text"].replace("{}", value) for form in forms for value in values]
    expected = [[each for each in secrets_in(text) if each.is_sure] for text in texts]
    assert any(expected)
    assert list(map(sure_secrets_in, texts)) == expected
