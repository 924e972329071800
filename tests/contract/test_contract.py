import copy
import dataclasses
import json
import pickle

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown.contract import (
    ENTRY_TYPES,
    RULE_FIELDS,
    Budget,
    Call,
    Continuation,
    ContractError,
    Finding,
    Handoff,
    Receipt,
    Rule,
    VersionError,
    canonical_json,
    digest,
    entry_from_json,
    json_schema,
)

FOUR_FIELDS = {
    "prerequisite": "a manager agrees",
    "authority": "manager",
    "fallback": "wait",
    "consequence": "no refund",
}
RULE = Rule(id="r1", author="user", text="No refund over $200.", blocks=("refund",), **FOUR_FIELDS)
HANDOFF = Handoff(
    id="h1",
    intent="Put the order right",
    task="Refund A-1",
    done_when="the customer is told",
    sender="triage",
    receiver="refunds",
    continuation=Continuation(then="return"),
    trace_id="t1",
    chain=("triage",),
    budget=Budget(hops=9),
    rules=(RULE,),
)
REQUIRED = ["intent", "task", "receiver", "done_when", "continuation", "trace_id", "chain", "budget", "rules"]
CONTENT = {
    "call": {"tool": "lookup", "args": {"ids": [1, 2]}, "result": {"total": 4.5}, "outcome": "ok"},
    "rule": {"text": "Never guess.", **FOUR_FIELDS},
    "artifact": {"media_type": "image/png", "uri": "file:///photo.png"},
    "state": {"changes": {"total": 450}},
}

json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**40), 2**40) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
)


@pytest.mark.parametrize("kind", ENTRY_TYPES)
def test_every_kind_round_trips_and_matches_its_schema(kind):
    data = {"kind": kind, "id": "e1", "author": "a", "later": {"x": [1]}, **CONTENT.get(kind, {"text": "Hello"})}
    entry = entry_from_json(data)
    assert type(entry) is ENTRY_TYPES[kind]
    assert entry.to_json() == data
    assert pickle.loads(pickle.dumps(entry)) == copy.deepcopy(entry) == entry
    assert len({entry, entry_from_json(data)}) == 1
    jsonschema.validate(data, json_schema("entry"))
    jsonschema.validate(data, json_schema(kind))


def test_a_kind_from_a_later_version_is_passed_on_whole():
    data = {"kind": "forecast", "id": "e1", "author": "a", "odds": 0.3}
    assert entry_from_json(data).to_json() == data


@pytest.mark.parametrize("field", REQUIRED)
def test_a_handoff_without_a_required_field_is_invalid(field):
    data = HANDOFF.to_json()
    jsonschema.validate(data, json_schema())
    del data[field]
    with pytest.raises(ContractError, match=f"{field} is missing"):
        Handoff.from_json(data)
    with pytest.raises(jsonschema.ValidationError, match=field):
        jsonschema.validate(data, json_schema())


@pytest.mark.parametrize("field", REQUIRED)
@pytest.mark.parametrize("blank", [None, " "])
def test_a_blank_field_is_named(field, blank):
    with pytest.raises(ContractError, match=field):
        dataclasses.replace(HANDOFF, **{field: blank})
    with pytest.raises(ContractError, match=field):
        Handoff.from_json({**HANDOFF.to_json(), field: blank})


@given(json_values)
def test_unknown_fields_survive_at_every_level(value):
    data = HANDOFF.to_json()
    for place in (data, data["budget"], data["continuation"], data["rules"][0]):
        place["from_the_future"] = place["extra"] = value
    assert Handoff.from_json(json.loads(json.dumps(data))).to_json() == data


def test_a_newer_major_version_is_refused_before_its_fields_are_judged():
    with pytest.raises(VersionError, match=r"version 2\.0.*upgrade"):
        Handoff.from_json({"version": "2.0", "goal": "renamed"})
    with pytest.raises(VersionError):
        Receipt.from_json({"version": "3.1"})
    assert Handoff.from_json({**HANDOFF.to_json(), "version": "1.7"}).version == "1.7"


def test_entries_cannot_be_changed_at_any_depth():
    args = {"ids": [1]}
    call = Call(id="c1", author="a", tool="t", args=args, outcome="ok")
    args["ids"].append(2)
    assert call.args == {"ids": [1]}
    with pytest.raises(dataclasses.FrozenInstanceError):
        call.tool = "other"
    with pytest.raises(TypeError):
        call.args["ids"].append(3)
    with pytest.raises(TypeError):
        call.args["more"] = 1


def as_floats_in_reverse(value):
    if isinstance(value, dict):
        return {key: as_floats_in_reverse(value[key]) for key in reversed(value)}
    if isinstance(value, list):
        return [as_floats_in_reverse(item) for item in value]
    return float(value) if type(value) is int else value


@given(json_values)
def test_a_digest_ignores_key_order_and_whole_floats(value):
    assert digest(as_floats_in_reverse(value)) == digest(value)


def test_a_digest_tells_different_values_apart():
    assert len({digest(value) for value in (1, 1.5, "1", True, [1], None)}) == 6
    assert Handoff.from_json(as_floats_in_reverse(HANDOFF.to_json())).digest() == HANDOFF.digest()
    with pytest.raises(ContractError, match="JSON"):
        canonical_json(float("nan"))


@pytest.mark.parametrize("field", RULE_FIELDS)
def test_a_declared_rule_needs_all_four_fields(field):
    with pytest.raises(ContractError, match=field):
        dataclasses.replace(RULE, **{field: ""})


def test_a_rule_found_in_prose_is_advisory():
    found = Rule(id="r1", author="user", text="Never guess.", origin="u1")
    assert (found.declared, found.enforced) == (False, False)
    assert (RULE.declared, RULE.enforced) == (True, True)


def test_values_out_of_range_are_named():
    with pytest.raises(ContractError, match="confidence"):
        Finding(id="f1", author="a", text="x", confidence=60)
    with pytest.raises(ContractError, match="outcome"):
        Call(id="c1", author="a", tool="t", outcome="fine")
    with pytest.raises(ContractError, match="blocks must be a list"):
        dataclasses.replace(RULE, blocks="refund")
    with pytest.raises(ContractError, match="to names an agent"):
        Continuation(then="forward")


def test_the_schema_command_prints_a_valid_schema(cli):
    done = cli("schema")
    assert (done.returncode, done.stderr) == (0, "")
    schema = json.loads(done.stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    assert set(REQUIRED) <= set(schema["$defs"]["Handoff"]["required"])
