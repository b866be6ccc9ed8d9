"""Recognises commands and migrations that destroy what cannot be had back."""

from __future__ import annotations

import re

from ensembra.folders import REBUILT_NAME
from ensembra.pipeline.risk.file_change import Change
from ensembra.text import one_line

_TABLE = r"""[\w."\[\]]+"""
_SQL = (
    r"(?i:\bdrop\s+(?:table|column|database|schema)\s+(?:if\s+exists\s+)?[`\w.\"\[\]]+"
    rf"|\btruncate\s+table\s+{_TABLE}"
    r"|\balter\s+table\s+\S+\s+drop\s+(?!constraint|index|key|primary|foreign|check)\S+"
    rf"|\bdelete\s+from\s+{_TABLE}\s*(?=;|[`'\"]))"
    # In lower case, these two would be plain English.
    rf"|\bTRUNCATE\s+{_TABLE}"
    rf"|\bDELETE FROM {_TABLE}[ \t]*$(?!\s*(?:WHERE|USING))"
)
_SCHEMA_CALL = (
    r"\bmigrations\.(?:RemoveField|DeleteModel)\("
    r"|\b(?:drop_table|drop_column|remove_columns?|remove_reference)\b"
    r"|\.(?:dropTable(?:IfExists)?|dropColumns?|removeColumn|DropTable|DropColumn)\("
    r"|Schema::drop|<drop(?:Table|Column)"
    r"|(?i:^\s*truncate\s+\w)"
)
# The line that starts a migration's way up or down: a function's head, or a comment in SQL.
_DIRECTION = (
    r"(?i)^\s*(?:(?:async |public |def |function |func |export |const |exports\.|self\."
    r"|protected override void )*(up|down)(?:grade)?\s*(?:[(:=]|$)"
    r"|--\s*(?:\+goose |\+migrate |migrate:)?(up|down)\b)"
)
_NOT_RUN_ON_THE_WAY_UP = r"\s*(?:#|--|//|reverse_sql)"
_ROLLBACK_FILE = r"(?i)[._/-](?:down|rollback)\.sql$"
_ARGUMENTS = r"[^`\n;&|]{0,120}"
_COMMANDS = (
    rf"\brm\s+(?:-[-\w]+\s+){{0,4}}?(?:-[a-zA-Z]*[rR][a-zA-Z]*|--recursive)\s{_ARGUMENTS}",
    r"\bgit\s+(?:reset\s+--hard|clean\s+-\w*f|filter-(?:branch|repo)|branch\s+-D|stash\s+clear)"
    + _ARGUMENTS,
    rf"\bgit\s+push\b{_ARGUMENTS}?\s(?:--force(?!-with-lease)|-f|--delete|--mirror)\b{_ARGUMENTS}",
    r"\bgit\s+(?:checkout(?:\s+--)?|restore)\s+\.(?![\w/])",
    r"\b(?:terraform|tofu|pulumi|cdk)\s+destroy\b|\bkubectl\s+delete\s+\S+|\bhelm\s+uninstall\b"
    r"|\bdropdb\b",
    r"\bdocker\s+(?:system\s+prune|volume\s+(?:rm|prune))\b"
    r"|\bdocker[ -]compose\s+down\s+(?:-v|--volumes)\b",
    r"\baws\s+s3\s+(?:rm|rb)\b|\bFLUSH(?:ALL|DB)\b|\bflushall\b|\.dropDatabase\(|\bmkfs\b"
    r"|\bdd\s+if=\S+\s+of=/dev/\w+",
    r"\bmanage\.py\s+flush\b|\bdb:(?:drop|reset)\b|\bmigrate(?:\s+reset|:fresh)\b"
    r"|\bRemove-Item\b[^`\n]{0,80}-Recurse",
    _SQL,
)
_REBUILT_PATH = rf"(?:\./)?(?:[\w.-]+/)*{REBUILT_NAME}/?\*?"
_PROSE_RESUMES = r"\s(?:and|then|to|before|after|first)\b|\s\("
_WARNING = (
    r"(?i)\b(?:not|never|don't|avoid|without|instead of)\s+"
    r"(?:(?:ever|run|use|call|running|using)\s+)*`?$"
)
_WARNING_REACH = 40  # characters before a command
_LONGEST_SHOWN = 80


def commands(text: str) -> list[str]:
    """Returns the destructive commands in a text, each once.

    Leaves out what the text says not to run, and the removal of what a build makes again.
    """
    found = []
    for pattern in _COMMANDS:
        for match in re.finditer(pattern, text, re.MULTILINE):
            before = text[max(0, match.start() - _WARNING_REACH) : match.start()]
            if not re.search(_WARNING, before) and not _only_cleans(match[0]):
                found.append(one_line(match[0].replace("`", ""), _LONGEST_SHOWN).rstrip("."))
    return list(dict.fromkeys(found))


def _only_cleans(command: str) -> bool:
    program, *arguments = re.split(_PROSE_RESUMES, command)[0].rstrip(" .,").split()
    targets = [word for word in arguments if not word.startswith("-")]
    if program != "rm" or not targets:
        return False
    return all(".." not in target and re.fullmatch(_REBUILT_PATH, target) for target in targets)


def loses_data(migration: Change) -> bool:
    """Returns whether the migration newly drops or empties something on its way up.

    Nearly every migration drops on the way down what it created.
    """
    if re.search(_ROLLBACK_FILE, migration.path):
        return False
    text = "\n".join(_added_on_the_way_up(migration))
    return re.search(f"{_SQL}|{_SCHEMA_CALL}", text, re.MULTILINE) is not None


def _added_on_the_way_up(migration: Change) -> list[str]:
    added = set(migration.added)
    going_up = True
    lines = []
    for number, line in enumerate(migration.new, 1):
        direction = re.match(_DIRECTION, line)
        if direction:
            going_up = (direction[1] or direction[2]).lower() == "up"
        if going_up and number in added and not re.match(_NOT_RUN_ON_THE_WAY_UP, line):
            lines.append(line)
    return lines
