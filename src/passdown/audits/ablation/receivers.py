"""The user's receiver: anything that takes a handoff's text and shows what it did."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from passdown.contract import PassdownError, UsageError

Receiver = Callable[[str], object]


class NoAnswer(PassdownError):
    """The receiver could not be observed this time. That says nothing about its behaviour."""


@dataclass(frozen=True)
class Command:
    """A program that reads the handoff on standard input. Its output and exit status are its behaviour."""

    line: str
    timeout: float = 120

    def __post_init__(self) -> None:
        try:
            words = shlex.split(self.line)
        except ValueError as error:
            raise UsageError(f"the command cannot be read: {error}") from None
        if not words or not shutil.which(words[0]):
            raise UsageError(f"there is no program {(words or [''])[0]!r}; for pipes or variables, use sh -c '...'")

    def __call__(self, handoff: str) -> str:
        pipe = subprocess.PIPE
        with subprocess.Popen(
            shlex.split(self.line), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
        ) as process:
            try:
                output = process.communicate(handoff.encode(errors="replace"), self.timeout)[0].decode(errors="replace")
            except subprocess.TimeoutExpired:
                # Its children would otherwise run on, and hold the pipe open.
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
                raise NoAnswer(f"the command did not finish within {self.timeout:g} seconds") from None
        return f"{output}\n(exit status {process.returncode})" if process.returncode else output
