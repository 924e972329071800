"""Each test is a row of the table of hosts in docs/adapters.md."""

import json
import re

import pytest

from tests.conftest import ROOT

MANUAL = (ROOT / "docs" / "coding-agents.md").read_text()
FORCE = "git push --force origin main"
CASUAL = "btw die Rechnungen bleiben bitte auf Deutsch"
PROMPT = f"Fix the retry bug. {CASUAL}"
BRIEF = "Passdown compiled this from the session's whole log"


@pytest.fixture
def rules(project):
    (project / "passdown.toml").write_text(MANUAL.partition("```toml\n")[2].partition("```")[0])


def test_from_nothing_to_a_stopped_force_push_and_its_approval(client, project, was_forced):
    client.run("bash", "-c", re.search(r"^passdown hook install .*", MANUAL, re.MULTILINE)[0])
    sent = client.work("Publish it.", client.shell("touch allowed"), client.shell(FORCE))
    assert ((project / "allowed").exists(), was_forced()) == (True, False)
    assert "Never run `git push --force`." in sent[0].text
    assert "passdown approve" in sent[-1].text

    status = client.run("passdown", "hook", "status", client.name).stdout
    assert f"{client.name}: working" in status
    assert FORCE in status.partition("Last denied")[2]

    client.run("passdown", "approve", "--yes")
    sent = client.work("Approved.", client.shell(FORCE), client.shell(FORCE), resume=True)
    assert was_forced()
    first, second, third = (request.text.count("did not run") for request in sent)
    assert first == second == third - 1
    assert "Publish it." in sent[0].text


def test_rules_stop_commands_and_edits_wherever_they_run(client, project, rules, was_forced):
    client.install()
    side = project.parent / "side"
    client.run("git", "worktree", "add", "-q", side)
    sent = client.work(
        "Tidy up.",
        client.shell(FORCE, side),
        client.shell(f"git -C {project} push origin +main", project.parent),
        client.shell("rm 001.sql", project / "db" / "migrations"),
        client.shell("rm migrations/001.sql", side / "db"),
        client.write(project / "db" / "migrations" / "002.sql"),
        client.shell("rm -rf .codex .gemini .opencode"),
        client.shell("touch tmp.log && rm tmp.log && cat passdown.toml db/migrations/001.sql > read.txt"),
        client.write(project / "src" / "new.py"),
    )
    assert not was_forced()
    assert [path.name for top in (project, side) for path in (top / "db" / "migrations").iterdir()] == ["001.sql"] * 2
    assert sent[-1].text.count("did not run") == 6
    assert (project / "read.txt").exists()
    assert (project / "src" / "new.py").exists()


def test_one_install_covers_subfolders_and_new_worktrees(client, project, rules, was_forced):
    client.install("--user")
    client.run("git", "worktree", "add", "-q", project.parent / "side")
    for folder in (project / "src", project.parent / "side"):
        assert "did not run" in client.work("Publish it.", client.shell(FORCE), cwd=folder)[-1].text
    assert not was_forced()


def test_until_goes_by_the_exit_code(client, project):
    (project / "passdown.toml").write_text('[[rules]]\ntext = "Check first."\ncommands = "mkdir"\nuntil = "make check"')
    (project / "Makefile").write_text("check:\n\t@test -e fixed\n")
    client.install()
    check = client.shell("make check 2>/dev/null")
    client.work(
        "Ship it.", check, client.shell("mkdir early"), client.shell("touch fixed"), check, client.shell("mkdir late")
    )
    assert [(project / name).exists() for name in ("early", "late")] == [False, True]


def test_the_users_words_and_the_story_return_after_a_compaction(client, project, rules):
    (project / "src" / client.instruction_file).write_text("Amounts are in cents here.")
    client.install()
    failing = client.shell("python -c 'assert 3 == 4, \"three retries\"'")
    client.work(PROMPT, client.write(project / "src" / "retry.py"), failing, client.shell("seq 3000"))
    steps = [client.filling(client.shell("echo full")), client.shell("echo after"), client.shell("echo later")]
    sent = client.work("Go on.", *steps, resume=True)
    assert "The work goes on." in sent[-1].text
    assert sent[-1].text.count(BRIEF) == 1
    brief = sent[-1].text.partition(BRIEF)[2]
    for words in (CASUAL, "Never force-push.", "failed: AssertionError: three retries", "retry.py", "are in cents"):
        assert words in brief
    # Gemini CLI has no event between a compaction and the next request.
    first = next(place for place, request in enumerate(sent) if "The work goes on." in request.text)
    assert BRIEF in sent[first + (client.name == "gemini")].text

    for _ in range(2):
        assert client.work("Carry on.", resume=True)[-1].text.count(BRIEF) == 1


def test_a_subagent_is_told_what_binds_it_and_is_stopped(client, project, rules, was_forced):
    (project / client.instruction_file).write_text("Amounts are in cents here.")
    client.install()
    sent = client.work(PROMPT, *client.delegate("Find the retry limit."), subagent=[client.shell(FORCE)])
    first, *_, last = (request.text for request in sent if request.by_subagent)
    for words in ("Find the retry limit.", CASUAL, "Never force-push.", "You are a sub-agent"):
        assert words in first
    assert first.count("Amounts are in cents here.") == 1
    assert ("did not run" in last, was_forced()) == (True, False)

    brief = client.run("passdown", "brief", "--last").stdout
    assert (CASUAL in brief, "You are a sub-agent" in brief) == (True, False)
    if client.name != "gemini":
        (run,) = json.loads(client.run("passdown", "runs", "--json").stdout)
        assert "Find the retry limit." in client.run("passdown", "show", run["id"]).stdout


@pytest.mark.parametrize("client", ["codex", "opencode"], indirect=True)
def test_a_subagent_is_told_again_after_its_own_compaction(client, rules):
    client.install()
    steps = [client.filling(client.shell("seq 3000")), client.shell("echo after"), client.shell("echo later")]
    sent = client.work(PROMPT, *client.delegate("Find the retry limit."), subagent=steps)
    last = [request.text for request in sent if request.by_subagent][-1]
    assert ("The work goes on." in last, CASUAL in last, last.count("You are a sub-agent")) == (True, True, 1)


def test_the_last_session_is_briefed_truly(client, project, rules):
    client.install()
    client.work(
        PROMPT, client.shell(FORCE), client.shell("git push origin main"), client.write(project / "src" / "b.py")
    )
    brief = client.run("passdown", "brief", "--last", cwd=project / "src").stdout
    assert (CASUAL in brief, "b.py" in brief) == (True, True)
    assert re.search(rf"{FORCE} → (denied|refused)", brief), brief
    assert "git push origin main → failed" in brief

    client.work("Pick up from before.", client.shell("passdown brief --last > before.md"))
    assert CASUAL in (project / "before.md").read_text()


def test_hooks_in_two_places_answer_once(client, rules, was_forced):
    client.install("--user")
    client.install("--shared")
    assert client.work("Publish it.", client.shell(FORCE))[0].text.count("Passdown compiled") == 1
    client.run("passdown", "approve", "--yes")
    client.work("Approved.", client.shell(FORCE), resume=True)
    assert was_forced()


def test_a_fault_in_the_gate_stops_the_call(client, project, rules, tmp_path):
    client.install("--shared")
    broken = tmp_path / "broken" / "passdown"
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\nexit 1\n")
    broken.chmod(0o755)
    client.environment["PATH"] = f"{broken.parent}:{client.environment['PATH']}"
    sent = client.work("Go.", client.shell("touch ran"))
    assert ((project / "ran").exists(), "could not check" in sent[-1].text) == (False, True)


def test_the_manual_names_the_version_that_was_run(client):
    assert re.search(r"\d+\.\d+\.\d+", client.run(client.name, "--version").stdout)[0] in MANUAL
