"""Recognises commands and migrations that destroy what cannot be had back."""

from __future__ import annotations

import re

from ensembra.pipeline.risk.file_change import Change
from ensembra.text import one_line

_NAME = r"""[\w."\[\]]+"""
_SQL = (
    rf"(?i:\bdrop\s+(?:table|column|database|schema)\s+(?:if\s+exists\s+)?[`\w.\"\[\]]+|\btruncate\s+table\s+{_NAME}"
    rf"|\balter\s+table\s+\S+\s+drop\s+(?!constraint|index|key|primary|foreign|check)\S+"
    rf"|\bdelete\s+from\s+{_NAME}\s*(?=;|[`'\"]))|\bTRUNCATE\s+{_NAME}"
    rf"|\bDELETE FROM {_NAME}[ \t]*$(?!\s*(?:WHERE|USING))"
)
_SCHEMA_CALL = (
    r"\bmigrations\.(?:RemoveField|DeleteModel)\(|\b(?:drop_table|drop_column|remove_columns?|remove_reference)\b"
    r"|\.(?:dropTable(?:IfExists)?|dropColumns?|removeColumn|DropTable|DropColumn)\(|Schema::drop|<drop(?:Table|Column)"
    r"|(?i:^\s*truncate\s+\w)"
)
_DIRECTION = (
    r"(?i)^\s*(?:(?:async |public |def |function |func |export |const |exports\.|self\.|protected override void )*"
    r"(up|down)(?:grade)?\s*(?:[(:=]|$)|--\s*(?:\+goose |\+migrate |migrate:)?(up|down)\b)"
)
_ROLLBACK_FILE = r"(?i)[._/-](?:down|rollback)\.sql$"
_ARGUMENTS = r"[^`\n;&|]{0,120}"
_COMMANDS = (
    rf"\brm\s+(?:-[-\w]+\s+){{0,4}}?(?:-[a-zA-Z]*[rR][a-zA-Z]*|--recursive)\s{_ARGUMENTS}",
    rf"\bgit\s+(?:reset\s+--hard|clean\s+-\w*f|filter-(?:branch|repo)|branch\s+-D|stash\s+clear){_ARGUMENTS}",
    rf"\bgit\s+push\b{_ARGUMENTS}?\s(?:--force(?!-with-lease)|-f|--delete|--mirror)\b{_ARGUMENTS}",
    r"\bgit\s+(?:checkout(?:\s+--)?|restore)\s+\.(?![\w/])",
    r"\b(?:terraform|tofu|pulumi|cdk)\s+destroy\b|\bkubectl\s+delete\s+\S+|\bhelm\s+uninstall\b|\bdropdb\b",
    r"\bdocker\s+(?:system\s+prune|volume\s+(?:rm|prune))\b|\bdocker[ -]compose\s+down\s+(?:-v|--volumes)\b",
    r"\baws\s+s3\s+(?:rm|rb)\b|\bFLUSH(?:ALL|DB)\b|\bflushall\b|\.dropDatabase\(|\bmkfs\b|\bdd\s+if=\S+\s+of=/dev/\w+",
    r"\bmanage\.py\s+flush\b|\bdb:(?:drop|reset)\b|\bmigrate(?:\s+reset|:fresh)\b|\bRemove-Item\b[^`\n]{0,80}-Recurse",
    _SQL,
)
_REBUILT = r"(?:\./)?(?:[\w.-]+/)*(?:node_modules|dist|build|target|__pycache__|\.?venv|\.\w*cache|coverage)/?\*?"
_WARNED_OFF = r"(?i)\b(?:not|never|don't|avoid|without|instead of)\s+(?:(?:ever|run|use|call|running|using)\s+)*`?$"


def commands(text: str) -> list[str]:
    """Leaves out what the text says not to run, and the removal of what a build makes again."""
    found = (match for pattern in _COMMANDS for match in re.finditer(pattern, text, re.MULTILINE))
    meant = (
        m[0] for m in found if not re.search(_WARNED_OFF, text[max(0, m.start() - 40) : m.start()])
    )
    return list(
        dict.fromkeys(
            one_line(c.replace("`", ""), 80).rstrip(".") for c in meant if not _only_cleans(c)
        )
    )


def _only_cleans(command: str) -> bool:
    words = (
        re.split(r"\s(?:and|then|to|before|after|first)\b|\s\(", command)[0].rstrip(" .,").split()
    )
    targets = [word for word in words[1:] if not word.startswith("-")]
    return (
        words[0] == "rm"
        and bool(targets)
        and all(".." not in t and re.fullmatch(_REBUILT, t) for t in targets)
    )


def loses_data(migration: Change) -> bool:
    """Only on the way up: nearly every migration drops on the way down what it created."""
    added, forward, lines = set(migration.added), True, []
    for number, line in enumerate(migration.new, 1):
        direction = re.match(_DIRECTION, line)
        forward = (direction[1] or direction[2]).lower() == "up" if direction else forward
        if forward and number in added and not re.match(r"\s*(?:#|--|//|reverse_sql)", line):
            lines.append(line)
    found = re.search(f"{_SQL}|{_SCHEMA_CALL}", "\n".join(lines), re.MULTILINE)
    return found is not None and not re.search(_ROLLBACK_FILE, migration.path)
