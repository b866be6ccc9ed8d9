"""Which files exist to hold secrets."""

import pytest

from ensembra.redact import is_secret_file
from ensembra.redact.secret_files import secret_values


def test_secret_files_are_known_by_name():
    secret = [
        ".env",
        "app/.env.local",
        "prod.env",
        "a\\id_rsa",
        "tls/server.PEM",
        ".npmrc",
        "config/secrets.yml",
    ]
    plain = [
        ".env.example",
        ".env.local.sample",
        "id_rsa.pub",
        "environment.py",
        "keys.py",
        ".env.js",
        "credentials.py",
    ]
    assert list(filter(is_secret_file, secret + plain)) == secret


@pytest.mark.parametrize(
    "path",
    [
        *(".env~", "api/#.env#", ".#.env", ".env.swp", "config/.secrets.yml.swo", "id_rsa.bak"),
        *("server.key.orig", "prod.tfvars.~2~", "secrets copy.json", "credentials (1).json"),
        *("prod.auto.tfvars.json", "terraform.tfstate.1700000000.backup", "id_ed25519_deploy"),
        *(".my.cnf", ".s3cfg", "home\\.docker\\config.json", "android/key.properties"),
        *("secrets.yml.2024-01-01", "secrets.yml.20240101T1200Z.bak", "server.key.1", "old.key"),
        *("secrets.bak.yml", "credentials_backup.json", "credentials-old.json", ".npmrc.copy"),
        *("credentials(1).json", "secrets.yml.original", "secrets_BACKUP_1234.yml", "backup.env"),
        *(
            "secrets_REMOTE_77.yml",
            "Copy of secrets.yml",
            "secrets - Copy (2).yml",
            "secrets 2.yml",
        ),
        *(".kube/config.bak", ".kube/config~", ".kube/.config.swp", ".kube.old/config"),
        *(".docker/config.json.bak", ".config/gh/hosts.old.yml", "a-firebase-adminsdk-123.json"),
    ],
)
def test_backups_and_the_sign_ins_of_tools_are_secret_files(path):
    assert is_secret_file(path)


@pytest.mark.parametrize(
    "path",
    [
        *(".env.example~", ".env.example.bak", ".env.js~", "main.py~", "my.cnf", "config.json"),
        *("id_rsa_deploy.pub", "secrets.py.orig", "id_rsa_test.go", "locales/en/auth.json"),
        *("credentials_old.py", "secrets.example.old.yml", "config.bak", ".kube/config.md"),
    ],
)
def test_what_only_resembles_those_is_read(path):
    assert not is_secret_file(path)


def test_a_required_variable_in_a_secret_file_is_no_value():
    assert secret_values("PASSWORD=${PASSWORD?Variable not set}\n") == set()
