import gzip
import json
import os
import re

import pytest

from tests.conftest import ROOT

EXAMPLE = ROOT / "examples" / "webhook_retries.jsonl"


def test_the_brief_goes_to_standard_output_and_one_line_to_standard_error(cli, tmp_path):
    done = cli("brief", EXAMPLE, "--max-chars", 2500, cwd=tmp_path)
    assert done.returncode == 0
    assert 2000 < len(done.stdout) <= 2500
    assert re.fullmatch(r"passdown: about [\d,]+ tokens → \d+ .* left out .* withheld\.\n", done.stderr)
    assert list(tmp_path.iterdir()) == []


def test_the_same_conversation_gives_the_same_bytes_however_it_is_saved_or_run(cli, tmp_path):
    lines = EXAMPLE.read_text(encoding="utf-8")
    messages = [json.loads(line) for line in lines.splitlines()]
    copies = {
        "windows.jsonl": lines.replace("\n", "\r\n\r\n").encode("utf-16"),
        "list.json": json.dumps(messages, indent=2).encode("utf-8-sig"),
        "object.json.gz": gzip.compress(json.dumps({"messages": messages}).encode()),
    }
    task = ("--task", "Add jitter to the retry back-off")
    expected = cli("brief", "-", *task, stdin=lines).stdout
    for seed, (name, content) in enumerate(copies.items()):
        (tmp_path / name).write_bytes(content)
        env = {**os.environ, "PYTHONHASHSEED": str(seed), "LC_ALL": "C"}
        assert cli("brief", tmp_path / name, *task, env=env).stdout == expected != ""


def test_what_was_left_out_can_be_read_whole(cli):
    report = json.loads(cli("brief", EXAMPLE, "--json", "--max-tokens", 400).stdout)
    assert sum(report["counts"].values()) == len(report["manifest"]) == len(cli("show", EXAMPLE).stdout.splitlines())
    assert {"id": "c2", "kind": "call", "fate": "kept"} not in report["manifest"]
    assert "def drain_queue(client: httpx.Client, batch_size: int = 50)" in cli("show", EXAMPLE, "c2").stdout
    assert json.loads(cli("show", EXAMPLE, "c5", "--json").stdout)["outcome"] == "failed"


def test_show_hides_secrets_unless_told_not_to(cli):
    for options in ((), ("u2",), ("u2", "--json")):
        assert "lk_stg" not in cli("show", EXAMPLE, *options).stdout
    assert "lk_stg" in cli("show", EXAMPLE, "u2", "--no-redact").stdout


def test_a_saved_transcript_is_a_run_with_the_same_ids(cli, tmp_path):
    run = json.loads(cli("brief", EXAMPLE, "--save", "--json", cwd=tmp_path).stdout)["run_id"]
    assert cli("show", run, "c2", cwd=tmp_path).stdout == cli("show", EXAMPLE, "c2").stdout != ""
    assert cli("verify", run, cwd=tmp_path).returncode == 0


def test_a_message_format_prints_json(cli):
    [message] = json.loads(cli("brief", EXAMPLE, "--format", "anthropic").stdout)
    assert message == {"role": "user", "content": cli("brief", EXAMPLE).stdout}


def test_a_half_written_log_gives_a_warning_and_a_brief(cli):
    done = cli("brief", "-", stdin=EXAMPLE.read_text(encoding="utf-8")[:-40])
    assert (done.returncode, "warning" in done.stderr, "Priya" in done.stdout) == (0, True, True)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["brief", "missing.json"], "missing.json"),
        (["brief", "-"], "empty"),
        (["brief", EXAMPLE, "--from", "nonsense"], "nonsense"),
        (["brief", EXAMPLE, "--task", "word " * 50, "--max-chars", 100], "at least 256 characters"),
        (["brief", EXAMPLE, "--format", "note", "--pattern", "full"], "note"),
        (["show", EXAMPLE, "c999"], "c999"),
        (["show", EXAMPLE, "c1", "--bytes"], "attachment"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(cli, args, cause):
    done = cli(*args, stdin="")
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_brief_loads_no_heavy_library(cli):
    loaded = cli("brief", EXAMPLE, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "passdown.briefs" in loaded
    assert not re.search(r"\| +(pydantic|rich|sqlite3|asyncio)$", loaded, re.MULTILINE)


def test_closed_standard_input_is_named(cli):
    done = cli("brief", "-", preexec_fn=lambda: os.close(0))
    assert (done.returncode, done.stdout) == (2, "")
    assert "standard input, which is closed" in done.stderr
