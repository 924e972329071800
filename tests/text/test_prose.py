import pytest

from passdown.extract.claims import claims
from passdown.text.prose import rule_sentences, sentences


@pytest.mark.parametrize(
    "sentence",
    [
        "Never refund more than $200 without manager approval.",
        "Please don’t touch the archive table.",
        "DO NOT MODIFY: tests or configuration",
        "The release must not ship until Legal signs off.",
        "Refunds over $500 require manager approval.",
        "We are not changing the pricing structure.",
        "No new dependencies.",
        "Only edit files under src/.",
        "Fix the parser, but keep the public API as it is.",
        "I don't want travel insurance.",
        "The budget is $1,500.",
        "Can you fix it without asking for confirmation each time?",
        "Always run the linter before a commit.",
        "You may not contact the customer directly.",
        "Ask me before deleting anything.",
    ],
)
def test_a_rule_is_quoted_word_for_word(sentence):
    assert rule_sentences(
        f"Thanks for that. {sentence} See you soon.".replace("configuration ", "configuration\n")
    ) == [sentence]


@pytest.mark.parametrize(
    "sentence",
    [
        "I don't remember my password.",
        "Thanks, that must have taken a while!",
        "Never mind, it works now.",
        "Don't worry about it.",
        "No problem, take your time.",
        "Must I pay for the return?",
        "shouldn't the name be plural",
        "The item I want to keep is the lamp.",
        "I never got the parcel.",
        "The tool reads the name, never deriving it.",
        "It reads the name (never uses the key).",
        "ValueError: the argument must be positive",
        "```\n# never call this twice\n```",
    ],
)
def test_other_sentences_are_not_rules(sentence):
    assert rule_sentences(sentence) == []


def test_a_rule_keeps_the_list_that_it_introduces():
    assert rule_sentences("Do not touch:\n- the billing tables\n- the audit log\nThanks.") == [
        "Do not touch:\n- the billing tables\n- the audit log"
    ]


def test_a_wrapped_rule_keeps_its_condition():
    text = "You must not deploy the payments service to any region\nuntil Dana has approved the change."
    assert rule_sentences(text) == [text.replace("\n", " ")]


def test_abbreviations_and_ellipses_do_not_end_a_sentence():
    assert sentences("Use a cache, e.g. Redis. Wait... it is slow.") == [
        "Use a cache, e.g. Redis.",
        "Wait... it is slow.",
    ]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("The outage was probably caused by the cache change.", "finding"),
        ("I'll use the nightly export because the feed is stale.", "decision"),
        ("I tried raising the pool size and it did not help.", "dead_end"),
        ("I'm assuming that prices are in euros.", "assumption"),
        ("It is unclear whether the customer paid twice.", "open"),
        ("Do you want a refund or a replacement?", "question"),
    ],
)
def test_an_agents_sentence_is_sorted_and_left_intact(text, kind):
    assert [(claim.kind, claim.text) for claim in claims(text, waits_for_reply=True)] == [(kind, text)]


def test_a_decision_keeps_a_reason_that_came_before_it():
    [claim] = claims("The feed lags by two weeks. I'll use the export instead.", waits_for_reply=False)
    assert (claim.kind, claim.because) == ("decision", "The feed lags by two weeks.")


def test_a_sentence_that_points_back_keeps_the_hedge_before_it():
    text = "The index might be corrupted. That is the root cause of the slow search."
    assert [claim.text for claim in claims(text, waits_for_reply=False)] == [text]


@pytest.mark.parametrize(
    "text", ["Let me check the config file now.", "Is the cache even on here?", "Wait, line 3 is `None` again."]
)
def test_thinking_aloud_is_not_passed_on(text):
    assert list(claims(text, waits_for_reply=False)) == []


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "  ", "\t", "\u3000", "\u200b "])
@pytest.mark.parametrize("rule", ["Do not touch the schema.", "DON‘T touch the schema.", "Ｎｅｖｅｒ touch it."])
def test_a_rule_is_found_however_it_was_typed(rule, space):
    typed = rule.replace(" ", space)
    assert rule_sentences(f"Fix the bug. {typed}") == [typed]


@pytest.mark.parametrize(
    "rule",
    [
        "Never email the U.S. Treasury or its agents.",
        "Do not call Acme Inc. before 9 a.m. on weekdays.",
        "Never refund approx. 200 or more without approval.",
        "Do not touch logs, caches, etc. unless Dr. Amy J. Lee agrees.",
        "Never reopen ticket no. 12.",
    ],
)
def test_a_rule_is_not_cut_at_an_abbreviation(rule):
    assert rule_sentences(f"Hello there. {rule} Thanks.") == [rule]


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("In production:\n- never restart it\n- logs are in /var", ["In production:\n- never restart it"]),
        ("## Out of scope\n\n- billing\n- search\n\n## Notes\n- it is slow", ["Out of scope\n- billing\n- search"]),
        ("**Never**\n1. force-push", ["**Never**\n1. force-push"]),
        ("Notes:\n- Never restart it.", ["Never restart it."]),
    ],
)
def test_a_listed_rule_keeps_the_heading_that_bears_on_it(text, rules):
    assert rule_sentences(text) == rules


def test_every_item_of_a_long_list_keeps_its_heading():
    items = [f"- the table of archived orders from region number {n}" for n in range(40)]
    rules = rule_sentences("\n".join(["Do not touch:", *items]))
    assert all(rule.startswith("Do not touch:\n") for rule in rules)
    assert [line for rule in rules for line in rule.split("\n")[1:]] == items
