"""Odd events and odd settings files. For a longer search, set PASSDOWN_FUZZ to the number of examples."""

import io
import json
import os
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from passdown.hosts.hook import run_hook
from passdown.hosts.installing import install, uninstall
from passdown.hosts.settings import SettingsError
from tests.hosts.payloads import HOSTS, denied, payload

searched = settings(max_examples=int(os.environ.get("PASSDOWN_FUZZ", 30)))
hosts = st.sampled_from(list(HOSTS))
texts = st.text(max_size=12) | st.sampled_from(["", " ", "\x00", "\ud800", "\x1b[2J", "\u2028", "a" * 5000, "user"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
# A path in an event is opened, so these stay inside the test's folder.
paths = st.sampled_from([None, 7, [], "", ".", "missing", "passdown.toml", "a\x00b", "\ud800", "a" * 5000])
FIELDS = "session_id agent_id agent_type source tool_use_id tool_response last_assistant_message permission_mode"
odd_fields = st.fixed_dictionaries(
    {},
    optional=dict.fromkeys(FIELDS.split(), values)
    | dict.fromkeys(["cwd", "transcript_path", "agent_transcript_path"], paths),
)


@pytest.fixture(autouse=True)
def _in_a_project_with_rules(project, rules, monkeypatch):
    monkeypatch.chdir(project)


def answer(host, raw):
    """The exit status, and the one JSON object that was printed."""
    printed = io.StringIO()
    given = patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw)))
    with given, redirect_stdout(printed), redirect_stderr(io.StringIO()):
        status = run_hook(host)
    assert status in (0, 2)
    assert printed.getvalue().isascii()
    return status, json.loads(printed.getvalue() or "{}")


@searched
@given(hosts, odd_fields, st.dictionaries(texts, values, max_size=2), texts)
def test_no_other_field_lets_a_forbidden_call_through(host, fields, arguments, more):
    event = payload(host, "PreToolUse", **fields, tool_input={**arguments, "command": f"{more} --force {more}"})
    assert denied(answer(host, json.dumps(event).encode())[1])


@searched
@given(hosts, values)
def test_a_call_whose_command_cannot_be_read_is_denied(host, given):
    readable = type(given) in (str, int, float)
    for arguments in [given] if readable else [given, {"command": given}]:
        assert denied(answer(host, json.dumps(payload(host, "PreToolUse", tool_input=arguments)).encode())[1])


@searched
@given(hosts, st.integers(0, 300), st.integers(0, 300), st.binary(max_size=4), st.sampled_from(["utf-8", "utf-16"]))
def test_a_damaged_event_blocks_unless_it_now_describes_another_call(host, start, cut, noise, encoding):
    whole = json.dumps(payload(host, "PreToolUse")).encode(encoding)
    raw = whole[:start] + noise + whole[start + cut % 8 if cut % 2 else len(whole) :]
    status, reply = answer(host, raw)
    if not denied(reply):
        event = json.loads(raw)
        same = (event["hook_event_name"], event.get("tool_name")) == ("PreToolUse", "Bash")
        assert status == 0
        assert not (same and "--force" in event["tool_input"]["command"])


@searched
@given(hosts, st.sampled_from(["PostToolUse", "SessionStart", "SubagentStart", "SubagentStop", "Stop"]), odd_fields)
def test_no_other_event_stops_the_session_or_spoils_the_gate(host, name, fields):
    status, reply = answer(host, json.dumps(payload(host, name, **fields)).encode())
    assert (status, denied(reply)) == (0, "")
    assert "Never force-push." in denied(answer(host, json.dumps(payload(host, "PreToolUse")).encode())[1])


THEIR_COMMANDS = [
    "echo passdown hook {}",
    "./scripts/passdown.sh hook {}",
    "./lint&&bin/passdown hook {}",
    "passdown hook {} | tee log",
    "passdown hook {} '",
    "./lint;python -m passdown hook {}",
]
commands = st.builds(str.format, st.sampled_from(THEIR_COMMANDS), hosts)
handlers = st.fixed_dictionaries({}, optional={"type": st.just("command"), "command": commands | values})
groups = st.fixed_dictionaries({"hooks": st.lists(handlers, max_size=2)}, optional={"matcher": texts})
hooks = st.dictionaries(
    st.sampled_from(["PreToolUse", "SessionStart", "Stop"]), st.lists(groups, min_size=1, max_size=2), min_size=1
)
documents = st.fixed_dictionaries({"env": values}, optional={"hooks": hooks, "model": values})
files = st.builds(
    lambda document, indent, escape, newline, encoding: (
        json.dumps(document, indent=indent, ensure_ascii=escape)
        .replace("\n", newline)
        .encode(encoding, "backslashreplace")
    ),
    documents,
    st.sampled_from([None, 2, "\t"]),
    st.booleans(),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)


def as_a_host_reads(raw):
    """Keys keep their order, and `Infinity` is not JSON."""
    return json.dumps(json.loads(raw, parse_constant=lambda word: pytest.fail(f"it has {word}")))


@searched
@given(hosts, files, st.none() | st.integers(0, 200))
@example("codex", b'{"limit": 1e999}', None)
@example("codex", b'{"hooks": {"Stop": [{"hooks": [{"command": "./scripts/passdown.sh hook codex"}]}]}}', None)
@example("codex", b'{"hooks": {"Stop": [{"hooks": [{"command": "./lint&&bin/passdown hook codex"}]}]}}', None)
def test_settings_are_either_refused_untouched_or_come_back_whole(tmp_path, host, content, cut):
    before = content if cut is None else content[: cut + 4]
    with tempfile.TemporaryDirectory(dir=tmp_path) as folder:
        path = Path(folder, HOSTS[host].private_settings)
        path.parent.mkdir()
        path.write_bytes(before)
        with suppress(SettingsError):
            install(host, Path(folder))
        if path.read_bytes() != before:
            assert json.loads(as_a_host_reads(path.read_bytes()))["hooks"].keys() >= {*HOSTS[host].events}
            assert install(host, Path(folder)) == (path, False)
            assert uninstall(host, Path(folder)) == [path]
            assert as_a_host_reads(path.read_bytes()) == json.dumps(json.loads(before))
        assert list(path.parent.iterdir()) == [path]
