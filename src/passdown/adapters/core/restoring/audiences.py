"""Holding a tool's `audience` in the framework's own history."""

from passdown.adapters.core.history import IsPrivate, Said, Visible, text_of, words
from passdown.contract import Call
from passdown.contract.entries import may_read
from passdown.contract.values import leaves
from passdown.runs import Run

_DISTINCTIVE = 20
"""Characters. A shorter result, such as "ok", is looked for only in content that says little else."""


def private_to_others(run: Run, agent: str) -> IsPrivate | None:
    calls = [each for each in run.entries() if isinstance(each, Call) and not may_read(agent, each.readers, ())]
    endings = [list(leaves(call.result)) or [call.error.partition(": ")[2]] for call in calls]

    def is_private(content: object) -> bool:
        text = text_of(content)
        visible = Visible([Said("other", text)])
        if isinstance(content, list) and any(content[:1] == [call.tool] and visible.shows_call(call) for call in calls):
            return True
        size = len(words(text))
        lengths = (len(words(" ".join(ending)).strip()) for ending in endings if visible.together(ending))
        return any(length >= _DISTINCTIVE or (length and size <= length + 3 * _DISTINCTIVE) for length in lengths)

    return is_private if calls else None
