import math
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import passdown
from passdown.runs import UnknownRun
from tests.runs.story import Tool, refund_limit


@pytest.fixture(scope="module")
def allows():
    with passdown.connect(":memory:") as store:
        agents = {}

        def allows(when, args):
            if when not in agents:
                run = store.start("Help", state={"cap": 200})
                refund_limit(run, when=when)
                agents[when] = run.agent("refunds")
            return agents[when].check("issue_refund", args, dry_run=True).allowed

        yield allows


@pytest.mark.parametrize("amount", [200, 199.99, -5, "50", " 50.0 ", Decimal("12.50")])
def test_a_small_amount_passes_however_it_is_written(allows, amount):
    assert allows("args.amount > 200", {"amount": amount})
    assert allows("args.amount > state.cap", {"amount": amount})


@pytest.mark.parametrize(
    "amount",
    [
        *(450, 200.01, "450", " 450 ", "4.5e2", "4_50", "٤٥٠", Decimal(450), 10**30, "$450", "", "1,000"),
        *(None, math.nan, "nan", Decimal("NaN"), math.inf, -math.inf, True, [450], {"value": 450}, b"450", object()),
    ],
    ids=lambda amount: repr(amount)[:14],
)
@pytest.mark.parametrize("when", ["args.amount > 200", "!(200 >= args['amount'])", "args.amount > state.cap"])
def test_a_large_or_unreadable_amount_is_denied(allows, when, amount):
    assert not allows(when, {"amount": amount})


@pytest.mark.parametrize(
    ("when", "args", "allowed"),
    [
        ("args.amount > 200", {}, False),
        ("args.amount > 200", {"Amount": 5}, False),
        ("args.amount == 450", {"amount": "450"}, False),
        ("args.amount in [450, 900]", {"amount": "450.0"}, False),
        ("args.amount == state.cap", {"amount": "200"}, False),
        ("args.zip == '12345'", {"zip": 12345}, False),
        ("args.zip == '12345' && args.amount > 200", {"zip": "12345", "amount": "450"}, False),
        ("args.zip == '12345' && args.amount > 200", {"zip": "12345", "amount": "many"}, False),
        ("args.zip == '12345' && args.amount > 200", {"zip": "12345", "amount": "50"}, True),
        ("args.to == 'boss'", {"to": None}, False),
        ("args.to == 'boss'", {"to": ["boss"]}, False),
        ("args.to == 'args.other'", {"to": "ann"}, True),
        ("args.force == true", {"force": "false"}, False),
        ("args.force", {"force": 0}, False),
        ("args.force", {"force": False}, True),
        ("has(args.force) && args.force", {}, True),
        ("'force' in args && args.force", {}, True),
        ("'force' in args", {"force": True}, False),
        ("args.ticket == null", {"ticket": "T-1"}, True),
        ("args.ticket == null", {"ticket": None}, False),
        ("args.order.total > 200", {"order": {"total": "50"}}, True),
        ("args.order.total > 200", {"order": {"total": math.nan}}, False),
        ("args.order.total > 200", {"order": "A-1"}, False),
        ("args.items.exists(i, i.price > 200)", {"items": [{"price": 5}, {"price": math.nan}]}, False),
        ("args.items.exists(i, i.price == 450)", {"items": [{"price": "450"}]}, False),
        ("args.items.exists(i, i.price > 200)", {"items": [{"price": 5}]}, True),
        ("args.items.exists(i, i > 200)", {"items": [1] * 300_000}, False),
        ("args.command.contains('rm -rf')", {"command": "ls\0; rm -rf x"}, False),
        ("args.command.lowerAscii().contains('drop')", {"command": "DROP TABLE"}, False),
        ("args.command.matches(r'^git\\s+push')", {"command": "git status", "note": math.nan}, True),
        ("10 / args.parts > 2", {"parts": 0}, False),
        ("state.missing == 1", {}, False),
    ],
    ids=lambda value: str(value)[:45],
)
def test_values_are_compared_as_the_tool_would_read_them(allows, when, args, allowed):
    assert allows(when, args) is allowed


@given(st.recursive(st.none() | st.floats() | st.integers() | st.text() | st.floats().map(str), st.lists, max_leaves=3))
def test_whatever_passes_is_a_number_within_the_limit(allows, amount):
    assert not allows("args.amount > 200", {"amount": amount}) or float(amount) <= 200


def test_rules_see_positional_arguments_and_defaults(run):
    refund_limit(run)
    refund = run.agent("refunds").tool(lambda order, amount=450: amount, name="issue_refund")
    assert refund("A-1001", 50) == 50
    for args in (("A-1001",), ("A-1001", 300)):
        with pytest.raises(passdown.Denied):
            refund(*args)


@pytest.mark.parametrize("read_only", [True, False])
def test_a_missing_run_blocks_the_call(store, run, read_only):
    tool = Tool("issue_refund")
    guarded = run.agent("refunds").tool(tool, read_only=read_only)
    store.delete(run)
    with pytest.raises(UnknownRun):
        guarded()
    assert tool.ran == 0
