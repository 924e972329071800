import subprocess
from concurrent.futures import Future

import pytest

import passdown
from passdown.runs import internals
from tests.runs.story import Tool


@pytest.fixture
def run():
    with passdown.connect(":memory:") as store:
        yield store.start("Ship it.")


@pytest.mark.parametrize(
    "result",
    [
        *(False, 1, "=== 3 failed, 28 passed in 1.2s ===", "FAILED tests/a.py", "Exit code 2\n", (1, "oops")),
        *({"error": "3 failed", "log": "x" * 5000}, {"exit_code": 1}, {"status": "FAILED"}, {"status": "queued"}),
        *({"passed": 28, "failed": 3}, {"passed": False}, {"result": False}, '{"returncode": 1}'),
        *(subprocess.CompletedProcess([], 1), Future(), iter([1])),
    ],
    ids=lambda result: type(result).__name__,
)
def test_only_evidence_of_success_meets_a_prerequisite(run, result):
    run.rule("Test first.", blocks="deploy", until="run_tests")
    agent = run.agent("coder")
    agent.tool(Tool("run_tests", "28 passed"))()
    assert agent.check("deploy")
    agent.tool(Tool("run_tests", result))()
    assert "run_tests must succeed first: c2 " in agent.check("deploy").message


@pytest.mark.parametrize("result", [None, True, 0, "0 failed, 28 passed", {"exit_code": 0}, {"passed": 3, "failed": 0}])
def test_ordinary_successes_meet_it(run, result):
    run.rule("Test first.", blocks="deploy", until="run_tests")
    run.agent("coder").tool(Tool("run_tests", result))()
    assert run.agent("coder").check("deploy")


def test_a_generator_counts_when_it_has_ended_well(run):
    run.rule("Test first.", blocks="deploy", until="run_tests")
    agent = run.agent("coder")

    @agent.tool
    def run_tests(last):
        yield "collecting"
        yield last

    stream = run_tests("2 passed")
    assert (next(stream), agent.check("deploy", dry_run=True).allowed) == ("collecting", False)
    assert (list(stream), agent.check("deploy", dry_run=True).allowed) == (["2 passed"], True)
    list(run_tests("1 failed"))
    assert not agent.check("deploy")


def test_a_claimed_skipped_or_empty_call_does_not_meet_it(run):
    run.rule("Look first.", blocks="refund", until="get_order")
    agent = run.agent("a")
    claimed = internals.record_claimed(agent, "get_order", {}, "found")
    internals.abandon(agent, agent.begin_call("get_order"))
    agent.record_call(*bash("./get_order"))
    assert not agent.check("refund")
    assert agent.find("It exists", evidence=claimed).source == "inference"
    agent.record_call("get_order", {}, [])
    assert "found nothing" in agent.check("refund").message


def test_it_can_require_the_same_argument(run):
    run.rule("Look first.", blocks="refund", until="get_order", same="order_id")
    agent = run.agent("a")
    for order in (7, *range(100, 140)):
        agent.record_call("get_order", {"order_id": order}, "found")
    assert [agent.check("refund", args).allowed for args in ({"order_id": "7"}, {"order_id": 8}, {})] == [
        True,
        False,
        False,
    ]


def bash(command, output="...", code=0):
    return "Bash", {"command": command}, {"stdout": output, "exit_code": code}


EDIT = ("Edit", {"file_path": "app.py"}, "done")


@pytest.mark.parametrize(
    ("before", "command", "says"),
    [
        ([], "git push", "pytest must succeed first"),
        ([], "git status", ""),
        ([EDIT, bash("uv run pytest -q")], "git push", ""),
        ([bash("python -m pytest > out.txt"), bash("git add . && git commit -m x"), bash("cat a")], "git push", ""),
        ([bash("pytest | tail -1", "9 passed in 1s")], "git push", ""),
        ([bash("pytest"), EDIT], "git push", "c2 has changed files since c1"),
        ([bash("pytest"), bash("sed -i s/a/b/ app.py")], "git push", "has changed files"),
        ([bash("pytest"), bash("git pull")], "git push", "has changed files"),
        ([bash("pytest && rm app.py")], "git push", "has changed files"),
        ([bash("pytest"), bash("pytest", code=1)], "git push", "c2 failed"),
        ([bash("pytest | head -1")], "git push", "a pipe hid the exit code"),
        ([bash("pytest || true")], "git push", "a later command hid"),
        ([bash("pytest --version"), bash("echo pytest")], "git push", "must succeed first"),
        ([], "pytest && git push", ""),
        ([], "pytest; git push", "with && alone"),
        ([], "pytest | tail && git push", "with && alone"),
        ([], "pytest && git push; touch a.py; git push", "changes files before"),
        ([bash("pytest")], "touch a.py && git push", "changes files before"),
    ],
)
def test_a_command_must_have_passed_since_the_last_edit(run, before, command, says):
    run.rule("Test before you push.", commands="git push", until="pytest")
    agent = run.agent("coder")
    for call in before:
        agent.record_call(*call)
    verdict = agent.check("Bash", {"command": command})
    assert (verdict.allowed, says in verdict.message) == (not says, True)
