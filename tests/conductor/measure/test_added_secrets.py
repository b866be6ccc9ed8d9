"""What blocks a review, what the auditors are asked, and the ways past a wrong block."""

import json

import pytest

from tests.redact.samples import HEX, KEY, WORD
from tests.support.players import Script, relay
from tests.support.projects import git, write

TOKEN = f"ghp_{WORD[:36]}"
PRINTS_A_TOKEN = {"cell_type": "code", "source": ["show()"], "outputs": [{"text": [TOKEN]}]}
PRIVATE_KEY = "\n".join(KEY) + "\n"
CERTIFICATE = PRIVATE_KEY.replace("RSA PRIVATE KEY", "CERTIFICATE")


def review(server, project, files):
    """Returns how a review of the files ended, and all that its seats were told."""
    write(project, {"shop/extra.py": "RATE = 2\n", **files})
    script = Script()
    done = relay(server, server.call("start", arguments="review --depth quick"), script)
    return done, "\n".join(script.briefs.values())


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".env", "PORT=3000\n"),
        ("deploy.pem", PRIVATE_KEY),
        ("release.p12", b"0\x82\0\1"),
        (".npmrc", f"//registry.example.org/:_authToken={WORD[:36]}\n"),
        ("analysis.ipynb", json.dumps({"cells": [PRINTS_A_TOKEN], "nbformat": 4})),
        ("prod.tfvars", 'db_password = "walnut-heron-dam"\n'),
        ("secrets.yml", "password: walnut-heron-dam\r\n".encode("utf-16")),
        ("settings.py", f'AWS_SECRET_ACCESS_KEY = "{WORD[:40]}"\n'),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_sure_secret_blocks_until_the_user_allows_its_file(server, project, path, text):
    done, briefs = review(server, project, {path: text})
    assert done["outcome"] == "failed" and path in done["say"]
    assert WORD[:36] not in briefs and KEY[1] not in briefs
    git(project, "config", "--add", "ensembra.allowSecret", path)
    assert review(server, project, {})[0]["outcome"] == "passed"


def test_a_staged_file_is_judged_as_it_is_staged(server, project):
    write(project, {"deploy.pem": PRIVATE_KEY})
    git(project, "add", "deploy.pem")
    write(project, {"deploy.pem": CERTIFICATE})
    done = relay(server, server.call("start", arguments="review --staged"), Script())
    assert done["outcome"] == "failed" and "deploy.pem" in done["say"]


def test_templates_certificates_fixtures_and_translations_do_not_block(server, project):
    files = {
        ".env.example": "DB_PASSWORD=changeme\n",
        ".npmrc": "save-exact=true\n//registry.example.org/:_authToken=${NPM_TOKEN}\n",
        "ca.pem": CERTIFICATE,
        "tests/server.key": PRIVATE_KEY,
        "locales/de.json": '{"password": "Kennwort123"}\n',
    }
    done, briefs = review(server, project, files)
    assert done["outcome"] == "passed" and "Are these secrets?" not in briefs


def test_ids_public_keys_and_ciphertext_in_secret_files_do_not_block(server, project):
    files = {
        "prod.tfvars": f'ami = "ami-{HEX[:17]}"\ncluster = "prod-01"\n',
        "versions.env": f"COMMIT={HEX[:40]}\n",
        ".env.production": f'NEXT_PUBLIC_KEY=pk_live_{WORD[:24]}\nPASS="encrypted:{WORD[:90]}"\n',
        "secrets.yaml": f"password: ENC[AES256_GCM,data:{WORD[:30]}=,type:str]\n",
        "k8s/secrets.yaml": "kind: ExternalSecret\ndata:\n  - secretKey: db-password\n",
        "locales/de/credentials.json": '{"secret": "Geheimnis"}\n',
    }
    assert review(server, project, files)[0]["outcome"] == "passed"


def test_an_unsure_value_and_an_added_allow_comment_are_put_to_the_auditors(server, project):
    code = f'password = "hunter2"\nCLIENT = "{TOKEN}"  # gitleaks:allow\n'
    done, briefs = review(server, project, {"shop/api.py": code})
    assert done["outcome"] == "passed" and "hunter2" not in briefs and TOKEN not in briefs
    assert "shop/api.py:1: hard-coded password" in briefs
    assert "shop/api.py:2: GitHub token; the change itself adds" in briefs


def test_a_value_of_an_ignored_file_is_in_no_brief(server, project):
    files = {".gitignore": ".env\n", ".env": "DB_PASSWORD=walnut-heron-dam\n"}
    done, briefs = review(server, project, {**files, "notes.txt": "Try walnut-heron-dam.\n"})
    assert done["outcome"] == "passed" and "Try [REDACTED:" in briefs and "walnut" not in briefs


@pytest.mark.parametrize("path", ["export.csv", "settings.ini"])
def test_a_secret_is_found_in_a_file_that_is_too_large_to_show(server, project, path):
    rows = "".join(f"{number},plain words that fill a row\n" for number in range(70_000))
    done, briefs = review(server, project, {path: f"{rows}7,{TOKEN}\n{rows[:9_000]}"})
    assert done["outcome"] == "failed" and TOKEN not in briefs
