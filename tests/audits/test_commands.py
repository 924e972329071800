import gzip
import json
import shlex
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest

from tests.audits.chats import call, chat, user

ASK = user("Refund order A-1001. Never refund more than $200 without manager approval.")
LOSSY = chat(ASK, call("task", "Done.", description="Refund order A-1001."))
CLEAN = chat(ASK, call("task", "Done.", description=ASK[0]["content"]))


def write(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return name


def test_audit_prints_json_exits_1_and_writes_nothing(cli):
    done = cli("audit", write("trace.json", LOSSY), "--json")
    (loss,) = json.loads(done.stdout)["losses"]
    assert (done.returncode, done.stderr) == (1, "")
    assert (loss["kind"], loss["hop"], loss["received"], loss["sent_id"]) == ("rule_dropped", 1, "", "r1")
    assert [path.name for path in Path().iterdir()] == ["trace.json"]


@pytest.mark.parametrize(
    ("fail_on", "status"), [("high", 1), ("value_lost,hedge_dropped", 0), ("never", 0), ("nope", 2)]
)
def test_fail_on(cli, fail_on, status):
    assert cli("audit", "-", "--fail-on", fail_on, stdin=json.dumps(LOSSY)).returncode == status


def test_two_texts_in_any_encoding(cli):
    Path("sent.txt").write_bytes("You must encrypt the export.\r\n".encode("utf-16"))
    done = cli("audit", "--sent", "sent.txt", "--received", "-", stdin="You should encrypt the export.")
    assert done.returncode == 1
    assert "rule weakened" in done.stdout
    assert cli("audit", "--sent", "sent.txt", "--received", "sent.txt").returncode == 0
    assert cli("audit", "--sent", "sent.txt", "--received", write("empty.txt", "")).returncode == 1


def test_a_folder_is_grouped_by_cause_and_a_bad_file_fails_it_without_stopping_it(cli):
    write("logs/clean.json", CLEAN)
    write("logs/again.json", LOSSY)
    write("logs/empty.jsonl", {"type": "summary", "summary": "A title", "leafUuid": "1"})
    Path("logs/lossy.json.gz").write_bytes(gzip.compress(json.dumps(LOSSY).encode()))
    done = cli("audit", "logs", "--html", "report.html")
    assert (done.returncode, "skipped: logs/empty.jsonl" in done.stderr) == (1, True)
    assert "Total: 2 losses in 2 of 3 traces" in done.stdout
    assert done.stdout.count("2 times in 2 traces") == Path("report.html").read_text().count("2 times in 2 traces") == 1

    write("logs/bad.json", {"name": "app"})
    done = cli("audit", "logs", "--json")
    assert (done.returncode, json.loads(done.stdout)["unread"]) == (2, ["logs/bad.json"])
    assert [loss["source"] for loss in json.loads(done.stdout)["losses"]] == ["logs/again.json", "logs/lossy.json.gz"]


def test_what_is_just_possible_is_shown_on_request_and_fails_nothing(cli):
    plan = "Never touch the billing tables. " + " ".join(f"Rename module number {n} next." for n in range(30))
    summary = "This session is being continued from a previous conversation. Modules are being renamed."
    trace = write("t.json", chat(user(plan), call("ls", "a"), user(summary)))
    assert ["possibly rule dropped" in cli("audit", trace, *flag).stdout for flag in ([], ["--possible"])] == [
        False,
        True,
    ]
    assert cli("audit", trace, "--possible").returncode == 0


def test_markup_and_escapes_in_a_trace_stay_text(cli):
    hostile = "Never run <script>alert(1)</script> on \x1b[31m<img src=x onerror=y> prod servers."
    trace = chat(user(hostile), call("task", "ok", description="Run it on prod servers.", subagent_type="<b>x</b>"))
    done = cli("audit", write("t.json", trace), "--html", "report.html", "--follow", "r1")
    tags = []

    class Tags(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)
            assert not {"src", "href", "onerror"} & dict(attributes).keys()

    page = Path("report.html").read_text(encoding="utf-8")
    Tags().feed(page)
    assert "article" in tags
    assert not {"script", "img", "link"} & set(tags)
    assert "&lt;b&gt;x" in page
    assert "\x1b" not in page + done.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["audit"],
        ["audit", "missing.json"],
        ["audit", "nosuchrun"],
        ["audit", "--sent", "t.json"],
        ["audit", "t.json", "--html", "t.json"],
        ["audit", "t.json", "--model", "nameless"],
        ["ablate", "t.json"],
        ["ablate", "t.json", "--call", "nowhere:f"],
        ["ablate", "t.json", "--command", "no-such-program"],
        ["ablate", "t.json", "--hop", "9", "--list"],
        ["advise", "t.json", "--success-alone", "0.5"],
    ],
)
def test_bad_usage_exits_2_with_a_message(cli, arguments):
    write("t.json", LOSSY)
    done = cli(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("passdown: error: ")


def test_all_three_commands_take_a_run(cli, refund_run, tmp_path):
    source = (refund_run[0].id[:10], "--store", tmp_path / "store.db")
    assert "no losses found in 1 hop" in cli("audit", *source).stdout
    assert json.loads(cli("advise", *source, "--json").stdout)["pattern"] == "full"
    write("receiver.py", "def act(brief):\n    return 'Authority: manager' in brief\n")
    result = json.loads(cli("ablate", *source, "--call", "receiver:act", "--json").stdout)
    assert result["load_bearing"] == ["r1.authority", "r1"]


def test_ablate_with_a_command_and_a_match(cli):
    script = "import os, sys; print(os.getpid(), 'WAIT' if 'Limit' in sys.stdin.read() else 'PAY')"
    command = shlex.join([sys.executable, "-S", "-c", script])
    note = write("note.txt", "Task: pay the invoice\nLimit: ask first\n")
    done = cli("ablate", note, "--command", command, "--match", "WAIT|PAY", "--trials", "5")
    assert "strip limit" in done.stdout
    assert "strip task" not in done.stdout


def test_replay_and_advise_on_a_file(cli):
    write("receiver.py", "def act(brief):\n    return 'ask' if 'approval' in brief else 'refund'\n")
    assert (
        "look at the handoff" in cli("ablate", write("t.json", LOSSY), "--replay", "--call", "receiver.py:act").stdout
    )
    assert "One agent would do better" in cli("advise", "t.json").stdout
    assert cli("advise", "t.json", "--check").returncode == 1
