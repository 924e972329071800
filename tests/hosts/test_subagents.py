"""What a sub-agent is told, and the instruction files that a host leaves out."""

import json
from pathlib import Path

import pytest

from tests.hosts.payloads import told, write_log

pytestmark = pytest.mark.parametrize("host", ["claude-code"])
REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\nnope, staging db is shared with QA"
)


@pytest.fixture
def log(tmp_path, project):
    return lambda *turns: write_log(tmp_path / "logs" / "session-1.jsonl", "claude-code", turns, cwd=project)


def test_the_users_words_arrive_however_they_were_given(send, log):
    path = log(
        ("user", "テストは日本語で書いてください"),
        ("assistant", "Shall I use tabs or spaces?"),
        ("user", "the second"),
        ("call", "Bash", {"command": "make reset-db"}, REFUSED, True),
    )
    with Path(path).open("a") as file:
        print(json.dumps({"type": "queue-operation", "operation": "enqueue", "content": "oh and pnpm, ta"}), file=file)
    text = told(send("SubagentStart", transcript_path=path))
    for words in ("日本語で", "tabs or spaces?", "the second", "shared with QA", "oh and pnpm, ta"):
        assert words in text


def test_the_coordinators_role_is_not_set_out_as_its_rule(send, log):
    text = told(send("SubagentStart", transcript_path=log(("user", "Never write code yourself. Never add packages."))))
    assert (text.count("Never write code yourself."), text.count("Never add packages.")) == (1, 2)
    assert text.index("are not for you") < text.index("yourself")


def test_instruction_files_go_only_to_agents_that_lack_them(send, project, tmp_path):
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude" / "CLAUDE.md").write_text("Answer briefly.", "utf-16")
    (tmp_path / "private.md").write_text("Outside the repository.")
    (project / "AGENTS.md").write_text("Prices are in cents. See @CLAUDE.md")
    (project / "CLAUDE.md").write_text("@AGENTS.md\n@../private.md\n<!-- For people only. -->")
    (project / "CLAUDE.local.md").symlink_to(tmp_path / "private.md")
    text = told(send("SubagentStart"))
    assert [text.count(words) for words in ("Answer briefly.", "in cents", "Outside", "people only")] == [1, 1, 0, 0]
    assert send("SubagentStart", agent_type="general-purpose") == {}


def test_a_long_instruction_file_keeps_its_rules_within_the_limit(send, project, log):
    (project / "CLAUDE.md").write_text("The shop sells tea.\n" * 2000 + "Never open the dumps folder.\n")
    text = told(send("SubagentStart", transcript_path=log(*(("user", f"Part {n}. " * 40) for n in range(100)))))
    assert ("Never open the dumps folder." in text, "read the file" in text, len(text) <= 10_000) == (True,) * 3


def test_files_that_a_compaction_drops_come_back(send, project, log):
    files = {
        "CLAUDE.md": "The host reloads this.",
        "api/CLAUDE.md": "Routes are versioned.",
        "web/CLAUDE.md": "Nothing here was touched.",
        ".claude/rules/python.md": '---\npaths:\n  - "**/*.{py,pyi}"\n---\nAnnotate everything.',
        ".claude/rules/styles.md": "---\npaths: web/**\n---\nNo inline styles.",
    }
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    path = log(("user", "Fix it."), ("call", "Read", {"file_path": f"{project}/api/v1/app.py"}, "code", False))
    text = told(send("SessionStart", transcript_path=path))
    assert [each.rpartition("\n")[2] in text for each in files.values()] == [False, True, False, True, False]


def test_a_compaction_is_answered_for_the_agent_that_had_it(send, log, tmp_path):
    work = [("user", "Rename the module, then release."), ("assistant", "Renaming.")]
    own = tmp_path / "logs" / "session-1" / "subagents" / "agent-a1.jsonl"
    task = [("user", "List the importers."), ("assistant", "Looking.")]
    send("SubagentStart", transcript_path=log(*work))

    write_log(own, "claude-code", task, subagent=True)
    assert "A sub-agent that reads this keeps to its own task." in told(
        send("SessionStart", transcript_path=log(*work))
    )

    write_log(own, "claude-code", [*task, ("summary", "Busy.")], subagent=True)
    text = told(send("SessionStart", transcript_path=log(*work)))
    assert ("You are a sub-agent" in text, "List the importers." in text, "whole log" in text) == (True, True, False)

    send("SubagentStop")
    text = told(send("SessionStart", transcript_path=log(*work)))
    assert ("keeps to its own task" in text, "whole log" in text) == (False, True)


def test_a_resume_adds_no_second_brief_but_tells_of_new_rules(send, log, rules):
    path = log(("user", "Fix it."), ("summary", "Busy."))

    def resume():
        answer = send("SessionStart", source="resume", transcript_path=path)
        attachment = {"type": "hook_additional_context", "content": [told(answer)] if answer else []}
        with Path(path).open("a") as file:
            print(json.dumps({"type": "attachment", "attachment": attachment}), file=file)
        return "".join(attachment["content"])

    assert ("Fix it." in resume(), resume()) == (True, "")
    rules.write_text('[[rules]]\ntext = "Never tag."\ncommands = "git tag"\n')
    text = resume()
    assert ("Never tag." in text, "Fix it." in text, resume()) == (True, False, "")
