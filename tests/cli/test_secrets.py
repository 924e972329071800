"""No command prints a secret, named or bare, unless its result has to be exact."""

import json

import pytest
from click.testing import CliRunner

import passdown
from passdown.cli.group import cli

SECRET = "Zq7xK2mP9vL4nR8t"


@pytest.fixture
def run():
    with passdown.connect() as store:
        run = store.start(f"Log in with password={SECRET} and export the orders.")
        agent = run.agent("a")
        agent.find(f"The site took {SECRET}")
        agent.ask(f"Is password={SECRET} still right?", to="user")
        agent.hand_off("b", f"Use password={SECRET} for the export")
        yield run


def printed(*args):
    return CliRunner().invoke(cli, list(args), catch_exceptions=False).output


@pytest.mark.parametrize("as_json", [[], ["--json"]])
@pytest.mark.parametrize(
    "command", ["runs", "escalations", "show RUN", "show RUN f1", "search RUN site", "advise RUN", "claim b"]
)
def test_a_command_hides_a_runs_secret(run, command, as_json):
    output = printed(*command.replace("RUN", run.id).split(), *as_json)
    assert SECRET not in output
    assert "[redacted]" in output or command == "advise RUN"


def test_moving_a_handoff_prints_no_secret(run):
    sent = json.loads(printed("send", "c", f"Use password={SECRET}", "--json").partition("\npassdown:")[0])
    assert sent["task"] == "Use password=[redacted]"
    assert SECRET not in printed("cancel", sent["id"], "--json")


def test_the_title_and_the_escalations_are_redacted_in_python_too(run):
    assert SECRET not in repr([run.summary(), run.escalations(), [hit.snippet for hit in run.search("site")]])


def test_what_has_to_be_exact_is_printed_whole(run):
    assert SECRET in printed("export", run.id)
    assert SECRET in printed("show", run.id, "f1", "--no-redact")
    assert "[redacted]" not in printed("token", "create", "a", "--json")
