"""Every pair of decisions about one thing, made at once through two servers: exactly one wins."""

import asyncio
from itertools import combinations_with_replacement, product

import pytest

import passdown
from passdown.runs import IllegalTransition
from passdown.server import tokens
from tests.mcp.clients import acting_as
from tests.runs.story import at_once
from tests.server.serving import REFUND, RULE, ok, serving

DECISIONS = {
    "denied": {
        "approve": ("/runs/{run}/calls/{about}/approve", {}),
        "refuse": ("/runs/{run}/escalations/{seq}/dismiss", {}),
        "lift": ("/runs/{run}/rules/r1/lift", {}),
    },
    "unknown_call": {
        "took effect": ("/runs/{run}/calls/{about}/settle", {"outcome": "ok"}),
        "no effect": ("/runs/{run}/calls/{about}/settle", {"outcome": "failed"}),
        "dismiss": ("/runs/{run}/escalations/{seq}/dismiss", {}),
    },
    "question": {
        "answer": ("/runs/{run}/questions/{about}/answer", {"text": "Yes"}),
        "dismiss": ("/runs/{run}/escalations/{seq}/dismiss", {}),
    },
    "exhausted": {
        "retry": ("/handoffs/{about}/retry", {}),
        "reassign": ("/handoffs/{about}/retry", {"to": "billing"}),
        "cancel": ("/handoffs/{about}/cancel", {}),
        "give up": ("/runs/{run}/escalations/{seq}/dismiss", {}),
    },
}


@pytest.fixture
def sites(url):
    with passdown.connect(url) as one, passdown.connect(url) as other, serving(one) as first, serving(other) as second:
        yield first, second
        assert one.verify() == []


def person(site, name):
    return site.client(tokens.create(site.store, name, kind="person", authorities=["*"])[1], "/api/v1")


def waiting_for_a_person(store, kind):
    run = store.start("Refund it")
    run.rule(**RULE)
    held = run.agent("triage").delegate("refunds", "Refund it", max_attempts=1, lease=600)
    if kind == "denied":
        held.agent.check(**REFUND)
    elif kind == "unknown_call":
        for _ in range(2):
            held.agent.begin_call("pay")
    elif kind == "question":
        held.agent.ask("May I?", to="user")
    else:
        held.fail("The bank is down")
    return run, *run.escalations()


def race(*attempts):
    return at_once(len(attempts), lambda number: attempts[number]())


def posting(client, path, body, **places):
    return lambda: client.post(path.format(**places), json=body)


def test_of_two_people_one_wins_and_the_other_is_told_who(sites):
    names = ("kim", "lee")
    people = list(map(person, sites, names))
    for kind, decisions in DECISIONS.items():
        for pair in combinations_with_replacement(decisions, 2):
            run, card = waiting_for_a_person(sites[0].store, kind)
            places, seen = {"run": run.id, "about": card.about, "seq": card.seq}, {"seen": run.summary().events}
            requests = zip(people, map(decisions.get, pair), strict=True)
            replies = race(*(posting(client, path, body | seen, **places) for client, (path, body) in requests))
            winner, loser = sorted(range(2), key=lambda number: replies[number].status_code)
            assert (replies[winner].is_success, replies[loser].status_code) == (True, 409), (pair, replies[loser].text)
            assert names[winner] in replies[loser].json()["detail"], pair


def test_approve_and_refuse_exclude_each_other_even_with_no_state_named(sites):
    people = [person(site, "kim") for site in sites]
    for _ in range(3):
        run, card = waiting_for_a_person(sites[0].store, "denied")
        paths = (DECISIONS["denied"][name] for name in ("approve", "refuse"))
        places = {"run": run.id, "about": card.about, "seq": card.seq}
        approved, refused = race(*(posting(each, *path, **places) for each, path in zip(people, paths, strict=True)))
        assert approved.is_success is not refused.is_success
        assert run.agent("refunds").check(**REFUND).allowed is approved.is_success


def test_of_a_person_and_an_agent_one_wins_over_any_protocol(sites):
    store, kim, shop = sites[1].store, person(sites[0], "kim"), sites[1].agent("shop")
    inbox, a2a = f"{sites[1].url}/a2a/refunds", {"A2A-Version": "1.0"}

    def in_python(handoff):
        try:
            return bool(store.run_of(handoff).agent("shop").cancel(handoff))
        except IllegalTransition:
            return False

    async def over_mcp(handoff):
        async with acting_as(store, "shop") as agent:
            return not (await agent.client.call_tool("cancel", {"handoff": handoff})).is_error

    cancels = [
        in_python,
        lambda handoff: shop.post(f"/handoffs/{handoff}/cancel").is_success,
        lambda handoff: asyncio.run(over_mcp(handoff)),
        lambda handoff: shop.post(f"{inbox}/tasks/{handoff}:cancel", json={}, headers=a2a).is_success,
    ]
    for number, (cancel, decision) in enumerate(product(cancels, ("cancel", "give up"))):
        message = {"messageId": f"m{number}", "role": "ROLE_USER", "parts": [{"text": "Refund it"}]}
        sending = {"message": message, "configuration": {"returnImmediately": True}}
        handoff = ok(shop.post(f"{inbox}/message:send", json=sending, headers=a2a))["task"]["id"]
        run = store.run_of(handoff)
        while not run.escalations():
            store.claim("refunds", handoff=handoff, lease=0.001, wait=0.1)
        places = {"run": run.id, "about": handoff, "seq": run.escalations()[0].seq}
        decide = posting(kim, *DECISIONS["exhausted"][decision], **places)
        agent_won, reply = race(lambda: cancel(handoff), decide)  # noqa: B023
        assert agent_won is not reply.is_success, reply.text
