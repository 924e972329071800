from tests.server.serving import RULE

SECRET = "the vault code is tangerine"


def scene(store):
    """A run in which the receiver has been told things that nobody else may read."""
    run = store.start("Refund order A-1001")
    run.rule(**RULE)
    run.rule(**RULE | {"text": f"Never say that {SECRET}", "applies_to": "refunds", "blocks": "speak"})
    keeper = run.agent("keeper")
    keeper.find(SECRET, audience="refunds")
    keeper.step(f"Check that {SECRET}", audience="refunds")
    keeper.attach(SECRET.encode(), name=SECRET, audience="refunds")
    delivery = run.agent("triage").delegate("refunds", "Refund it")
    refunds = delivery.accept()
    denial = refunds.begin_call("issue_refund", {"amount": 450, "note": SECRET}, audience="refunds")
    started = refunds.begin_call("send_email")
    refunds.ask("Replace it?", to="user")
    places = {"run": run.id, "handoff": delivery.id, "entry": "b1"}
    places |= {f"{name}_id": value for name, value in places.items()}
    places |= {"claim": f"{delivery.id}:1", "call": denial.id, "rule": "r1", "question": "q1", "name": "board.css"}
    return run, places | {"seq": run.escalations()[0].seq}, started
