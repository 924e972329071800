import pytest
from hypothesis import given
from hypothesis import strategies as st

import passdown
from passdown.calls import call_label
from passdown.calls.shell import syntax
from passdown.extract.extractor import describe_call
from passdown.transcripts import ToolCall

PARSERS = (syntax.parse, syntax.parse_by_grammar)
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
        ("echo a > /dev/../srv/b.txt", True, (), ("/dev/../srv/b.txt",)),
        ("echo a | tee /dev/shm/b.txt", True, (), ("/dev/shm/b.txt",)),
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


@pytest.mark.parametrize(
    ("command", "output", "outcome"),
    [
        ("bun test | grep pass", " 5 pass", "unknown"),
        ("bun test 2>&1 | tail -3", " 5 pass\n 2 fail", "failed"),
        ("bun test 2>&1 | tail -3", " 5 pass\n 0 fail", "ok"),
        ("pytest -q | tail -1", "28 passed, 1 skipped in 1.20s", "ok"),
        ("pytest -q | tail -1", "\x1b[31m3 failed\x1b[0m, 28 passed in 1.20s", "failed"),
        ("pytest -q | tail -1", "2 errors in 0.31s", "failed"),
        ("npx tsc | head", "a.ts(3,1): error TS2304: Cannot find name 'x'.", "failed"),
        ("cargo test | tail -2", "test result: FAILED. 1 passed", "failed"),
        ("make | tail -1", "make: *** [all] Error 2", "failed"),
        ("pytest || true", "", "unknown"),
        ("true || pytest", "", "unknown"),
        ("pytest || exit 1", "", "ok"),
        ("pytest; echo done", "done", "unknown"),
        ("pytest\necho done", "done", "unknown"),
        ('pytest; echo "exit code: $?"', "exit code: 0", "ok"),
        ('pytest; echo "exit code: $?"', "exit code: 1", "failed"),
        ("pytest > log || echo '9 passed in 1s'", "9 passed in 1s", "unknown"),
        ("pytest && git log | head", "abc", "ok"),
        ("(pytest && git log) | head", "abc", "unknown"),
        ("set -o pipefail; pytest | tail", "...", "ok"),
        ("set -e\npytest\necho done", "done", "ok"),
        ("bash -c 'pytest | tail'", "...", "unknown"),
        ("! pytest", "...", "unknown"),
        ("pytest &", "", "unknown"),
        ("pytest", "Command running in background with ID: b1", "unknown"),
        ("pytest", "Command did not complete within its 120s timeout and was moved to the background", "unknown"),
        ("git commit -m x", "[main 1a2b] Fix 3 failed tests", "ok"),
        ("cat x.log | head", "3 failed", "ok"),
        ("git -C app log | head; ls", "abc", "ok"),
    ],
)
def test_only_an_exit_code_that_nothing_hid_proves_success(command, output, outcome):
    facts = shell(command, output, failed=False)
    assert (facts.outcome, bool(facts.unproven)) == (outcome, outcome == "unknown")


def test_a_file_that_holds_an_error_object_was_still_read():
    call = ToolCall("Read", {"file_path": "a.json"}, result='{\n "errors": ["x"]\n}', failed=False)
    assert describe_call(call).outcome == "ok"


def test_files_are_found_inside_substitutions_and_wrappers():
    assert shell("echo $(rm a.py); sudo sh -c 'F=b.py; touch $F'").files_changed == ("a.py", "b.py")


@given(st.lists(st.sampled_from("git a.py -f --x=1 2>&1 2>/dev/null && || | 'a|b' \"c\\|d\" '&&' *.py 12 if".split())))
def test_the_quick_path_reads_as_the_grammar_does(words):
    text = " ".join(["ls", *words])
    quick, full = ([(getattr(p, "words", None), p.then) for p in parse(text)] for parse in PARSERS)
    assert quick == full


@pytest.mark.parametrize(
    ("tool", "args", "result"),
    [
        ("Bash", {"command": "pytest | tail"}, "1 failed"),
        ("Bash", {"command": "pytest | tail"}, "..."),
        ("Bash", {"command": "sed -i s/a/b/ app.py"}, ""),
        ("Edit", {"file_path": "app.py"}, "The user doesn't want to proceed with this tool use."),
        ("Read", {"file_path": "app.py"}, "x = 1"),
        ("run_tests", {}, '{"exit_code": 1, "stdout": "3 failed"}'),
    ],
)
def test_a_live_call_and_a_logged_one_become_the_same_entry(tool, args, result):
    logged = describe_call(ToolCall(tool, args, result=result)).entry_fields()
    agent = passdown.connect(":memory:").start("Go.").agent("a")
    for live in (agent.record_call(tool, args, result), agent.finish_call(agent.begin_call(tool, args), result)):
        assert {name: getattr(live, name) for name in logged} == logged


def test_a_finished_call_that_is_merely_unproven_is_not_held():
    run = passdown.connect(":memory:").start("Go.")
    bash = run.agent("a").tool(lambda command: "...", name="Bash")
    assert [bash("pytest | tail"), bash("pytest | tail")] == ["...", "..."]
    assert (run.read("c1").outcome, run.read("c1").unsettled, run.escalations()) == ("unknown", False, [])


def ran(command, output, code):
    return describe_call(ToolCall("bash", {"command": command}, result=output, exit_code=code))


def test_an_error_from_inside_an_argument_does_not_fail_what_gh_made():
    output = "error: no such script\nhttps://example.com/shop/pull/7"
    assert ran('gh pr create --body "Use `bun run x`"', output, 0).outcome != "failed"
    assert not ran("pytest | tail; gh pr create", "1 failed\nhttps://example.com/shop/pull/7", 0).proven


@pytest.mark.parametrize(
    ("command", "output", "error"),
    [
        (
            "cat a.py b.py",
            "a = 1\nraise Error('x not found')\nb = 2\ncat: b.py: unreadable\nc = 3",
            "cat: b.py: unreadable",
        ),
        ("ls a b 2>/dev/null", "a:\none\ntwo\nthree", "exit code 2"),
        ("gh pr view --json x", "Unknown field: x\nFields:\n  id\n  url", "Unknown field: x"),
    ],
)
def test_a_failed_look_is_not_explained_by_what_it_found(command, output, error):
    assert ran(command, output, 2).error == error


def test_settings_before_a_long_command_give_way_to_it():
    command = 'GIT_AUTHOR_NAME="Kim Lee" GIT_AUTHOR_EMAIL=kim@example.com git commit --amend'
    assert call_label("bash", {"command": command}, 40) == "$ … git commit --amend"
