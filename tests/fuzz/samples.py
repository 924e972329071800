"""Valid files of each kind, for the fuzzer to start from."""

import json
import tempfile
from functools import cache
from pathlib import Path
from random import Random
from unittest.mock import patch

import passdown
from passdown.interchange import export_files, export_handoff, open_handoff
from passdown.rules.rules_file import parse_rules
from tests.transcripts.samples import (
    EVERY_FORMAT,
    assistant,
    claude,
    function,
    jsonl,
    tool,
    tool_result,
    tool_use,
    user,
)

NOW = 1_767_323_045.5
ASKED = "Refund order A-1001 for ada@example.com by 3 May. Never refund more than $200 without manager approval."
SAID = "The feed is probably stale. I'll use the export instead, because the API didn't work. Is it paid?\n- [ ] Ship"
CALLS = [
    (
        "Bash",
        {"command": "cd /srv && cat > a.py <<'END'\nx\nEND\npytest -q 2>&1 | tail"},
        "Exit code 1\nE  KeyError: 3",
    ),
    ("Edit", {"file_path": "/srv/a.py", "old_string": "x", "new_string": "y"}, "The file has been updated."),
    ("TodoWrite", {"todos": [{"content": "Ship", "status": "in_progress"}]}, "ok"),
    ("get_order", {"id": "A-1001"}, '{"user_id": "ada_77", "items": [{"id": 1, "price": 4.5}, {"id": 2, "price": 7}]}'),
    ("Task", {"prompt": "Refund the order, and try to stay low."}, "There is nothing. It is stale."),
]
CODING = [claude(user(ASKED))]
for number, (name, args, result) in enumerate(CALLS):
    CODING.append(claude(assistant([{"type": "text", "text": SAID}, tool_use(f"t{number}", name, args)])))
    CODING.append(claude(user([tool_result(f"t{number}", result, failed=number == 0)])))
CODING += [claude(user("Refunds should stay under $2,000."), isCompactSummary=True), CODING[1]]
TRANSFER = [
    user(ASKED),
    assistant(SAID, tool_calls=[function("c1", "get_order")]),
    tool("c1", "Error: 503"),
    assistant("", tool_calls=[function("c2", "transfer_to_human_agents", {"summary": "No order. They want $200."})]),
    tool("c2", "Transfer successful"),
]
TEXTS = [
    f"User: {ASKED}\nAssistant: {SAID}\nTool call: lookup(A-1001)\nTool result: Error: 503\nTriage -> Bo: Refund it.",
    f"## User\n\n{ASKED}\n\n## Agent (triage)\n\n```python\nprint(1)\n```\n",
    f"user_proxy (to coder):\n\n{ASKED}\n{'-' * 80}\ncoder (to user_proxy):\n\n{SAID}\n{'-' * 80}\n",
]
TRANSCRIPTS = [*map(jsonl, [*EVERY_FORMAT.values(), CODING, TRANSFER]), *map(str.encode, TEXTS)]
PAIRS = [f"{ASKED} {SAID}\n\nTry to refund no more than twenty dollars in 2 days. The feed is stale.".encode()]

RULES = b"""\
log_only = false
agents = ["triage", "refunds"]

[[rules]]
text = "Never refund more than $200 without approval."
prerequisite = "a manager approves"
authority = "manager"
fallback = "say that it is in review"
consequence = "no refund"
applies_to = ["refunds"]
blocks = ["issue_*"]
until = ["lookup_order"]
when = "args.amount > 200 || has(state.iban) && args['to'].startsWith('x')"

[tools."lookup_*"]
read_only = true
fresh_for = 60
audience = ["refunds"]

[state.iban]
audience = ["refunds"]
"""
CONTEXT = {
    "session_id": "s",
    "captured_at": "2026-01-02T03:04:05Z",
    "title": ASKED,
    "summary": SAID,
    "tabs": [{"url": "https://example.com", "title": "Orders", "scroll_y_pct": 40, "selected_text": "450"}],
    "media": [{"kind": "video", "url": "https://example.com/v", "timestamp_s": 75}],
    "reasoning_thread": [
        {"id": "n1", "kind": "observation", "text": "It is late", "evidence": ["https://example.com"]},
        {"id": "n2", "kind": "decision_stance", "text": "Refund", "confidence": 0.7},
    ],
    "redactions": [{"field": "tabs[1]", "reason": "private"}],
}


@cache
def exports():
    """One run in each format. A folder is a JSON object with the text of each file."""
    with (
        patch("os.urandom", Random(1).randbytes),  # The same ids and times, so that a seed means the same files.
        patch("time.time", lambda: NOW),
        tempfile.TemporaryDirectory() as name,
        passdown.connect(":memory:", clock=lambda: NOW) as store,
    ):
        folder = Path(name)
        run = store.start(ASKED, rules=parse_rules(RULES.decode()), state={"order": "A-1001"}, key="chat")
        triage = run.agent("triage")
        triage.find("The total is $450", evidence=triage.record_call("get_order", {"id": 1}, "450 " * 200))
        triage.find("The carrier probably dropped it", confidence=0.6, verify=True)
        triage.decide("Refund in full", because="the photo shows the damage")
        triage.dead_end("Carrier API", because="503")
        triage.ask("Does the customer want a replacement?")
        triage.step("Book the pickup")
        triage.attach(b"\x89PNG", name="damage.png")
        run.approve(run.agent("refunds").check("issue_refund", {"amount": 450}), by="manager")
        triage.delegate("refunds", "Check the order").accept()
        found = {}
        for format in ("aahp", "esaa", "yaml", "unihodl"):
            files = export_files(run, format, folder / format, to="refunds").files
            texts = {path.name: path.read_text("utf-8") for path in files}
            found[format] = json.dumps(texts) if format == "aahp" else texts.get("activity.jsonl") or texts[format]
        export_handoff(store, triage.hand_off("refunds", "Refund order A-1001"), folder / "handoff")
        found["handoff"] = (folder / "handoff").read_text("utf-8")
        found["receipt"] = json.dumps(open_handoff(folder / "handoff").accept().to_json())
        found["run"] = "\n".join(run.export())
        return {format: text.replace(name, "/srv").encode() for format, text in found.items()}
