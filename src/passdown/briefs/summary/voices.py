"""What each kind of thought is worth, by the sort of text that it is in."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from passdown.extract.thoughts import Kind


class Voice(NamedTuple):
    worth: Mapping[Kind, float]
    """For 100 characters at the text's start. A kind that is not listed is worth nothing."""
    reach: float
    """The worth halves over this many characters."""
    ending: float = 0.0
    """What the end of the text is worth, against its start."""
    spoken: bool = True
    section_reach: float = math.inf
    """The worth also halves over this many characters from the last heading."""


_SAID: dict[Kind, float] = {"reason": 1.0, "dead_end": 1.3, "question": 0.7, "guess": 0.85}

ACCOUNT = Voice({**_SAID, "statement": 0.85, "action": 0.6, "code": 0.25, "output": 0.4}, reach=1400, ending=0.8)
"""How an agent says that an episode ended."""
AT_WORK = Voice(
    {**_SAID, "statement": 0.62, "action": 0.36, "question": 0.2, "guess": 0.55, "code": 0.12}, reach=500, ending=0.5
)
"""What it says between calls. Its guesses there are mostly overtaken by what it finds next."""
EXPLAINING = Voice({**AT_WORK.worth, "statement": 0.75, "action": 0.45}, reach=900, ending=0.9)
"""What it says in answer to the user, or just before a change."""
LAST = Voice({**ACCOUNT.worth, "action": 0.9, "narration": 0.6, "question": 1.2}, reach=900, ending=1.0)
"""Its last turns, where even "Let me check…" says what was about to be done."""
PROSE = Voice(
    {**_SAID, "statement": 0.8, "action": 0.8, "narration": 0.5, "code": 0.15, "output": 0.15}, reach=1500, ending=0.5
)
"""What a person wrote, an instruction or a summary."""
PLAN = Voice({**PROSE.worth, "code": 0.12}, reach=12_000, ending=0.8, section_reach=700)
"""A later step matters as much as an early one, so each gets its opening lines."""
REPORT = Voice({**ACCOUNT.worth, "statement": 0.7, "code": 0.08, "output": 0.15}, reach=1200, ending=0.9)
PAGE = Voice({**PROSE.worth, "code": 0.05, "output": 0.12}, reach=700)
RESULT = PAGE._replace(spoken=False)
"""Prose that a tool returned."""
DATA = Voice({**PROSE.worth, "code": 0.6, "output": 0.6}, reach=900, spoken=False)
