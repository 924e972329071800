"""The keys that a rules file takes, and those that the commands print with `--json`."""

import json
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from passdown.cli.group import cli
from passdown.rules import examples, rules_file
from passdown.rules.fields import RuleTerms

_RULES = '[[rules]]\ntext = "Run no tests."\ncommands = "pytest"\n'
_COMMANDS = (
    "brief examples/webhook_retries.jsonl",
    "audit examples/refund_trace.json",
    "rules replay passdown.toml examples/webhook_retries.jsonl",
    "rules check passdown.toml pytest",
    "send coder Fix --store s.db",
    "claim coder --store s.db",
    "runs --store s.db",
)


def found(root: Path) -> Iterator[tuple[str, str]]:
    """Each key, after where it stands."""
    tables = {"": rules_file.KEYS, " [tools]": rules_file.TOOL_KEYS, " [state]": rules_file.STATE_KEYS}
    tables[" [[rules]]"] = ("text", *RuleTerms.__annotations__, *examples.KEYS)
    yield from ((f"passdown.toml{table}", key) for table, keys in tables.items() for key in keys)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(root / "examples", "examples")
        Path("passdown.toml").write_text(_RULES, "utf-8")
        for command in _COMMANDS:
            words = shlex.split(command)
            printed = json.loads(CliRunner().invoke(cli, [*words, "--json"], catch_exceptions=False).stdout)
            yield from sorted(set(_keys(printed, f"{' '.join(words[: 1 + (words[0] == 'rules')])} --json")))


def _keys(value: object, place: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, place)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield place, key
            if key not in ("args", "counts"):  # Their keys are data.
                yield from _keys(item, f"{place} {key}")
