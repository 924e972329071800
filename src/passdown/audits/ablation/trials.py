"""Running the receiver many times: concurrently, up to a cap, and never twice for the same trial."""

import inspect
import json
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from passdown.assist.model import Endpoint, ModelError
from passdown.audits.ablation.receivers import Command, NoAnswer, Receiver
from passdown.contract import Json, UsageError, digest

_LONGEST_OUTPUT = 20_000
_MOST_FAULTS_IN_A_ROW = 8


@dataclass(frozen=True, kw_only=True)
class Settings:
    trials: int = 10
    """Runs of each variant. The untouched handoff gets three times as many."""
    max_calls: int = 1000
    concurrency: int = 4
    journal: str | os.PathLike[str] | None = None
    """A file that keeps each result, so that a later run makes only the calls that are missing."""
    observe: Callable[[str], str] | None = None
    """Reduces an output to the behaviour that matters. By default the whole output is compared."""
    alpha: float = 0.01
    """The greatest chance, over the whole experiment, of reporting an effect that is only noise."""
    on_call: Callable[[int, int], None] | None = None
    """Told how many calls are done, and how many there will be."""

    def __post_init__(self) -> None:
        if min(self.trials, self.max_calls, self.concurrency) < 1 or not 0 < self.alpha < 1:
            raise UsageError("trials, max_calls and concurrency must be at least 1, and alpha between 0 and 1")


@dataclass
class Outputs:
    by_text: dict[str, list[str]]
    calls: int = 0
    missing: int = 0
    faults: list[str] = field(default_factory=list)


def run_trials(plan: Sequence[tuple[str, int]], receiver: Receiver, settings: Settings) -> Outputs:
    """Make each (handoff, trial number) call of the plan that the journal does not already hold."""
    identity = _identity(receiver)
    hashes = {text: digest([identity, text])[7:39] for text in {text for text, _ in plan}}
    keys = {f"{hashes[text]}:{number}": text for text, number in plan}
    results = _read_journal(settings.journal)
    todo = [key for key in keys if key not in results][: settings.max_calls]
    outputs = Outputs({text: [] for text in hashes})
    with ExitStack() as stack:
        journal = stack.enter_context(_open_journal(settings.journal)) if settings.journal else None
        pool = ThreadPoolExecutor(settings.concurrency)
        stack.callback(pool.shutdown, cancel_futures=True)
        running = {pool.submit(_call, receiver, keys[key]): key for key in todo}
        in_a_row = 0
        for future in as_completed(running):
            outputs.calls += 1
            try:
                results[running[future]] = future.result()
            except (NoAnswer, ModelError) as fault:
                outputs.faults.append(str(fault))
                if (in_a_row := in_a_row + 1) >= _MOST_FAULTS_IN_A_ROW:
                    break
            else:
                in_a_row = 0
                if journal:
                    journal.write(json.dumps({"trial": running[future], "output": future.result()}) + "\n")
            if settings.on_call:
                settings.on_call(outputs.calls, len(todo))
    for key, text in keys.items():
        if key in results:
            outputs.by_text[text].append(results[key])
    outputs.missing = sum(key not in results for key in keys)
    return outputs


def _call(receiver: Receiver, handoff: str) -> str:
    try:
        output: Json = receiver(handoff)
        if inspect.iscoroutine(output):
            import asyncio

            output = asyncio.run(output)
    except (NoAnswer, ModelError):
        raise
    except (TimeoutError, ConnectionError) as error:
        raise NoAnswer(f"the receiver raised {type(error).__name__}") from error
    except Exception as error:
        # A receiver that crashes without a field depends on that field.
        return f"(raised {type(error).__name__})"
    return (output if isinstance(output, str) else json.dumps(output, sort_keys=True, default=str))[:_LONGEST_OUTPUT]


def _identity(receiver: Receiver) -> Json:
    """What tells this receiver from another that wrote to the same journal."""
    if isinstance(receiver, Command):
        return receiver.line
    if isinstance(receiver, Endpoint):
        return [receiver.url, receiver.name, dict(receiver.options)]
    return [getattr(receiver, "__module__", ""), getattr(receiver, "__qualname__", type(receiver).__qualname__)]


def _read_journal(path: str | os.PathLike[str] | None) -> dict[str, str]:
    if path is None or not Path(path).is_file():
        return {}
    lines = [line for line in Path(path).read_text(encoding="utf-8", errors="replace").split("\n") if line]
    if lines and not '{"trial": '.startswith(lines[0][:10]):
        raise UsageError(f"{os.fsdecode(path)} is not a journal of trials, so it will not be written to")
    return dict(_trials_in(lines))


def _trials_in(lines: list[str]) -> Iterator[tuple[str, str]]:
    for line in lines:
        try:
            trial = json.loads(line)
            yield str(trial["trial"]), str(trial["output"])
        except (ValueError, LookupError, TypeError, RecursionError):
            continue  # The process was killed in the middle of this line.


def _open_journal(path: str | os.PathLike[str]) -> TextIO:
    try:
        file = open(path, "a", buffering=1, encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
    except OSError as error:
        raise UsageError(f"the journal {os.fsdecode(path)} cannot be written: {error.strerror}") from None
    file.write("\n")  # Ends any half-written line.
    return file
