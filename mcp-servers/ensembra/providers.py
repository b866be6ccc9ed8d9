"""Every provider of models, as one row of data each.

The settings, the picker, `ensembra allow` and the router all come from this table. A coding CLI
needs only its row. Any other provider also needs a module of its name in `transports/providers/`,
whose `LINK` is its subclass of `Link`.
"""

# Annotations are not deferred here: NamedTuple would compile each one when the file is loaded.
from collections.abc import Mapping
from typing import Literal, NamedTuple, Optional, Union

# A ticket can always be issued, so a chain ends at either of these.
CLAUDE = "claude"
HAND = "hand"  # a link with no provider behind it, and so with no row

MODEL = "{model}"  # among a coding CLI's arguments, stands for the name of the model


class Destination(NamedTuple):
    """Somewhere off this machine."""

    name: str  # what `ensembra allow` takes
    warning: str  # ends the sentence "This project's code may go to ..."


class OwnSetting(NamedTuple):
    """The setting `<provider>.<name>`. The other fields are those of `declarations.Setting`."""

    name: str
    default: Union[bool, int, str]
    help: str
    user_only: bool = False
    bounds: Optional[tuple[int, int]] = None
    usual: tuple[int, ...] = ()


CliOutput = Literal[
    "text", "claude", "gemini", "codex", "opencode", "copilot"
]  # see `cli_output.py`


class CliHome(NamedTuple):
    """The folder in which a program keeps the user's sign-in, instructions and history."""

    variable: str  # the environment variable that moves it
    usual: str
    shared: tuple[str, ...]  # the files in it that a call needs
    sign_in: str = ""  # the one of those which shows that the user has signed in


class CodingCli(NamedTuple):
    """A program that takes its prompt on stdin, and runs with its tools off."""

    program: str
    arguments: str  # split into words as a shell would, though no shell is run
    account: str  # whose account it draws on
    own_keys: str = ""  # a pattern for the names of the only keys that it inherits
    key_names: Mapping[str, str] = {}  # by a key's usual name, the one under which it is read
    output: CliOutput = "text"
    # A pattern for the words with an at sign that it would rewrite, or replace with a file's text.
    # From an empty folder, only a path that leaves the folder leads to a file.
    mentions: str = r"""@(?:[~/"']|[A-Za-z]:)|\.\.|\\"""
    home: Optional[CliHome] = None
    model: str = "default-model"  # for a role that has chosen none
    final_auditor_model: str = ""  # in place of `model`, for that role
    env: Mapping[str, str] = {}
    files: Mapping[str, str] = {}  # by name, what is put in the empty folder where it runs


class Provider(NamedTuple):
    """One way of reaching a model."""

    name: str  # in a chain, and as the first word of its settings
    recorded_as: str = ""  # in the record of a call, if not `name`

    # Consent for an address does not follow a change of server. Loopback needs none.
    consent: Literal["name", "address"] = "name"
    warning: str = ""  # for consent by name: where text goes, as in `Destination`
    origin: str = ""  # a hosted service's address, which `ensembra allow` takes for its name
    origin_variable: str = ""  # the environment variable that puts another address in its place
    cloud: Optional[Destination] = None  # where its server forwards the calls for some models

    # A server of the user's own. The local profile may use it, and it may take its calls in turn.
    local: bool = False
    in_auto_chain: bool = False  # whether the auto profile tries it, in the order of the table
    mixed_roles: tuple[str, ...] = ()  # the seats that the mixed profile gives it

    settings: tuple[OwnSetting, ...] = ()
    needs: str = ""  # the key of a setting without which it cannot work
    role_model_help: str = ""  # if given, each role has the setting `<name>_model`
    lists_models: bool = False  # whether it can be asked which models it has
    implied_tag: str = ""  # an ending of the names in that list, which people leave out
    fixed_models: tuple[str, ...] = ()  # if given, the only ones that a role may choose

    cli: Optional[CodingCli] = None

    @property
    def destination(self) -> Destination:
        """Returns what the user consents to, where that is by name."""
        return Destination(self.name, self.warning)

    @property
    def role_model_setting(self) -> str:
        """Returns the last word of the key by which a role chooses its model here."""
        return f"{self.name}_model"


GEMINI_ORIGIN = "https://generativelanguage.googleapis.com"
GEMINI_FREE_TIER = (
    "On Gemini's free tier, what is sent may be read by people and used for training."
)
OLLAMA_CLOUD = Destination("ollama-cloud", "Ollama's cloud, by way of your Ollama server.")
_SYSTEM_PROMPT = "Do the task at the end of the message. Reply with the JSON object alone."
_WINDOW_BOUNDS = (2_048, 1_048_576)

_ROWS = (
    Provider(
        "gemini",
        warning=f"Google's Gemini API. {GEMINI_FREE_TIER}",
        origin=GEMINI_ORIGIN,
        origin_variable="GOOGLE_GEMINI_BASE_URL",
        in_auto_chain=True,
        mixed_roles=("architect",),
        settings=(
            OwnSetting("enabled", True, "Use Gemini when there is a key and your consent."),
            OwnSetting(
                "model", "", "The first Gemini model to try; empty takes the strongest free one."
            ),
        ),
        role_model_help="This role's Gemini model; empty follows `gemini.model`.",
        lists_models=True,
    ),
    Provider(
        "ollama",
        consent="address",
        cloud=OLLAMA_CLOUD,
        local=True,
        in_auto_chain=True,
        mixed_roles=("security", "qa"),
        settings=(
            OwnSetting("enabled", True, "Use Ollama when it has the model."),
            OwnSetting(
                "endpoint", "", "Ollama's address; empty follows OLLAMA_HOST.", user_only=True
            ),
            OwnSetting("model", "qwen2.5:14b", "The Ollama model for every role."),
            OwnSetting(
                "context",
                16_384,
                "Ollama's window in tokens.",
                bounds=_WINDOW_BOUNDS,
                usual=(8_192, 32_768),
            ),
        ),
        role_model_help="This role's Ollama model; empty follows `ollama.model`.",
        lists_models=True,
        implied_tag=":latest",
    ),
    Provider(
        "openai",
        consent="address",
        local=True,
        settings=(
            OwnSetting(
                "endpoint", "", "The base URL of an OpenAI-compatible server.", user_only=True
            ),
            OwnSetting("model", "", "The model at that server."),
            OwnSetting(
                "context",
                32_768,
                "That model's window in tokens.",
                bounds=_WINDOW_BOUNDS,
                usual=(16_384, 131_072),
            ),
        ),
        needs="openai.endpoint",
        role_model_help="This role's model at `openai.endpoint`.",
        lists_models=True,
    ),
    Provider(
        "codex",
        warning="OpenAI, through the Codex CLI and on your account.",
        cli=CodingCli(
            "codex",
            # An unknown name after `--disable` is an error, so a Codex that has renamed a tool
            # for files or the network refuses to run. After `-c` it is passed over.
            "exec --json --sandbox read-only --ignore-user-config --ignore-rules "
            "--disable shell_tool --disable view_image --disable multi_agent --disable plugins "
            "--disable apps -c web_search=disabled -c agents.enabled=false "
            "-c features.image_generation=false -c features.browser_use=false "
            "-c features.computer_use=false -c features.hooks=false -c features.goals=false "
            "-c features.sleep_tool=false -c features.tool_suggest=false "
            "-c features.unbounded_connection_retries=false -c skills.bundled.enabled=false "
            "-c skills.include_instructions=false -c model_reasoning_effort=medium "
            "--skip-git-repo-check --ephemeral --color never -",
            account="OpenAI",
            own_keys=r"(?:CODEX|OPENAI)_API_KEY",
            key_names={"OPENAI_API_KEY": "CODEX_API_KEY"},
            output="codex",
            mentions="",
            home=CliHome("CODEX_HOME", "~/.codex", ("auth.json", ".env"), sign_in="auth.json"),
        ),
    ),
    Provider(
        "gemini-cli",
        warning=f"Google, through the Gemini CLI and on your account. {GEMINI_FREE_TIER}",
        cli=CodingCli(
            "gemini",
            # Not its `plan` mode: with nobody attending, the model may leave that for a mode which
            # approves everything.
            "--approval-mode default --policy deny.toml --admin-policy deny.toml --extensions none "
            "--allowed-mcp-server-names none --skip-trust --output-format json",
            account="Google",
            own_keys=r"(?:GEMINI|GOOGLE)_API_KEY",
            output="gemini",
            mentions="@",  # it changes the spaces around every one, even where it finds no file
            home=CliHome(
                "GEMINI_CLI_HOME",
                "~",
                (
                    ".env",
                    ".gemini/.env",
                    ".gemini/settings.json",
                    ".gemini/oauth_creds.json",
                    ".gemini/google_accounts.json",
                    ".gemini/gemini-credentials.json",
                    ".gemini/installation_id",
                ),
            ),
            env={"GEMINI_SYSTEM_MD": "system.md"},
            files={
                "deny.toml": '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n',
                "system.md": _SYSTEM_PROMPT,
            },
        ),
    ),
    Provider(
        "opencode",
        warning="whichever provider OpenCode is set to use. Its free models may keep what is sent.",
        cli=CodingCli(
            "opencode",
            # An agent of our own, since the rules of one that the user has configured would outrank
            # the general ones.
            # With a title it does not send the brief to a second model to make one up.
            "run --pure --agent ensembra --title ensembra --format json",
            account="OpenCode",
            own_keys=(
                r"(?:ANTHROPIC|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|OPENAI|AZURE_OPENAI|OLLAMA"
                r"|OPENROUTER)_API_KEY|AWS_BEARER_TOKEN_BEDROCK"
            ),
            output="opencode",
            mentions="",
            env={
                "OPENCODE_PERMISSION": '{"*":"deny"}',
                "OPENCODE_CONFIG_CONTENT": (
                    '{"share":"disabled",'
                    '"agent":{"ensembra":{"mode":"primary","permission":{"*":"deny"},'
                    f'"prompt":"{_SYSTEM_PROMPT}"'
                    "}}}"
                ),
                "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
                "OPENCODE_DISABLE_CLAUDE_CODE": "1",
                "OPENCODE_DB": ":memory:",
            },
        ),
    ),
    Provider(
        "copilot",
        warning="GitHub, through the Copilot CLI and on your account.",
        cli=CodingCli(
            "copilot",
            # No tool is called `none`. Streamed, each token would be a line of its own.
            "--available-tools=none --deny-tool=shell --deny-tool=write --deny-tool=url "
            "--disable-builtin-mcps --no-custom-instructions --no-ask-user --no-auto-update "
            "--no-remote-export --disable-client-telemetry --stream off --output-format json",
            account="GitHub",
            own_keys=r"COPILOT_\w+_(?:KEY|TOKEN|HEADERS)",
            output="copilot",
            mentions="",
            home=CliHome("COPILOT_HOME", "~/.copilot", ("config.json",)),
            env={"COPILOT_ALLOW_ALL": "false"},
        ),
    ),
    Provider(
        CLAUDE,
        recorded_as="claude-cli",  # plain "claude" in a record is a sub-agent
        warning="Anthropic, through `claude -p` and on your account.",
        settings=(
            OwnSetting("ask_first", False, "Ask, once for a round, before falling back to Claude."),
        ),
        role_model_help="This role's Claude model.",
        fixed_models=("haiku", "sonnet", "opus"),
        cli=CodingCli(
            "claude",
            f"--print --output-format json --model {MODEL} --tools '' --safe-mode "
            "--strict-mcp-config --no-session-persistence --system-prompt "
            f"'{_SYSTEM_PROMPT}'",
            account="Anthropic",
            own_keys=r"ANTHROPIC_\w+|CLAUDE_CODE_OAUTH_TOKEN|AWS_BEARER_TOKEN_BEDROCK",
            output="claude",
            model="sonnet",
            final_auditor_model="opus",
        ),
    ),
)
PROVIDERS = {provider.name: provider for provider in _ROWS}


def auto_chain() -> list[str]:
    """Returns the links that the auto profile tries, in order."""
    return [*(name for name, provider in PROVIDERS.items() if provider.in_auto_chain), CLAUDE]
