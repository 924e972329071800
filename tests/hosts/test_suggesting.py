import json
import re
from pathlib import Path

import pytest

from passdown.hosts.suggesting import suggested
from tests.hosts.payloads import denied, write_log

FORCE = ("git push --force", "git push --force-with-lease", "git push +*")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Never force-push.", [(FORCE, (), ())]),
        ("Don't run `npm install`, use `pnpm install`.", [(("npm install",), (), ())]),
        ("Do NOT use git reset --hard without asking me.", [(("git reset --hard",), (), ())]),
        ("Please don’t push to main.", [(("git push main", "git push *:main"), (), ())]),
        ("Never commit without running `make test`.", [(("git commit",), (), ("make test",))]),
        ("**Never** edit files in `db/migrations/` or `*.lock`.", [((), ("db/migrations", "*.lock"), ())]),
        ("Leave the vendor folder alone.", [((), ("vendor",), ())]),
        ("Never touch:\n- `gen/`\n- `Makefile`", [((), ("gen",), ()), ((), ("Makefile",), ())]),
        ("Don't forget to run `make test`.", []),
        ("Never use `any` in TypeScript.", []),
        ("Never commit secrets.", []),
        ("Don't change the public functions in `api/`.", []),
        ("Don't run `terraform apply` against production.", []),
        ("When on a release branch, never run `git rebase`.", []),
        ("Do not open anything under `dumps/`.", []),
        ("Always run `make lint`.", []),
    ],
)
def test_only_a_plain_prohibition_becomes_a_rule(tmp_path, text, wanted):
    (tmp_path / "Makefile").touch()
    assert [(each.commands, each.protect, each.until) for each in suggested(text, tmp_path)] == wanted


@pytest.mark.parametrize("host", ["claude-code"])
def test_accepted_rules_stop_calls_and_are_not_offered_again(cli, project, rules, send):
    (project / "AGENTS.md").write_text('- Never edit `db/migrations/`; it\'s "frozen" \\ done.\n')
    turns = [("user", "Don't run `make deploy`. Never run `git stash`."), ("user", "Scratch what I said about stash.")]
    storage = Path.home() / ".claude" / "projects" / re.sub("[^A-Za-z0-9]", "-", str(project))
    write_log(storage / "one.jsonl", "claude-code", turns, cwd=project)
    before = b"\xef\xbb\xbf" + rules.read_bytes().rstrip().replace(b"\n", b"\r\n")
    rules.write_bytes(before)

    assert cli("rules", "suggest", cwd=project, stdin="").stdout.count("[[rules]]") == 2
    assert rules.read_bytes() == before
    assert "added 2 rules" in cli("rules", "suggest", "--yes", cwd=project).stderr
    assert rules.read_bytes().startswith(before)
    commands = ("make deploy", "rm db/migrations/1.sql", "git push --force", "git stash")
    assert [bool(denied(send("PreToolUse", tool_input={"command": each}))) for each in commands] == [1, 1, 1, 0]
    assert json.loads(cli("rules", "suggest", "--json", cwd=project).stdout) == []
