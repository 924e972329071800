"""The failed calls that a receiver ought to hear about."""

import re

from passdown.audits.language.words import terms
from passdown.audits.traces.crossings import Crossing
from passdown.calls import command_of, name_words
from passdown.contract import Call

_RECENT = 40
_WHOLE_CONTEXT = 200
_REALLY_ABSENT = re.compile(r"not found|no such|not exist|404|no (?:results?|match)", re.IGNORECASE)
_TOOL_VERBS = "get list search find fetch query lookup look read check load retrieve details info status"


def standing_failures(hop: Crossing) -> list[Call]:
    """Calls to tools that never worked afterwards. Shell and file errors are routine, and "not found" is an answer."""
    # A compaction replaces the whole context, so the agent would meet even an old failure anew.
    recent = hop.had.latest(Call, hop.seq, _WHOLE_CONTEXT if hop.kind == "compaction" else _RECENT)
    last = {call.tool: call for call in recent}
    return [
        call
        for call in last.values()
        if call.outcome == "failed"
        and call.id not in hop.excused
        and subject_of(call)
        and not (command_of(call.tool, call.args) or any("path" in name for name in call.args))
        and "Sibling tool call errored" not in call.error  # The host cancelled it.
        and not _REALLY_ABSENT.search(call.error)
    ]


def subject_of(call: Call) -> frozenset[str]:
    """What a tool is about, as "ticket" is for `search_tickets`."""
    return terms(" ".join(name_words(call.tool))) - terms(_TOOL_VERBS)
