import pytest

from passdown.contract import TranscriptError
from passdown.transcripts import ManyConversations, list_conversations, read_transcript
from tests.transcripts.samples import jsonl, said, user

RUNS = [{"task_id": n, "trial": 0, "info": {"task": "hidden"}, "traj": [user(f"Order {n}")]} for n in range(7)]


@pytest.mark.parametrize(
    "source",
    [
        RUNS,
        {"simulations": [{"messages": run["traj"]} for run in RUNS]},
        jsonl({"messages": run["traj"]} for run in RUNS),
        jsonl(run["traj"] for run in RUNS),
    ],
)
def test_each_conversation_of_a_file_can_be_read(source):
    assert [one.read().turns[0].text for one in list_conversations(source)] == [f"Order {n}" for n in range(7)]


def test_the_error_lists_the_first_few():
    with pytest.raises(ManyConversations) as raised:
        read_transcript(RUNS)
    lines = str(raised.value).splitlines()
    assert lines[:2] == [
        "the input holds 7 conversations; pick one with --conversation N",
        "  1  task-0-trial-0  Order 0",
    ]
    assert lines[-1] == "  … and 2 more"


@pytest.mark.parametrize("wanted", [3, "3", "task-2-trial-0"])
def test_a_conversation_is_picked_by_number_or_id(wanted):
    assert said(RUNS, conversation=wanted) == [("user", "Order 2")]


@pytest.mark.parametrize("wanted", [0, 8, -1, "other"])
def test_a_wrong_pick_says_what_there_is(wanted):
    with pytest.raises(TranscriptError, match=r"there is no conversation .* holds 7 conversations"):
        read_transcript(RUNS, conversation=wanted)
