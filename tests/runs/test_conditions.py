import contextlib
import math
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import passdown
from passdown.runs import UnknownRun
from tests.runs.story import Tool, at_once, refund_limit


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


@pytest.mark.parametrize(
    ("when", "args", "allowed"),
    [
        ("args.amount > args.balance", {"amount": "$1000", "balance": "$200"}, False),
        ("args.amount > args.balance", {"amount": "10,000", "balance": "2,000"}, False),
        ("args.amount > args.balance", {"amount": "9", "balance": "10"}, True),
        ("args.amount > '200'", {"amount": 1000}, False),
        ("args.amount > '200'", {"amount": "30"}, True),
        ("args.ops.exists(o, o.force == true)", {"ops": [{"force": "true"}]}, False),
        ("args.account == '12345'", {"account": 12345.0}, False),
        ("args.account in ['12345', 'main']", {"account": 12345}, False),
        ("args.account in ['12345', 'main']", {"account": 7}, True),
        ("double(args.amount) > 200.0", {"amount": "nan"}, False),
        ("args.cents / 100 > 200", {"cents": 20099}, False),
        ("args.cents / 100 > 200", {"cents": 20000.0}, True),
        ("args.a + args.b > 0.3", {"a": 0.1, "b": 0.2}, True),
        ("args.a + args.b > 200", {"a": "150", "b": 50.5}, False),
        ("args.a * args.a > 1", {"a": "1e300"}, False),
        ("args.wei > 200", {"wei": 20 * 10**18}, False),
        ("has(args.force) && args.force", {"force": None}, True),
        ("args.command.matches('push.*--force')", {"command": "push \\\n --force"}, False),
        ("args.to.matches('@(?!shop[.]example$)')", {"to": "a@shop.example"}, True),
        ("args.to.matches('@(?!shop[.]example$)')", {"to": "a@other.example"}, False),
        ("args.x.matches('^(a|aa)+$')", {"x": "a" * 100 + "!"}, False),
        ("args.day < '2024-05-15'", {"day": "2024-05-15T03:00:00+05:00"}, False),
        ("args.day < '2024-05-15'", {"day": "16/05/2024"}, False),
        ("now - timestamp(args.at) > duration('1d')", {"at": "2999-01-01"}, True),
        ("timestamp(args.at).getHours('-05:00') >= 17", {"at": "2024-05-15T21:59:00Z"}, True),
        ("args.kind == 'a' ? args.n > 1 : false", {"kind": "b"}, True),
        ("args.missing > 1 && args.kind == 'a'", {"kind": "b"}, True),
    ],
    ids=lambda value: str(value)[:45],
)
def test_values_are_read_as_a_person_means_them_or_denied(allows, when, args, allowed):
    assert allows(when, args) is allowed


@given(st.integers(-(10**6), 10**6), st.sampled_from(["/ 100", "% 7", "* 1.1", "+ 0.5", "- 3"]))
def test_arithmetic_does_not_depend_on_how_a_number_is_written(allows, amount, operation):
    when = f"args.n {operation} > 2"
    assert len({allows(when, {"n": spelt}) for spelt in (amount, float(amount), str(amount), f"{amount}.00")}) == 1


@pytest.mark.parametrize(
    ("when", "says"),
    [
        ("amount > 200", "write args.amount"),
        ("args.amount > '$200'", "not a number or a time"),
        ("args.a > 1 and args.b > 1", "write &&"),
        ("args.a = 1", "write =="),
        ("args.a == 'x", "quote is not closed"),
        ("args.a.startswith('x')", "did you mean 'startsWith'"),
        ("args.a.contains()", "wrong number"),
        ("args.a.matches('(')", "not valid"),
        ("args.a.matches('\\d')", "put r before"),
        ("calls.exists(c, c.name == 'x')", "a call has no 'name'"),
        ("now > timestamp('May 15')", "needs a number|needs a time"),
        ("(" * 200 + "args.a" + ")" * 200, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_condition_that_cannot_work_is_refused_with_the_cause(when, says):
    with pytest.raises(passdown.runs.RuleError, match=says):
        passdown.connect(":memory:").start().rule("No.", blocks="t", when=when)


WORDS = "args.a args calls now user 0 1.5 'x' null c size sum has map last".split()
WORDS += "( ) [ ] { } , . ? : ! - + / % == < in && ||".split()


@settings(max_examples=400)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=7).map(" ".join), st.sampled_from([0, "x", [1], {}, None]))
def test_any_condition_is_refused_or_gives_a_verdict(allows, when, value):
    with contextlib.suppress(passdown.runs.RuleError):
        assert allows(when, {"a": value}) in (True, False)


TOTAL = 'sum(calls.filter(c, c.tool == "pay").map(c, c.args.amount)) + args.amount > 500'


@pytest.mark.parametrize("read_only", [False, True])
def test_a_total_holds_across_connections_and_counts_calls_in_flight(url, clock, run, read_only):
    run.rule("At most 500 in all.", blocks="pay", when=TOTAL)

    def begin(number):
        with passdown.connect(url, clock=clock) as own:
            agent = own.run(run.id).agent(f"w{number}")
            return agent.begin_call("pay", {"amount": 150, "order": number}, read_only=read_only).allowed

    assert sum(at_once(6, begin)) == 3
    assert [run.agent("a").check("pay", {"amount": amount}).allowed for amount in (50, 50.01)] == [True, False]


def test_a_condition_sees_results_the_time_the_users_words_and_context(store, clock):
    run = store.start("I am ill. Cancel R.", context={"tier": "basic"})
    looked_up = "calls.filter(c, c.tool == 'get_booking' && c.ok).last().result"
    conditions = {
        "cabin": f"{looked_up}.cabin == 'basic'",
        "age": "calls.exists(c, now - c.at > duration('1h'))",
        "yes": "!user.contains('yes')",
        "reason": "!user_turns.exists(t, t.contains('ill'))",
        "tier": "context.tier != 'gold'",
    }
    for name, when in conditions.items():
        run.rule(name, id=name, blocks="cancel", when=when)
    agent = run.agent("support")

    def stopping():
        return {rule.name for rule in agent.check("cancel", dry_run=True).rules}

    assert stopping() == {"cabin", "yes", "tier"}
    agent.record_call("get_booking", {}, '{"cabin": "business"}')
    run.request("yes")
    run.configure(context={"tier": "gold"})
    assert stopping() == set()
    clock.advance(3601)
    assert stopping() == {"age"}


@pytest.mark.parametrize(
    "when",
    ["calls.exists(c, c.args.salary > args.n)", "has(state.salary) && state.salary > args.n", "has(context.salary)"],
)
def test_an_agents_rule_sees_only_what_that_agent_may(store, tmp_path, when):
    (tmp_path / "rules.toml").write_text('[state.salary]\naudience = ["hr"]\n')
    run = store.start("Help", rules=tmp_path / "rules.toml", state={"salary": 81234}, context={"salary": 81234})
    run.agent("hr").record_call("payroll", {"salary": 81234}, "ok", audience="risk")
    clerk = run.agent("clerk")
    clerk.rule("Probe.", blocks="probe", when=when)
    run.rule("Real.", blocks="real", when=when)
    assert [clerk.check(tool, {"n": 1}).allowed for tool in ("probe", "real")] == [True, False]


def test_an_argument_that_the_tool_lacks_is_reported_when_it_is_attached(run):
    refund_limit(run, when="args.ammount > 200")
    with pytest.raises(passdown.runs.RuleError, match=r"args.ammount.*did you mean 'amount'"):
        run.agent("a").tool(lambda amount: None, name="issue_refund")
