"""What the model is told when a tool does not run."""

import json
import logging
from typing import NamedTuple

from passdown.contract import Json

log = logging.getLogger("passdown")

FOR_THE_USER = "I could not do that."
"""Stands for a refusal where a tool's result is the agent's answer. The refusal itself may quote internal rules."""


class Answer(NamedTuple):
    """A tool result that Passdown gives in the tool's place."""

    value: Json
    refused: bool = False

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else json.dumps(self.value, ensure_ascii=False, default=str)


def refusal(reason: object) -> Answer:
    return Answer(str(reason), refused=True)


def fault(tool: str, error: Exception) -> Answer:
    """The details go to the log alone, as they may name the store."""
    log.error("%s was blocked, because it could not be checked", tool, exc_info=error)
    return refusal(f"Blocked: {tool} did not run, because Passdown could not check it ({type(error).__name__}).")
