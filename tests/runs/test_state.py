import datetime
from typing import Any

import pytest
from pydantic import BaseModel, ConfigDict, Field, SecretStr

import passdown
from passdown.runs import StateConflict, StateError
from tests.runs.story import at_once, hop, run_python


class Case(BaseModel):
    model_config = ConfigDict(strict=True)

    order: str = Field(alias="orderId")
    refunded: int = Field(0, ge=0)
    pickup: datetime.date | None = None


@pytest.fixture
def run(store):
    return store.start("Help", state=Case(orderId="A-1001"))


def test_a_value_written_just_before_a_handoff_reaches_the_receiver(store, run):
    triage = run.agent("triage")
    triage.update_state(pickup=datetime.date(2027, 1, 5))
    delivery = hop(store, triage, "logistics", pattern="state")
    assert delivery.accept().state() == Case(orderId="A-1001", pickup=datetime.date(2027, 1, 5))
    assert "triage" in next(line for line in delivery.brief.text.splitlines() if "2027-01-05" in line)


@pytest.mark.parametrize(
    ("changes", "says"),
    [({"refunded": -1}, "refunded: .*greater"), ({"refund": 1}, "did you mean 'refunded'")],
    ids=str,
)
def test_a_change_that_does_not_fit_is_refused(run, changes, says):
    with pytest.raises(StateError, match=says):
        run.agent("a").update_state(order="B", **changes)
    assert run.state() == Case(orderId="A-1001")


def test_a_missing_required_field_is_named_at_the_start(store):
    with pytest.raises(StateError, match="orderId"):
        store.start("Help", state=Case)


def test_changes_to_one_field_conflict_and_to_others_do_not(run):
    first, second = run.agent("first"), run.agent("second")
    first.update_state(refunded=10)
    first.update_state(refunded=20)
    second.update_state(order="B")
    with pytest.raises(StateConflict, match="first changed refunded"):
        second.update_state(refunded=5)
    second.update_state(refunded=second.state().refunded + 5)
    run.agent("later").update_state(order="C")
    assert run.state() == Case(orderId="C", refunded=25)


def test_a_withheld_field_can_be_neither_read_nor_changed(store, tmp_path):
    (tmp_path / "passdown.toml").write_text('[state.refunded]\naudience = ["refunds"]')
    run = store.start("Help", state=Case(orderId="A-1001", refunded=777), rules=tmp_path / "passdown.toml")
    delivery = hop(store, run.agent("refunds"), "logistics", pattern="state")
    assert "777" not in f"{delivery.brief}{delivery.agent.state()!r}"
    assert delivery.agent.state().order == "A-1001"
    with pytest.raises(StateError, match="withheld"):
        delivery.agent.update_state(refunded=0)


def test_racing_increments_lose_nothing(url, run):
    def add_five(number):
        with passdown.connect(url, state=Case) as own:
            agent, added = own.run(run.id).agent("worker"), 0
            while added < 5:
                try:
                    added += bool(agent.update_state(refunded=agent.state().refunded + 1))
                except StateConflict:
                    continue

    at_once(4, add_five)
    assert run.state().refunded == 20


def test_a_process_without_the_model_can_read_and_cannot_change(url, run):
    said = run_python(
        """
        import sys, passdown
        agent = passdown.connect(sys.argv[1]).run(sys.argv[2]).agent("a")
        try:
            agent.update_state(refunded=-1)
        except passdown.PassdownError as error:
            print(agent.state()["order"], error)
        """,
        url,
        run.id,
    )
    assert said.startswith("A-1001")
    assert "pass state=" in said


class Login(BaseModel):
    user: str = "kim"
    note: str = Field("", exclude=True)
    _ticket: str = ""


class Admin(Login):
    level: int = 3


class Account(BaseModel):
    login: Login = Login()
    key: SecretStr | None = None
    internal: str = Field("", exclude=True)
    tags: set[str] = set()
    anything: Any = None


def with_private_value():
    login = Login()
    login._ticket = "T-1"
    return login


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"key": SecretStr("Zq7xK2mP")}, "key"),
        ({"key": "Zq7xK2mP"}, "key"),
        ({"internal": "x"}, "internal"),
        ({"login": Login(note="x")}, "login.note"),
        ({"login": with_private_value()}, "login._ticket"),
        ({"login": Admin()}, "login.level"),
        ({"anything": [{"key": SecretStr("Zq7xK2mP")}]}, "anything.0.key"),
    ],
)
def test_a_value_that_would_not_read_back_is_refused(store, fields, place):
    run = store.start("Help", state=Account)
    for attempt in (
        lambda: store.start("Help", state=Account(**fields)),
        lambda: run.agent("a").update_state(**fields),
    ):
        with pytest.raises(StateError, match=f"^{place} would not read back") as error:
            attempt()
        assert "Zq7x" not in str(error.value)
    assert run.state() == Account()


def test_values_with_no_json_form_of_their_own_still_pass(store):
    day = datetime.datetime(2027, 1, 5, tzinfo=datetime.UTC)
    run = store.start("Help", state=Account(tags={"a", "b"}, anything={1: (day, 2.0)}))
    run.agent("a").update_state(login=Login(user="lee"))
    assert (run.state().tags, run.state().login.user) == ({"a", "b"}, "lee")


def test_a_secret_in_a_plain_state_is_refused(store):
    with pytest.raises(StateError, match="key would not read back"):
        store.start("Help", state={"key": SecretStr("Zq7xK2mP")})
