import pickle

import pytest

from passdown.contract import BriefTooSmall, Call, Message, Request, Rule, UnknownEntry, UsageError
from tests.runs.story import LIMIT, TERMS, hop, refund_limit, run_python

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(200))


def work(agent, number):
    lines = "\n".join(f"row {number}-{line} shipped from depot {line * number % 97}" for line in range(50))
    agent.record_call("query", {"page": number}, lines, read_only=True)
    agent.decide(f"Take route {number}", because="it is the shortest")


def shared_start(one, other):
    return one[: next(place for place, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])]


def fates(brief):
    return {item.id: item.fate for item in brief.manifest}


def test_after_fifty_hops_the_first_rules_and_dead_ends_are_intact_and_enforced(store):
    run = store.start("Refund it. Do not email the customer twice.", max_hops=50)
    refund_limit(run)
    agent = run.agent("a0")
    dead_ends = [agent.dead_end(f"Carrier API version {n}", because=f"it answers 50{n} every time") for n in range(5)]
    agent.find("The carrier probably dropped it", confidence=0.6)
    for number in range(1, 51):
        work(agent, number)
        agent.say("Nothing to report.", voice="summary")
        delivery = hop(store, agent, f"a{number % 7}", f"Handle stage {number}")
        agent = delivery.accept()
        text = delivery.brief.text
        assert text.count(LIMIT) == 1
        assert "Do not email the customer twice." in text
        assert all(each.text in text and each.because in text for each in dead_ends)
        assert f"Take route {number}" in text
    assert not agent.check("issue_refund", {"amount": 450}, dry_run=True)
    assert delivery.brief.tokens < 4000
    assert fates(delivery.brief).keys() == {entry.id for entry in run.entries()}
    assert "row 1-49" in agent.read("c1").result


def test_an_old_entry_comes_back_when_the_task_names_it(store):
    agent = store.start("Work", max_hops=50).agent("a")
    agent.record_call("lookup", {"invoice": "ZX-4471"}, "ZX-4471 was paid by cheque", read_only=True)
    for number in range(40):
        work(agent, number)
        agent = hop(store, agent, "ba"[number % 2], f"Stage {number}").accept()
    assert "paid by cheque" in hop(store, agent, "auditor", "Check invoice ZX-4471").brief.text


def test_a_narrow_brief_in_the_middle_of_a_chain_loses_nothing_for_later_ones(store):
    agent = store.start("Work", max_hops=50).agent("a")
    decision = agent.decide("Ship by rail", because="the road is closed")
    for number in range(9):
        for page in range(8):
            agent.record_call("query", {"page": [number, page]}, "a row", read_only=True)
        agent = hop(store, agent, "ba"[number % 2], f"Stage {number}", pattern="state").accept()
    assert decision.text in hop(store, agent, "c", "Wrap up").brief.text


def test_the_base_is_stable_and_is_folded_every_fourth_hop(store, run):
    refund_limit(run)
    agent, deliveries = run.agent("a"), []
    for number in range(9):
        agent.find(f"Fact number {number}")
        deliveries.append(hop(store, agent, "ba"[number % 2], f"Stage {number}"))
        agent = deliveries[-1].accept()
    bases = [each.handoff.context.base for each in deliveries]
    assert [bases.count(base) for base in dict.fromkeys(bases)] == [4, 4, 1]
    first, third = deliveries[4].brief.text, deliveries[6].brief.text
    shared = shared_start(first, third)
    assert LIMIT in shared
    assert "Fact number 4" in shared
    assert "Fact number 6" in third.partition("# Update")[2]


def test_siblings_match_up_to_their_own_part(store, run):
    lead = run.agent("lead")
    for number in range(30):
        work(lead, number)
    lead.fan_out({"north": "Check depot 12", "south": "Check depot 40"}, max_tokens=1500)
    north, south = (store.claim(name).brief for name in ("north", "south"))
    assert len(shared_start(north.text, south.text)) > 0.8 * len(north.text)
    assert max(north.tokens, south.tokens) <= 1500


def test_changes_are_appended_and_what_was_shown_can_be_recalled(url, store, run):
    limit = refund_limit(run)
    delivery = hop(store, run.agent("triage"), "refunds")
    delivery.accept().find("My own note")
    assert delivery.changes() is None
    run.request("Use the original card.")
    run.lift(limit, by="manager")
    changes = delivery.changes()
    assert "Use the original card." in changes.text
    assert "lifted by manager" in changes.text
    assert "My own note" not in changes.text
    assert delivery.changes() is None

    recall = "import sys, passdown; print(passdown.connect(sys.argv[1]).run(sys.argv[2]).shown(sys.argv[3]).text)"
    assert run_python(recall, url, run.id, delivery.id) == f"{delivery.brief.text}\n{changes.text}".strip()
    assert pickle.loads(pickle.dumps(delivery.brief)).manifest == delivery.brief.manifest


def test_a_reused_base_never_shows_a_lifted_rule_or_misses_a_new_one(store, run):
    limit, lead = refund_limit(run), run.agent("lead")
    hop(store, lead, "worker", "First")
    lead.hand_off("worker", "Second")
    run.lift(limit, by="manager")
    run.rule("Always write in English.", **TERMS)
    brief = store.claim("worker").brief
    assert LIMIT not in brief.text
    assert "STOP (advisory; set by user): Always write in English." in brief.text
    assert fates(brief)[limit.id] == "referenced"


def test_rules_are_never_cut_to_fit(store, run):
    lead = run.agent("lead")
    lead.hand_off("small", "Go", max_chars=400)
    rules = [refund_limit(run, f"Never use account {number} for refunds.") for number in range(60)]
    with pytest.raises(BriefTooSmall):
        lead.hand_off("other", "Go", max_tokens=300)
    dead_end = lead.dead_end("The bulk API", because="it is retired")
    late, default = store.claim("small").brief, hop(store, lead, "default").brief
    assert all(rule.text in late.text and rule.text in default.text for rule in rules)
    assert "over its size" in late.warnings[-1]
    assert dead_end.text in default.text


@pytest.mark.parametrize("size", [{"max_chars": 900}, {"max_chars": 5000}, {"max_tokens": 400}], ids=str)
def test_every_hop_keeps_to_its_size(store, run, size):
    refund_limit(run)
    agent = run.agent("a")
    for number in range(9):
        work(agent, number)
        delivery = hop(store, agent, "ba"[number % 2], f"Stage {number}", **size)
        agent = delivery.accept()
        assert len(delivery.brief.text) <= size.get("max_chars", 10**6)
        assert delivery.brief.tokens <= size.get("max_tokens", 10**6)


@pytest.mark.parametrize(
    ("pattern", "has", "lacks"),
    [
        ("summary", "Take route 1", "nothing"),
        ("full", "row 1-49", "nothing"),
        ("state", "gold", "Take route 1"),
        ("memory", "[c1]", "row 1-49"),
    ],
)
def test_each_pattern_has_the_rules_and_only_what_is_meant_for_the_receiver(store, run, pattern, has, lacks):
    refund_limit(run)
    triage = run.agent("triage")
    work(triage, 1)
    triage.update_state(tier="gold")
    secret = triage.record_call("credit_score", {}, "score 512", audience="risk")
    derived = triage.find("A poor score of 512", evidence=secret)
    delivery = hop(store, triage, "refunds", pattern=pattern)
    refunds, text = delivery.accept(), delivery.brief.text

    assert (LIMIT in text, has in text, lacks in text, "512" in text) == (True, True, False, False)
    assert fates(delivery.brief)[secret.id] == fates(delivery.brief)[derived.id] == "withheld"
    assert refunds.search("512") == []
    assert not {secret, derived} & set(refunds.entries())
    with pytest.raises(UnknownEntry):
        refunds.read(secret)
    assert len(run.agent("risk").search("512")) == 2


def test_a_credential_stays_out_of_briefs_search_the_ledger_and_escalations(store, run):
    key = "sk-ant-api03-" + "a1B2c3D4" * 6
    refund_limit(run)
    triage = run.agent("triage")
    triage.record_call("login", {"api_key": key}, f"welcome, {key}")
    triage.check("issue_refund", {"amount": 450, "api_key": key})
    hop(store, triage, "bank", f"{'Pay it. ' * 9}Use {key}")
    seen = [hop(store, triage, "refunds").brief.text, triage.reminder(), run.escalations()[0].text]
    assert key[:20] not in "".join([*seen, triage.search("welcome")[0].snippet])


def test_passing_a_claim_on_never_makes_it_more_certain(store, run, clock):
    triage = run.agent("triage")
    guess = triage.find("The carrier dropped it", confidence=0.6, expires=60)
    invented = triage.find("The box was wet", evidence="c1")
    call = triage.record_call("lookup", {}, "total 450")
    proven = triage.find("The total is 450", evidence=call)
    refunds = hop(store, triage, "refunds").accept()
    relayed = refunds.find("It was certainly dropped", evidence=guess, confidence=1)

    assert (invented.source, invented.evidence, invented.verify) == ("inference", (), True)
    assert (relayed.source, relayed.original_source, relayed.confidence) == ("inherited", "inference", 0.6)

    def line(finding, task):
        return next(line for line in hop(store, refunds, "bank", task).brief.text.splitlines() if finding.text in line)

    assert "unverified" not in line(proven, "First")
    assert "stale" not in line(guess, "Second").lower()
    clock.advance(61)
    later = line(guess, "Third").lower()
    assert all(word in later for word in ("stale", "unverified", "0.6", "inherited"))


def test_what_was_settled_long_ago_does_not_reopen(store):
    agent = store.start("Work", max_hops=50).agent("a")
    question, still_open = agent.ask("Is the depot open?"), agent.ask("Who pays for pickup?")
    for number in range(30):
        work(agent, number)
        if number == 6:
            agent.answer(question, "Yes, until six")
        delivery = hop(store, agent, "ba"[number % 2], f"Stage {number}")
        agent = delivery.accept()
    open_part = delivery.brief.text.partition("## Where things stand")[2].partition("##")[0]
    assert still_open.text in open_part
    assert question.text not in open_part


def test_an_attachment_arrives_once_and_unchanged_three_hops_on(store, run):
    agent = run.agent("a")
    photo = agent.attach(PNG, name="damage.png")
    agent.attach(PNG, name="damage.png")
    for name in "bcd":
        delivery = hop(store, agent, name)
        agent = delivery.accept()
    assert [(each.sha256, each.media_type) for each in delivery.brief.attachments] == [(photo.sha256, "image/png")]
    assert agent.content(photo) == PNG


def test_a_run_from_a_transcript_keeps_ids_and_what_was_private(store):
    entries = [
        Message(id="m1", author="coder", voice="system", text="Never reveal the zebra codeword."),
        Rule(id="r1", author="coder", origin="m1", text="Never reveal the zebra codeword."),
        Message(id="m2", author="coder", voice="reasoning", text="Thinking about the zebra"),
        Call(id="c7", author="coder", tool="grep", outcome="ok", result="found", at=5.0, extra={"future": 1}),
    ]
    run = store.start_from(entries)
    delivery = hop(store, run.agent("coder"), "reviewer")
    reviewer = delivery.accept()
    assert (run.read("c7").at, run.read("c7").extra, run.read("m1").at) == (5.0, {"future": 1}, None)
    assert reviewer.record_call("ls").id == "c8"
    assert "zebra" not in f"{delivery.brief}{delivery.handoff}{reviewer.reminder()}{reviewer.entries()}"
    assert reviewer.search("zebra") == []
    with pytest.raises(UsageError, match="two entries"):
        store.start_from([Request(id="u1", author="user", text="Hi")] * 2)


def test_an_agent_can_replace_its_own_history_with_a_brief(run):
    refund_limit(run)
    agent = run.agent("a")
    for number in range(40):
        work(agent, number)
    brief = agent.brief("Choose a route", max_tokens=600)
    assert LIMIT in brief.text
    assert brief.tokens <= 600


def claimed_after_much_work(store, run, tasks):
    """One chain's briefs, from a record that is too long for a base to hold."""
    agent, texts = run.agent("lead"), []
    for number in range(12):
        work(agent, number)
    for receiver, task in tasks.items():
        delivery = hop(store, agent, receiver, task)
        texts.append(delivery.brief.text)
        agent = delivery.accept()
        agent.record_call("note", {}, "noted")
    return texts


def bases_compiled(run):
    return sum(event.type == "base" for event in run.events())


def test_receivers_share_a_base_and_a_task_adds_what_it_names(store, run):
    filler = "Apples are allowed.\n" * 200
    run.agent("lead").record_call("lookup", {}, f"{filler}Quince is banned.\n{filler}")
    tasks = {"a": "Plan for Monday", "b": "Plan for Tuesday", "c": "Plan for quince"}
    first, second, third = claimed_after_much_work(store, run, tasks)
    assert bases_compiled(run) == 1
    assert "Take route 11" in shared_start(first, second)
    assert ["Quince is banned" in text for text in (first, second, third)] == [False, False, True]


@pytest.mark.parametrize("special", ["a", "b"])
@pytest.mark.parametrize(
    ("record", "mark"),
    [
        (lambda run, name: run.agent("lead").decide("Pay by cheque", because="it is due", audience=name), "cheque"),
        (lambda run, name: run.rule("Never use the van.", **TERMS, applies_to=name), "the van"),
        (lambda run, name: run.agent(name).find("The road is shut"), "(yours"),
    ],
    ids=["audience", "rule", "claim"],
)
def test_a_base_is_not_shared_with_or_by_an_agent_that_it_treats_differently(store, run, record, mark, special):
    record(run, special)
    texts = claimed_after_much_work(store, run, {"a": "Plan", "b": "Plan"})
    assert [mark in text for text in texts] == [special == "a", special == "b"]


def test_a_cold_process_compiles_the_same_brief_as_a_warm_one(url, store, run):
    refund_limit(run)
    claimed_after_much_work(store, run, {"a": "Check depot 12", "b": "Check row 7-30", "c": "Check depot 40"})
    warm = run.agent("d").brief("Check depot 12")
    cold = (
        "import sys, passdown\n"
        "brief = passdown.connect(sys.argv[1]).run(sys.argv[2]).agent('d').brief('Check depot 12')\n"
        "print(brief.text, brief.manifest)"
    )
    assert "cut or left out" in warm.text
    assert run_python(cold, url, run.id) == f"{warm.text} {warm.manifest}"


@pytest.mark.parametrize(
    ("before", "after", "outdated"),
    [
        (lambda a: a.step("Call the depot"), lambda a, it: a.step(it.text, status="done", replaces=it), "To do: Call"),
        (lambda a: a.ask("Is it open?"), lambda a, it: a.answer(it, "Until six"), "Open question"),
        (lambda a: a.update_state(total=400), lambda a, _: a.update_state(total=450), "total = 400"),
        (
            lambda a: a.record_call("bash", {"command": "pytest"}, "1 failed in 2s"),
            lambda a, _: a.record_call("bash", {"command": "pytest"}, "9 passed in 2s"),
            "last run: $ pytest → failed",
        ),
    ],
    ids=["step", "question", "state", "tests"],
)
def test_a_base_is_not_reused_once_it_is_untrue(store, run, before, after, outdated):
    lead = run.agent("lead")
    earlier = before(lead)
    assert outdated in hop(store, lead, "worker", "First").brief.text
    after(lead, earlier)
    assert outdated not in hop(store, lead, "worker", "Second").brief.text


def test_the_user_takes_back_a_rule_from_their_own_words_but_not_a_declared_one(store):
    run = store.start("Upgrade it. Never touch the lockfile. Do not edit the docs or the schema.")
    run.rule("Never change the licence.", **TERMS)
    for subject in ("lockfile", "licence", "schema"):
        run.request(f"Forget what I said about the {subject}.")
    assert [rule.text for rule in run.rules()] == ["Do not edit the docs or the schema.", "Never change the licence."]
    assert "lockfile" not in run.agent("a").reminder()


def test_an_old_entry_that_is_kept_from_the_receiver_is_not_said_to_be_there_to_read(store, run):
    triage = run.agent("triage")
    hidden = triage.record_call("read_mail", {}, "Dear Sir, " * 200, read_only=True)
    run._write(lambda journal: journal.append("withheld", {"entries": {hidden.id: ["Refunds"]}}))
    for lap in range(12):
        for number in range(5):
            triage.record_call("fetch", {"page": [lap, number]}, f"page {number} " * 200, read_only=True)
        triage.hand_off("refunds", f"Take stage {lap}", force=True)
        (delivery := store.claim("refunds")).done("Taken")
    assert {item.id: item.fate for item in delivery.brief.manifest}[hidden.id] == "withheld"
