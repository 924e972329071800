"""Making a trace of a transcript or a run, whichever the caller has."""

import os
import sys

from passdown.audits.traces.trace import Trace
from passdown.audits.traces.transcripts import hops_in
from passdown.extract import extract
from passdown.transcripts import read_transcript


def open_trace(
    source: object, *, name: str = "", source_format: str | None = None, conversation: str | int | None = None
) -> Trace:
    if isinstance(source, Trace):
        return source
    # Whoever holds a run has imported the module already, and nobody else should pay for it.
    if "passdown.runs" in sys.modules and isinstance(source, sys.modules["passdown.runs"].Run):
        from passdown.audits.traces.runs import trace_of_run

        return trace_of_run(source)
    transcript = read_transcript(source, source_format=source_format, conversation=conversation)
    entries = extract(transcript)
    name = name or (os.fsdecode(source) if isinstance(source, (str, os.PathLike)) else "transcript")
    return Trace(name=name, entries=entries, hops=hops_in(transcript, entries), warnings=tuple(transcript.warnings))
