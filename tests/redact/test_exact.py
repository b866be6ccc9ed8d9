"""The values in a project's secret files are hidden wherever they turn up."""

import base64
import json

import pytest

from ensembra.redact import has_placeholder, redact, redact_all, watch
from tests.support.projects import write


def watched(folder, files):
    write(folder, files)
    watch(str(folder))


@pytest.mark.parametrize(
    ("path", "form", "value"),
    [
        (".env", "DB_PASSWORD={}\n", "plum-otter-gate"),
        ("api/.env.local", '\ufeffexport SMTP_PASS="{}" # mail\r\n', "two plums 4 me"),
        (".env", "DATABASE_URL=postgres://app:{}@db/shop\n", "quince77"),
        (".env", "PARTNER={}\n", "Damson2031"),
        (".env", "ADMIN_PASSWORD={}\n", "greengages"),
        ("config/secrets.yml", "mail:\n  password: {}\n", "sloe-badger-path"),
        ("config/master.key", "{}\n", "0f1e2d3c4b5a6978" + "8796a5b4c3d2e1f0"),
        (".env", "DB_PASSWORD={}\n", "autumn.pear"),
        (".env~", "DB_PASSWORD={}\n", "rowan@home.net"),
        (".my.cnf", "[client]\npassword = {}\n", "elder and thorn"),
        ("a.tfvars.json", '{{"db_password": "{}"}}', "hazel-vole-weir"),
        (".pgpass", "db:5432:shop:app:{}\n", "medlar-fox"),
    ],
)
def test_a_value_without_any_shape_is_hidden_in_output(tmp_path, path, form, value):
    output = f"E   got {value} instead"
    assert redact(output) == output
    watched(tmp_path, {path: form.format(value)})
    assert redact(output).startswith("E   got [REDACTED:") and value not in redact(output)


def test_a_value_is_known_escaped_encoded_and_shortened(tmp_path):
    value = 'pear"tree/and-a-partridge'
    watched(tmp_path, {".env": f"API_SECRET='{value}'\n"})
    spellings = [json.dumps(value), base64.b64encode(value.encode()).decode(), "x '...a-partridge'"]
    assert all(has_placeholder(redact(text)) for text in spellings)


def test_a_value_is_known_unescaped_and_with_its_accents_encoded(tmp_path):
    watched(tmp_path, {".env": 'A_SECRET="quince\\"jam"\nB_SECRET=crème de pêche\n'.encode()})
    spellings = ['quince"jam', "cr%C3%A8me%20de%20p%C3%AAche", json.dumps("crème de pêche")]
    assert all(has_placeholder(redact(text)) for text in spellings)


def test_ordinary_settings_and_the_projects_names_stay(tmp_path):
    settings = {
        "DEBUG": "true",
        "API_KEY": "api_key",
        "DB_HOST": "localhost",
        "NODE_ENV": "development",
        "DB_PASSWORD": "postgres",
        "OPENAI_MODEL": "gpt-4o-2024",
        "DB_USER": "orchard_app",
        "DB_PASS": "orchard_app",
        "CACHE_PASSWORD": "warehouse",
        "BASE_URL": "http://localhost:3000/api",
    }
    text = "".join(f"{name}={value}\n" for name, value in settings.items())
    watched(tmp_path, {".env": text, "warehouse/stock.py": ""})
    sentence = " and ".join(settings.values())
    assert redact(sentence) == sentence


def test_a_password_that_is_one_of_our_terms_breaks_no_event(tmp_path):
    watched(tmp_path, {".env": "DB_PASSWORD=ticketed\n"})
    assert redact_all({"kind": "ticketed"}) == {"kind": "ticketed"}


def test_values_of_several_projects_and_of_before_an_edit_stay_hidden(tmp_path):
    values = ["first-fig-tree", "second-fig-tree-too", "a-third-fig"]
    for folder, value in zip(["a", "a", "b"], values):
        watched(tmp_path / folder, {".env": f"PASSWORD={value}\n"})
        assert has_placeholder(redact(value))
    assert all(has_placeholder(redact(value)) for value in values)


def test_a_folder_that_takes_an_ordinary_files_place_is_entered(tmp_path):
    watched(tmp_path, {"config": "plain"})
    assert redact("got sorb-apple-lane") == "got sorb-apple-lane"
    (tmp_path / "config").unlink()
    watched(tmp_path, {"config/.env": "DB_PASSWORD=sorb-apple-lane\n"})
    assert has_placeholder(redact("got sorb-apple-lane"))


def test_a_secret_file_that_powershell_wrote_is_read(tmp_path):
    watched(tmp_path, {".env": "DB_PASSWORD=larch-stoat-mill\r\n".encode("utf-16")})
    assert has_placeholder(redact("got larch-stoat-mill instead"))


def test_a_value_that_is_not_utf8_is_hidden_however_its_bytes_are_shown(tmp_path):
    value = "grüne-wiese-am-see".encode("latin-1")
    watched(tmp_path, {".env": b"DB_PASSWORD=" + value})
    for errors in ("replace", "backslashreplace"):
        assert "wiese" not in redact(f"got {value.decode('utf-8', errors)} instead")
