import pytest

from passdown.extract.calls import describe_call
from passdown.extract.labels import call_label
from passdown.transcripts import ToolCall

TRACEBACK = "Traceback (most recent call last):\n  File \"a.py\", line 1\n    raise KeyError(k)\nKeyError: 'total'"


def shell(command, result="done", **said):
    return describe_call(ToolCall("bash", {"command": command}, result=result, **said))


@pytest.mark.parametrize(
    ("result", "outcome", "error"),
    [
        ('{"total": 450}', "ok", ""),
        ('{"total": 0, "error": null}', "ok", ""),
        ("[]", "empty", ""),
        ('{"results": [], "count": 0}', "empty", ""),
        ("No matches found", "empty", ""),
        ("Error: carrier API 503", "failed", "Error: carrier API 503"),
        ('{"error": "rate limited"}', "failed", "rate limited"),
        ('{"ok": false, "message": "no such user"}', "failed", "no such user"),
        (TRACEBACK, "failed", "KeyError: 'total'"),
        ("Errors are logged to the console.", "ok", ""),
        (None, "unknown", ""),
    ],
)
def test_an_outcome_is_judged_from_the_result(result, outcome, error):
    facts = describe_call(ToolCall("lookup", {}, result=result))
    assert (facts.outcome, facts.error) == (outcome, error)


def test_shell_outcomes():
    assert shell("grep -rn needle src", "", exit_code=1).outcome == "empty"
    assert shell("mkdir out", "", exit_code=0).outcome == "ok"
    assert shell("make", "", exit_code=2).error == "exit code 2"
    assert shell("pytest | tail -1", "2 failed, 9 passed", exit_code=0).outcome == "failed"
    assert shell("pytest | tail -1", "0 failures, 9 passed", exit_code=0).outcome == "ok"
    assert shell("cat old.log", TRACEBACK, failed=False).outcome == "ok"
    assert shell("rm -r x", "The user doesn't want to proceed with this tool use.", failed=True).outcome == "denied"


@pytest.mark.parametrize(
    ("command", "changed", "read", "written"),
    [
        ("cd /srv && sed -n '1,20p' app/main.py", False, ("app/main.py",), ()),
        ("sed -i 's/a.b/c/' app/main.py", True, (), ("app/main.py",)),
        ("cat <<'EOF' > fix.py\nrm other.py > x.txt\nEOF", True, (), ("fix.py",)),
        ("echo 'a > b.txt' 2>/dev/null", False, (), ()),
        ("grep -n 'os.path' setup.py 2>&1 | head", False, ("setup.py",), ()),
        ("git status && git diff", False, (), ()),
        ("git commit -m 'show the list'", True, (), ()),
        ("python manage.py check", None, (), ()),
    ],
)
def test_what_a_command_touches(command, changed, read, written):
    facts = shell(command)
    assert (facts.changed, facts.files_read, facts.files_changed) == (changed, read, written)


@pytest.mark.parametrize(
    ("tool", "changed"),
    [("sendEmail", True), ("mcp__crm__get_refund", False), ("transfer_to_billing", False), ("frobnicate", None)],
)
def test_whether_a_tool_changes_the_world_follows_its_verb(tool, changed):
    assert describe_call(ToolCall(tool, {}, result="fine")).changed is changed


def test_a_patch_names_its_files_unless_it_failed():
    patch = {"input": "*** Begin Patch\n*** Update File: src/a.py\n@@\n*** Add File: b.md\n*** End Patch"}
    assert describe_call(ToolCall("apply_patch", patch, result="Done")).files_changed == ("src/a.py", "b.md")
    failed = describe_call(ToolCall("apply_patch", patch, result="no match", failed=True))
    assert (failed.changed, failed.files_changed) == (False, ())
    assert describe_call(ToolCall("apply_patch", patch)).changed is None


def test_a_label_keeps_short_arguments_whole():
    label = call_label("post", {"body": "word " * 200, "order_id": "A-1001"})
    assert label.endswith("…, order_id=A-1001)")
    assert len(label) < 200


def test_an_escaped_quote_opens_no_string():
    call = ToolCall("bash", {"command": r"echo \"a; rm old.txt; echo \""}, result="")
    assert describe_call(call).files_changed == ("old.txt",)
