"""An audience in a rules file holds, or the file is refused with the cause."""

import pytest
from pydantic import BaseModel

from passdown.interchange import export_files
from passdown.runs import RuleError, StateError
from tests.runs.story import refund_limit

FOR_HR = 'audience = ["HR"]\n'


@pytest.fixture
def file(tmp_path):
    def write(text):
        path = tmp_path / f"{len(list(tmp_path.glob('*.toml')))}.toml"
        path.write_text(text)
        return path

    return write


def knows(run, name):
    agent = run.agent(name)
    return "81234" in agent.brief(pattern="full").text + repr([agent.state(), agent.entries(), agent.search("salary")])


@pytest.mark.parametrize(
    "second", ["log_only = false", "[tools.payroll]\nread_only = true", "[tools.other]\nfresh_for = 1"]
)
def test_a_second_file_keeps_the_audiences_of_the_first(store, file, second):
    run = store.start("Work", rules=file(f"[tools.payroll]\n{FOR_HR}[state.salary]\n{FOR_HR}"))
    run.configure(rules=file(second))
    run.agent("hr").record_call("payroll", {}, "salary 81234")
    run.agent("hr").update_state(salary=81234)
    assert (knows(run, "clerk"), knows(run, "hr")) == (False, True)


@pytest.mark.parametrize("name", ["Salary_EUR", '"salary_*"'])
def test_a_field_is_named_as_a_tool_is(store, file, name):
    run = store.start("Work", state={"salary_eur": 81234}, rules=file(f"[state.{name}]\n{FOR_HR}"))
    assert (knows(run, "clerk"), knows(run, "hr")) == (False, True)
    with pytest.raises(StateError, match="withheld"):
        run.agent("clerk").update_state(salary_eur=1)


@pytest.mark.parametrize("table", ["state.salary", "tools.payroll"])
def test_an_audience_that_comes_too_late_is_refused(store, file, table):
    run = store.start("Work", state={"salary": 81234})
    run.agent("hr").record_call("payroll", {}, "salary 81234")
    with pytest.raises(RuleError, match="already recorded"):
        run.configure(rules=file(f"[{table}]\n{FOR_HR}"))


@pytest.mark.parametrize("name", ["salery", '"salary.base"'])
def test_a_misspelt_field_of_a_model_is_refused(store, file, name):
    class Staff(BaseModel):
        salary: int = 81234

    with pytest.raises(RuleError, match="did you mean 'salary'"):
        store.start("Work", state=Staff, rules=file(f"[state.{name}]\n{FOR_HR}"))


@pytest.mark.parametrize(("to", "carried"), [(None, False), ("clerk", False), ("Refunds", True)])
def test_an_export_carries_a_rule_only_to_those_it_binds(run, tmp_path, to, carried):
    rule = refund_limit(run, applies_to="refunds")
    exported = export_files(run, "yaml", tmp_path / "out.yaml", to=to)
    assert (rule.text in (tmp_path / "out.yaml").read_text()) is carried
    assert any(f"left out {rule.id}" in note for note in exported.notes) is not carried


def test_letter_case_changes_nothing_about_who_finds_or_inherits_an_entry(run):
    fact = run.agent("Payroll").find("The salary is 81234", audience="HR")
    derived = run.agent("hr").find("That salary is high", evidence=fact, audience=["Hr", "clerk"])
    assert {hit.id for hit in run.agent("hR").search("salary")} == {fact.id, derived.id}
    assert run.agent("clerk").search("salary") == []
