"""All that can be read from a store through the public API."""

import json

OPEN, FINISHED = "open-run", "finished-run"


def contents(store):
    return json.loads(json.dumps({run_id: _of_run(store.run(run_id)) for run_id in (OPEN, FINISHED)}))


def _of_run(run):
    entries, ledger = run.entries(), run.ledger()
    attempts = [(handoff, attempt.number) for handoff in ledger for attempt in handoff.attempts]
    return {
        "summary": run.summary().to_json(),
        "events": [event._asdict() for event in run.events()],
        "entries": [entry.to_json() for entry in entries],
        "attachments": [run.content(entry).hex() for entry in entries if entry.kind == "artifact"],
        "seen by shipping": [entry.id for entry in run.agent("shipping").entries()],
        "rules": [rule.id for rule in run.rules()],
        "state": run.state(),
        "ledger": [handoff.to_json() for handoff in ledger],
        "contracts": [run.handoff(handoff).to_json() for handoff in ledger],
        "briefs": [run.shown(*attempt).text for attempt in attempts],
        "manifests": [run.shown(*attempt).to_json()["manifest"] for attempt in attempts],
        "receipts": [receipt.to_json() for attempt in attempts if (receipt := run.receipt(*attempt))],
        "escalations": [escalation.to_json() for escalation in run.escalations()],
        "found": sorted(hit.id for hit in run.search("Tromsø")),
    }
