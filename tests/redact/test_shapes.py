"""Tokens and private keys are known by their shape, and only some finds are sure."""

import pytest

from ensembra.redact import redact, secrets_in
from tests.redact.samples import BODY, HEX, KEY, NOISE, REDACTED, TOKENS, WORD, hidden


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_is_hidden_and_reported_wherever_it_stands(token):
    text = f"first\nuse({token!r})\n\\n{token} 끝"
    assert hidden(text) == f"first\nuse('{REDACTED}')\n\\n{REDACTED} 끝"
    assert [line for line, _, _ in secrets_in(text)] == [2, 3]
    assert secrets_in(redact(text)) == []


@pytest.mark.parametrize(
    "form", ["{}", "+{}", "-{}", "12| {}", "  7| +{}", "    {}\r", '    "{}\\n" +', "# {}"]
)
def test_a_private_key_loses_its_body_and_keeps_its_lines(form):
    def shown(lines):
        return "\n".join(["before", *map(form.format, lines), "after"])

    assert hidden(shown(KEY)) == shown([KEY[0], *[REDACTED] * len(BODY), KEY[-1]])
    assert secrets_in(shown(KEY)) == [(3, "private key", True)]


@pytest.mark.parametrize("form", ["{}", "+{}", "12| {}"])
@pytest.mark.parametrize("lines", [KEY[:3], KEY[2:], KEY[2:4], [*KEY[:2], BODY[1][:9]]])
def test_a_private_key_that_is_cut_off_is_still_hidden(form, lines):
    expected = [line if line.startswith("-----") else REDACTED for line in lines]
    assert hidden("\n".join(map(form.format, lines))) == "\n".join(map(form.format, expected))


def test_a_private_key_in_one_json_string_or_with_headers_is_hidden():
    encrypted = [KEY[0], "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", "", *KEY[1:]]
    for text in ("\\n".join(KEY), " ".join(KEY), "\n".join(encrypted)):
        assert not any(line in redact(text) for line in BODY)


def test_stand_ins_are_hidden_but_block_nothing():
    text = (
        'key = "AKIAIOSFODNN7EXAMPLE"\npassword = "hunter2"\nurl = "postgres://app:app@localhost"\n'
    )
    assert hidden(text).count(REDACTED) == 3
    assert not any(each.is_sure for each in secrets_in(text))
    assert secrets_in(f'\npassword = "{WORD[:20]}"') == [(2, "hard-coded password", True)]


@pytest.mark.parametrize(
    "line",
    [
        f'<assemblyIdentity publicKeyToken="{HEX[:16]}" />',
        f'apiKey: "pk_live_{WORD[:24]}"',
        f'apiKey: "AIza{WORD[:35]}", authDomain: "shop.firebaseapp.com"',
        f'"secret_key_base": "EJ[1:{NOISE[:60]}]"',
        f'url = "postgres://app:{WORD[:20]}@localhost/shop"',
        f'"hashed_secret": "{HEX[:40]}",',
        f"checksum/secret: {HEX}",
        'region = "ASIA' + 'PACIFICREGIONONE"',
    ],
)
def test_what_may_be_public_or_encrypted_is_never_sure(line):
    assert not any(each.is_sure for each in secrets_in(line))
