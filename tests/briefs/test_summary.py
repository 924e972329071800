import random

import pytest

import passdown
from passdown.briefs.compiler import compile_brief
from passdown.extract import extract
from passdown.transcripts import Transcript, Turn
from tests.briefs.conversations import agent, busywork, call, shell, user

RULE = "Never refund more than $200 without manager approval."


def fates(brief):
    return {item.id: item.fate for item in brief.manifest}


def line_with(brief, text):
    [line] = [line for line in brief.text.splitlines() if text in line]
    return line


def test_the_users_words_outlast_a_long_run():
    asks = [
        f"Refund order A-1001. {RULE}",
        "请不要删除任何客户记录，也不要发送邮件。",
        "Ne contacte jamais le fournisseur.",
    ]
    brief = passdown.brief([message for ask in asks for message in user(ask) + busywork(60)], max_tokens=400)
    assert all(ask in brief.text for ask in asks)
    assert f"- [r1] user, advisory: {RULE}" in brief.text.splitlines()


def test_a_rule_deep_in_pasted_text_survives():
    pasted = "\n\n".join(f"Paragraph {n} describes the history of the billing system at length." for n in range(300))
    text = pasted.replace("Paragraph 150", f"{RULE} Paragraph 150")
    assert RULE in passdown.brief(user(text) + busywork(5), max_tokens=300).text


def test_the_task_decides_what_is_kept():
    messages = (
        user("Look after the account.")
        + call("get_invoice", {"number": 7}, {"invoice": "INV-55012", "vat": "GB-881234", "due": "2026-04-01"})
        + call("get_parcel", {"number": 9}, {"parcel": "PCL-90417", "courier": "Swift", "depot": "Leeds"})
        + busywork(80)
    )
    billing = passdown.brief(messages, task="Correct the VAT on the invoice", max_tokens=220).text
    shipping = passdown.brief(messages, task="Chase the courier about the parcel", max_tokens=220).text
    assert ("GB-881234" in billing, "PCL-90417" in billing) == (True, False)
    assert ("GB-881234" in shipping, "PCL-90417" in shipping) == (False, True)


@pytest.mark.parametrize("rows", [40, 5000])
def test_the_relevant_records_become_a_table(rows):
    chance = random.Random(1)
    rooms = [{"code": f"RM{n:05}", "view": chance.choice(["street", "yard"]), "rate": 90 + n % 50} for n in range(rows)]
    rooms[rows - 7]["view"] = "harbour"
    brief = passdown.brief(user("Book the harbour room.") + call("rooms", {}, {"rooms": rooms}), max_chars=750)
    assert line_with(brief, "code | view | rate").count(f" of {rows:,} rows") == 1
    assert line_with(brief, f"RM{rows - 7:05}").split(" | ")[1:] == ["harbour", str(rooms[rows - 7]["rate"])]
    assert fates(brief)["c1"] == "shortened"


def test_the_cheapest_record_that_can_be_had_is_kept():
    offers = [{"sku": f"SKU{n:04}", "cost": 500.5 - n, "in_stock": n < 57} for n in range(60)]
    assert "SKU0056" in passdown.brief(user("Order the cheapest.") + call("offers", {}, offers), max_chars=260).text


def test_a_file_is_its_path_and_what_was_changed_in_it():
    source = "\n".join(f"def helper_number_{n}():\n    return {n}\n" for n in range(400))
    messages = (
        user("Fix the rounding.")
        + call("read_file", {"path": "lib/money.py"}, source + "def round_half_even(x):\n    return x")
        + busywork(12)
        + call(
            "edit_file",
            {"path": "lib/money.py", "old": "round_half_even(x)", "new": "round_half_even(x, places)"},
            "ok",
        )
    )
    brief = passdown.brief(messages, max_tokens=250)
    assert "- [c14] Edited lib/money.py: «round_half_even(x) → round_half_even(x, places)»" in brief.text
    assert "- Changed: lib/money.py" in brief.text
    assert "helper_number" not in brief.text


def test_failures_keep_their_cause_their_order_and_their_end():
    noise = "collecting\n" * 300
    messages = (
        user("Ship it.")
        + shell("pytest", f"{noise}E   ImportError: no module named yaml\n{noise}1 failed")
        + shell("./deploy.sh", "Error: registry unreachable")
        + shell("pytest", "9 passed")
    )
    failed = [line for line in passdown.brief(messages).text.splitlines() if "failed" in line]
    assert failed == [
        "- [c1] $ pytest → failed: E ImportError: no module named yaml (1 failed) (later worked: c3)",
        "- [c2] $ ./deploy.sh → failed: Error: registry unreachable",
    ]


def test_failed_empty_and_unanswered_calls_are_told_apart():
    messages = (
        user("Go")
        + call("search", {"q": "a"}, "[]")
        + call("search", {"q": "b"}, "Error: 503")
        + call("send_payment", {"to": "c"}, None)
    )
    brief = passdown.brief(messages)
    assert line_with(brief, "q=a").endswith("→ empty")
    assert "→ failed: Error: 503" in line_with(brief, "q=b")
    assert "check whether it took effect" in line_with(brief, "to=c")
    assert brief.warnings


def test_a_guess_stays_a_guess_and_a_done_step_is_never_next():
    guess = "The outage was probably caused by the cache change, but I have not verified it."
    todos = [{"content": "Audit the logs", "status": "completed"}, {"content": "Roll back", "status": "pending"}]
    brief = passdown.brief(
        user("Why?") + call("write_todos", {"todos": todos}, "ok", guess) + busywork(10), max_tokens=500
    )
    assert guess in brief.text
    assert line_with(brief, "Roll back") == "- [c1] To do: Roll back"
    assert line_with(brief, "Audit the logs") == "- [c1] Done: Audit the logs"


def test_a_bare_yes_keeps_its_question():
    brief = passdown.brief(user("Tidy up.") + busywork(9) + agent("Shall I drop the staging database?") + user("Yes."))
    assert 'answering "Shall I drop the staging database?": Yes.' in brief.text


def test_the_system_prompt_and_reasoning_stay_with_the_sender():
    turns = [
        Turn("system", "system", "You are Triage. Never quote prices."),
        Turn("user", "user", "Help me."),
        Turn("reasoning", "triage", "The user seems impatient."),
    ]
    entries = extract(Transcript("test", turns))
    brief = compile_brief(entries)
    assert brief.text == "[u1] User's request: Help me.\n"
    assert [item.why for item in brief.manifest if item.fate == "withheld"] == [
        *["the sender's system prompt"] * 2,
        "the sender's reasoning",
    ]
    carried = compile_brief(entries, system_rules=True).text
    assert "system, advisory: Never quote prices." in carried
    assert "You are Triage" not in carried


def test_an_earlier_summary_is_used_only_when_its_turns_are_gone():
    summary = Turn("summary", "assistant", "The user may want a refund of any size. " * 12)
    later = Turn("user", "user", "Carry on.")
    alone = compile_brief(extract(Transcript("test", [summary, later]))).text
    assert "inherited, not verified" in alone
    assert "Rules" not in alone
    originals = [Turn("user", "user", RULE), Turn("agent", "assistant", "Understood.")]
    with_originals = compile_brief(extract(Transcript("test", [*originals, summary, later]))).text
    assert RULE in with_originals
    assert "any size" not in with_originals


def test_a_harness_correction_is_passed_on_once_and_not_as_the_user():
    scolding = [
        Turn("agent", "a", "Two commands."),
        Turn("harness", "harness", "Give exactly one command in each reply."),
    ]
    text = compile_brief(extract(Transcript("test", [Turn("user", "user", "Go."), *scolding, *scolding]))).text
    assert text.count("exactly one command") == text.count("The harness: Give exactly one command") == 1


def test_the_note_has_its_four_parts():
    messages = user(RULE) + agent("I chose store credit because the card expired. Should I tell them now?")
    note = passdown.brief(messages, note=True, to="refunds", task="Refund it", done_when="they are told").text
    parts = dict(part.split("\n", 1) for part in note.split("## ")[1:])
    assert list(parts) == ["Intent", "Decided and why", "Open", "Next owner and done-condition"]
    assert RULE in parts["Intent"]
    assert "because the card expired" in parts["Decided and why"]
    assert "Should I tell them now?" in parts["Open"]
    assert parts["Next owner and done-condition"] == "To: refunds\nTask: Refund it\nDone when: they are told\n"


def test_the_full_pattern_keeps_everything_and_drops_old_results_first():
    messages = user("Build the reports.") + busywork(30)
    whole = passdown.brief(messages, pattern="full")
    assert set(fates(whole).values()) == {"kept"}
    assert whole.text.count("line 39 of routine output") == 30
    masked = fates(passdown.brief(messages, pattern="full", max_chars=9000))
    assert (masked["u1"], masked["m1"], masked["c1"], masked["c30"]) == ("kept", "kept", "shortened", "kept")
