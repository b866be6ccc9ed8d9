"""The coding CLIs, as data. Each takes its prompt on stdin, and runs with its tools off."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ensembra.transports.providers.gemini import FREE_TIER

MODEL = "{model}"


class CodingCli(NamedTuple):
    command: tuple[str, ...]
    account: str
    warning: str
    own_keys: str  # a pattern for the names of the only keys that it inherits
    answer: str = ""  # the field that holds the answer, if the output is a JSON object
    env: Mapping[str, str] = {}
    files: Mapping[str, str] = {}


_DENY_ALL = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'

CODING_CLIS = {
    "claude": CodingCli(
        (
            *("claude", "--print", "--output-format", "json", "--model", MODEL, "--tools", ""),
            *("--safe-mode", "--strict-mcp-config", "--no-session-persistence"),
            *(
                "--system-prompt",
                "Do the task at the end of the message. Reply with the JSON object alone.",
            ),
        ),
        "Anthropic",
        "Anthropic, through `claude -p` and on your account.",
        r"ANTHROPIC_\w+|CLAUDE_CODE_OAUTH_TOKEN|AWS_BEARER_TOKEN_BEDROCK",
        answer="result",
    ),
    "codex": CodingCli(
        (
            *(
                "codex",
                "exec",
                "--sandbox",
                "read-only",
                "--disable",
                "shell_tool",
                "--ignore-user-config",
            ),
            *("--ignore-rules", "--skip-git-repo-check", "--ephemeral", "--color", "never", "-"),
        ),
        "OpenAI",
        "OpenAI, through the Codex CLI and on your account.",
        r"(?:CODEX|OPENAI)_API_KEY",
    ),
    # Not its `plan` mode: with nobody attending, the model may leave that for a mode which approves everything.
    "gemini-cli": CodingCli(
        (
            *(
                "gemini",
                "--approval-mode",
                "default",
                "--policy",
                "deny.toml",
                "--admin-policy",
                "deny.toml",
            ),
            *(
                "--extensions",
                "none",
                "--allowed-mcp-server-names",
                "none",
                "--skip-trust",
                "--output-format",
                "json",
            ),
        ),
        "Google",
        f"Google, through the Gemini CLI and on your account. {FREE_TIER}",
        r"(?:GEMINI|GOOGLE)_API_KEY",
        answer="response",
        files={"deny.toml": _DENY_ALL},
    ),
    # An agent of our own, since the rules of one that the user has configured would outrank the general ones.
    "opencode": CodingCli(
        ("opencode", "run", "--pure", "--agent", "ensembra"),
        "OpenCode",
        "whichever provider OpenCode is set to use. Its free models may keep what is sent.",
        "",
        env={
            "OPENCODE_PERMISSION": '{"*":"deny"}',
            "OPENCODE_CONFIG_CONTENT": (
                '{"share":"disabled","agent":{"ensembra":{"mode":"primary","permission":{"*":"deny"}}}}'
            ),
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
        },
    ),
}
