from dataclasses import fields

from passdown.contract import RULE_FIELDS, USER, Rule, Statement
from passdown.rules.fields import RuleTerms
from passdown.rules.forms import BINDING, FINDERS
from passdown.server.api.new_entries import NewRule
from passdown.server.mcp.recording import Record


def test_the_contract_and_each_typed_face_have_the_fields_of_every_form():
    own = {each.name for each in fields(Rule)} - {each.name for each in fields(Statement)}
    assert own - {*RULE_FIELDS, "applies_to", "name"} == set(BINDING)
    for face in (RuleTerms.__annotations__, NewRule.model_fields, Record.model_fields):
        assert set(BINDING) <= face.keys()


def test_a_form_that_finds_calls_makes_a_rule_enforced():
    for form in FINDERS:
        rule = Rule(id="r1", author=USER, text="No.", **dict.fromkeys(RULE_FIELDS, "x"), **{form.key: ("deploy",)})
        assert rule.enforced
        assert "deploy" in rule.stops[0]
