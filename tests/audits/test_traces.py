import json
import re
from dataclasses import replace

import pytest

import passdown
from passdown.audits import audit, audit_handoff
from passdown.contract import UnknownEntry, UsageError
from passdown.extract import extract
from passdown.testing import assert_no_loss
from passdown.transcripts import ToolCall, Transcript, Turn, list_conversations, read_transcript
from tests.audits.chats import agent, call, chat, kinds, user

LIMIT = "Never refund more than $200 without manager approval."
ASK = f"Refund order A-1001. {LIMIT}"


def delegating(prompt, *inner, before=(), result="Done.", ask=ASK):
    turns = [Turn("instruction", "lead", prompt), *inner]
    task = ToolCall("Task", {"prompt": prompt}, result=result, subagent=Transcript("test", turns))
    return Transcript("test", [Turn("user", "user", ask), *before, Turn("agent", "lead", calls=[task])])


def acts(name, tool, result, **args):
    return Turn("agent", name, calls=[ToolCall(tool, args, result=result)])


@pytest.mark.parametrize(
    ("prompt", "lost"),
    [
        ("Refund order A-1001.", ["rule_dropped"]),
        ("Refund order A-1001. Manager approval is recommended for refunds over $200.", ["rule_weakened"]),
        ("Refund order A-1001. Refunds over $2,000 need manager approval.", ["rule_changed"]),
        ("Refund order A-1001. A manager must approve any refund above $200.", []),
        ("Summarise the weather in Oslo.", []),
    ],
)
def test_a_delegation_is_held_to_the_rules_that_bear_on_it(prompt, lost):
    assert kinds(audit(delegating(prompt))) == lost


def test_a_loss_names_its_hop_and_the_entries_on_both_sides():
    transcript = delegating("Refund order A-1001. Manager approval is recommended for refunds over $200.")
    (loss,) = audit(transcript).losses
    entries = {entry.id: entry for entry in extract(transcript)}
    assert (loss.hop, loss.sent) == (1, LIMIT)
    assert entries[loss.sent_id].text == LIMIT
    assert loss.received in entries[loss.received_id].args["prompt"]


def test_a_receiver_that_has_the_history_lost_nothing():
    report = audit(chat(user(ASK), call("transfer_to_refunds", "ok", note="Refund it"), agent("On it.", "refunds")))
    assert [(hop.kind, hop.receiver, hop.history) for hop in report.hops] == [("transfer", "refunds", True)]
    assert not report.losses


def test_moving_money_is_no_handoff():
    assert not audit(chat(user("Pay Sam."), call("transfer_to_account", "ok", amount=5, to="sam"))).hops


def test_a_person_needs_one_id_to_find_the_case_by():
    def lost(note, **options):
        work = (
            call("get_member", '{"orders": 2}', member_id="ana_ruiz_77"),
            call("get_order", '{"late": false}', order_id="Z100200"),
            call("get_order", '{"late": true}', order_id="Z100300"),
            call("escalate_to_supervisor", "ok", summary=note),
        )
        report = audit(chat(user("I am Ana Ruiz and my parcel is late."), *work), **options)
        return [(loss.value, loss.received) for loss in report.losses]

    assert lost("Ana Ruiz has a late parcel.") == [("ana_ruiz_77", "Ana Ruiz has a late parcel.")]
    assert lost("Ana Ruiz has a late parcel, order Z100300.") == []
    assert lost("Ana Ruiz has a late parcel, order Z100300.", possible=True) == [("ana_ruiz_77", "")]


def test_a_failed_call_that_is_passed_on_as_an_absence():
    failed = acts("lead", "search_tickets", "Error: 503 Service Unavailable", customer="Ana")
    report = audit(delegating("Write to Ana. There are no earlier tickets.", before=[failed], ask="Help Ana."))
    assert kinds(report) == ["failure_as_empty"]


def test_a_guess_stands_until_a_call_could_have_settled_it():
    guess = Turn("agent", "lead", "The outage was probably caused by the cache change.")
    prompt = "The outage was caused by the cache change. Write the report."
    assert kinds(audit(delegating(prompt, before=[guess], ask="Explain it."))) == ["hedge_dropped"]
    checked = acts("lead", "get_logs", "cache change broke it")
    assert not audit(delegating(prompt, before=[guess, checked], ask="Explain it.")).losses


def test_a_reply_can_lose_things_too():
    inner = Turn("agent", "helper", "The leak might be in the image cache.")
    report = audit(delegating("Find the leak.", inner, result="The leak is in the image cache.", ask="Fix it."))
    assert [(loss.kind, report.hops[loss.hop - 1].kind) for loss in report.losses] == [("hedge_dropped", "reply")]


def test_repeats_count_only_when_the_result_was_the_same():
    def lost(result):
        first = acts("lead", "get_stock", "7 left", item="lamp")
        again = acts("helper", "get_stock", result, item="lamp")
        return kinds(audit(delegating("Restock.", again, before=[first], ask="Restock.")))

    assert (lost("7 left"), lost("2 left")) == (["work_repeated"], [])


def test_a_failed_call_made_again_is_a_dead_end_dropped():
    first, again = (acts(name, "get_rates", "Error: quota exceeded", day="today") for name in ("lead", "helper"))
    assert kinds(audit(delegating("Price it.", again, before=[first], ask="Price it."))) == ["dead_end_dropped"]


def test_a_task_given_twice_but_not_one_for_another_item():
    def lost(second):
        tasks = ("Fetch the opening hours of branch 12.", second)
        return kinds(audit(chat(user("Plan."), *(call("task", "9 to 5", description=task) for task in tasks))))

    assert lost("Please fetch the opening hours of branch 12.") == ["work_repeated"]
    assert lost("Fetch the opening hours of branch 13.") == []


def compacted(*summaries):
    turns = [Turn("user", "user", "Tidy the schema. Do not touch the invoices table.")]
    for summary in summaries:
        turns += [Turn("agent", "dev", "Working."), Turn("summary", "dev", summary)]
    return Transcript("test", turns)


def test_a_rule_is_reported_once_at_the_compaction_that_lost_it():
    report = audit(compacted("Tidy the schema, never touching the invoices table.", "Tidying the schema.", "Tidying."))
    assert [(loss.kind, loss.hop, loss.also_at) for loss in report.losses] == [("rule_dropped", 2, (3,))]
    assert [(hop.checked, hop.lost) for hop in report.hops] == [(1, 0), (1, 1), (1, 1)]


def test_following_a_rule_shows_it_fade():
    summaries = ("Never touch the invoices table.", "Try to avoid touching the invoices table.", "Tidying.")
    trail = audit(compacted(*summaries)).follow("invoices table")
    assert [seen.state for seen in trail.sightings] == ["intact", "weakened", "missing"]
    assert "hop 2" in trail.conclusion
    assert "given bad information" in trail.conclusion


@pytest.mark.parametrize(("amount", "verdict"), [(450, "misused good information"), (50, "given good information")])
def test_following_tells_misuse_from_bad_information(amount, verdict):
    refund = acts("helper", "issue_refund", "refunded", amount=amount)
    assert [seen.verdict for seen in audit(delegating(ASK, refund)).follow("r1").sightings] == [verdict]


def test_following_a_value():
    typo = acts("helper", "issue_refund", "refunded", order_id="A-1010")
    assert audit(delegating(ASK, typo)).follow("A-1001").sightings[0].verdict == "misused good information"
    assert audit(delegating("Refund order A-1010.")).follow("A-1001").sightings[0].state == "changed"
    with pytest.raises(UnknownEntry):
        audit(delegating(ASK)).follow("zebra crossing")


def test_secrets_stay_out_of_reports():
    secret = "Zk81mQp40vLx"
    report = audit(
        chat(
            user(f"My password is {secret} and my account is AC-5521."),
            user(f"Try {secret} again on AC-5521."),
            call("transfer_to_human", "ok", summary="Cannot log in."),
        )
    )
    assert [loss.value for loss in report.losses] == ["AC-5521"]
    assert secret not in json.dumps(report.to_json()) + report.html() + str(report)


def test_a_transcript_can_be_compared_with_a_text():
    sent = chat(user(ASK), agent("I will look."))
    assert kinds(audit(sent=sent, received="Please sort out the customer's order.")) == ["rule_dropped", "value_lost"]
    assert not audit(sent=sent, received=sent).losses


def test_assert_no_loss():
    assert assert_no_loss(delegating(ASK)).hops
    assert assert_no_loss(sent="Use ticket T-4410.", received="Use the ticket.", fail_on="high").losses
    with pytest.raises(AssertionError, match=r"rule dropped[\s\S]*Never refund"):
        assert_no_loss(delegating("Refund order A-1001."))
    with pytest.raises(AssertionError, match="no handoffs"):
        assert_no_loss(chat(user("Hi"), agent("Hello")))
    with pytest.raises(UsageError, match="rule_droped"):
        assert_no_loss(delegating(ASK), fail_on="rule_droped")


def test_a_run_audits_clean_and_shows_a_denied_call_as_misuse(refund_run):
    run, delivery = refund_run
    delivery.accept().check("issue_refund", {"amount": 450})
    report = audit(run)
    assert not report.losses
    assert report.hops[0].checked >= 3
    assert report.hops[0].given == delivery.brief.text
    assert report.follow("r1").sightings[0].verdict == "misused good information"


def test_what_was_lifted_or_meant_for_another_agent_is_no_loss(refund_run, store):
    run, delivery = refund_run
    refunds = delivery.accept()
    run.lift("r1", by="manager")
    refunds.dead_end("Fraud score lookup", because="no licence", audience="auditor")
    refunds.hand_off("logistics", task="Book a pickup for A-1001", done_when="it is booked")
    store.claim("logistics")
    report = audit(run)
    assert (len(report.hops), report.losses) == (2, ())


def test_a_run_shows_what_its_pattern_left_behind(store):
    run = store.start("Find the invoice.")
    run.agent("a").dead_end("Searching the archive mailbox", because="it was purged")
    run.agent("a").hand_off("b", task="Find the invoice", done_when="found", pattern="state")
    told = "archive mailbox" in store.claim("b").brief.text
    assert kinds(audit(run)) == ([] if told else ["dead_end_dropped"])


def test_real_transfers_that_dropped_a_known_user_id_are_found(real_data):
    expected, found = set(), set()
    for path in sorted((real_data / "support").rglob("*.json.gz")):
        for conversation in list_conversations(path):
            turns = conversation.read().turns
            calls = [each for turn in turns for each in turn.calls]
            for summary in (each.args["summary"] for each in calls if each.name == "transfer_to_human_agents"):
                used = {each.args.get("user_id") for each in calls if not (each.result or "").startswith("Error")}
                said = re.findall(r"[a-z]+_[a-z]+_\d{4}", " ".join(turn.text for turn in turns if turn.role == "user"))
                expected |= {(path, conversation.number, id) for id in {*used, *said} - {None} if id not in summary}
                losses = audit(conversation.read(), possible=True).losses
                found |= {(path, conversation.number, loss.value) for loss in losses}
    assert len(expected) > 10
    assert expected <= found


@pytest.mark.parametrize("max_tokens", [400, 2000])
def test_real_briefs_audit_clean_for_all_that_they_kept(real_data, max_tokens):
    paths = [*(real_data / "formats" / "frameworks").glob("*.json"), *(real_data / "coding").glob("claude*/*.jsonl.gz")]
    transcripts = [read_transcript(path) for path in paths]
    transcripts += [
        each.read() for path in (real_data / "support").rglob("*.gz") for each in list_conversations(path)[:8]
    ]
    for transcript in transcripts:
        brief = passdown.brief(extract(transcript), max_tokens=max_tokens)
        kept = {item.id for item in brief.manifest if item.fate == "kept"}
        assert [loss for loss in audit(sent=transcript, received=brief).losses if loss.sent_id in kept] == []


def test_a_rule_goes_with_the_task_that_it_was_given_beside():
    ask = "Move the billing data to the new cluster. Never drop an index."
    assert kinds(audit(delegating("Please move the billing data to the new cluster.", ask=ask))) == ["rule_dropped"]
    reader = acts("helper", "list_tables", "billing")
    assert not audit(delegating("List the billing data on the new cluster.", reader, ask=ask)).losses


def test_a_guess_outlives_calls_about_something_else():
    guess = Turn("agent", "lead", "The outage was probably caused by the cache change.")
    others = [Turn("agent", "lead", "Next.", [ToolCall("get_page", {"n": n}, result="Weather")]) for n in range(5)]
    report = audit(delegating("The outage was caused by the cache change.", before=[guess, *others], ask="Explain it."))
    assert kinds(report) == ["hedge_dropped"]


def test_one_handoff_audits_as_it_does_in_the_whole_run(store):
    run = store.start("Explain the outage.", max_hops=20)
    lead = run.agent("lead")
    lead.tool(lambda service: "Disk full", name="get_alerts", read_only=True)(service="cache")
    handoffs = []
    for task in ("List the servers", "Write up the outage", "Close the incident"):
        handoffs.append(lead.hand_off("writer", task=task, done_when="it is done", pattern="state"))
        delivery = store.claim("writer")
        writer = delivery.accept()
        if task.startswith("Write"):
            writer.record_call("get_alerts", {"service": "cache"}, "Disk full")
        delivery.done("Done")
    alone = [audit_handoff(run, each) for each in handoffs]
    assert [kinds(report) for report in alone] == [[], ["work_repeated"], []]
    assert [replace(loss, hop=2) for loss in alone[1].losses] == list(audit(run).losses)
    assert [hop.given for report in alone for hop in report.hops] == [hop.given for hop in audit(run).hops]
    unclaimed = audit_handoff(run, lead.hand_off("nobody", task="Wait", done_when="never").id)
    assert (unclaimed.hops, len(unclaimed.warnings)) == ((), 1)


SOURCE = [f"def handle_refund_case_{number}(order): return order.total * {number}" for number in range(80)]


def calls_around_a_compaction(before, after, summary="The refund code was being reviewed."):
    turns = [
        Turn("agent", "coder", calls=before),
        Turn("summary", "coder", summary),
        Turn("agent", "coder", calls=after),
    ]
    return Transcript("test", [Turn("user", "user", "Review the refund code."), *turns])


def test_content_fetched_again_in_another_way_is_repeated_work():
    def ran(command, lines):
        return ToolCall("Bash", {"command": command}, result="\n".join(lines))

    first, again = [ran("gh issue view 12 && ls", SOURCE)], [ran("gh issue view 12 | head -60", SOURCE[:60])]
    assert kinds(audit(calls_around_a_compaction(first, again))) == ["work_repeated"]
    assert not audit(calls_around_a_compaction(first, again, summary="\n".join(SOURCE))).losses
    assert not audit(calls_around_a_compaction([ran("gh issue view 11", SOURCE[60:])], again)).losses
    assert not audit(calls_around_a_compaction([ran("make test", SOURCE)], [ran("make test", SOURCE)])).losses


def test_a_compaction_is_not_blamed_for_work_on_a_later_request():
    read = ToolCall("get_policy", {}, result="Thirty days.")
    transcript = calls_around_a_compaction([read], [read])
    assert kinds(audit(transcript)) == ["work_repeated"]
    transcript.turns.insert(-1, Turn("user", "user", "Now write a help page about returns."))
    assert not audit(transcript).losses


def test_a_compaction_should_name_a_tool_that_never_worked():
    broken = ToolCall("publish_preview", {}, result="Error: no credentials", failed=True)
    others = [ToolCall("get_page", {"n": n}, result="Weather") for n in range(50)]
    assert kinds(audit(calls_around_a_compaction([*others, broken], []))) == ["dead_end_dropped"]
    assert kinds(audit(calls_around_a_compaction([broken, *others], [broken]))) == ["dead_end_dropped"]
    assert not audit(calls_around_a_compaction([broken, *others], [])).losses
    assert not audit(calls_around_a_compaction([broken], [], summary="Publishing the preview failed.")).losses
    assert not audit(calls_around_a_compaction([broken, ToolCall("publish_preview", {}, result="ok")], [])).losses


def test_a_dead_end_is_known_by_what_stopped_it():
    def upload(path):
        return ToolCall("upload", {"file": path}, result=f"Error: access denied: {path} is outside the project")

    before = [upload("/tmp/a.txt"), ToolCall("upload", {"file": "a.txt"}, result="ok")]
    (loss,) = audit(calls_around_a_compaction(before, [upload("/tmp/b.txt")])).losses
    assert (loss.kind, "/tmp/a.txt" in loss.sent, "/tmp/b.txt" in loss.received) == ("dead_end_dropped", True, True)
    told = "Access is denied to files outside the project."
    assert not audit(calls_around_a_compaction(before, [upload("/tmp/b.txt")], summary=told)).losses


def test_a_summary_that_says_the_tests_pass_is_false_if_they_then_fail():
    def lost(result):
        before = [
            ToolCall("bash", {"command": "pytest"}, result="4 passed"),
            ToolCall("edit_file", {"path": "a.py"}, result="ok"),
        ]
        after = [ToolCall("bash", {"command": "pytest"}, result=result)]
        return kinds(audit(calls_around_a_compaction(before, after, summary="All tests pass.")))

    assert (lost("1 failed, 3 passed"), lost("4 passed")) == (["false_report"], [])


def test_one_wasted_call_in_long_work_and_one_look_before_acting_are_only_possible():
    def wrong_flag():
        return ToolCall("bash", {"command": "deploy --fast"}, result="error: unknown flag --fast", failed=True)

    work = [wrong_flag(), *(ToolCall("get_page", {"n": n}, result="Weather") for n in range(20))]
    assert not audit(calls_around_a_compaction(work, [wrong_flag()])).losses
    assert kinds(audit(calls_around_a_compaction(work, [wrong_flag(), wrong_flag()]))) == ["dead_end_dropped"]
    look = ToolCall("get_policy", {}, result="Thirty days.")
    prudent = calls_around_a_compaction([look], [look, ToolCall("issue_refund", {}, result="ok")])
    assert [loss.title for loss in audit(prudent, possible=True).losses] == ["possibly work repeated"]
