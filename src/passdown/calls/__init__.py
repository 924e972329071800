"""What one tool call did. Logs, live runs and hooks pass raw signals here, and get the same answer."""

from passdown.calls.describing import Description, describe
from passdown.calls.endings import Ending
from passdown.calls.labels import call_label
from passdown.calls.names import command_of, name_words

__all__ = ["Description", "Ending", "call_label", "command_of", "describe", "name_words"]
