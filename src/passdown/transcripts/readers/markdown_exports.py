"""The Markdown that OpenCode and Cursor export. Each turn follows a rule, under a heading that names its speaker."""

import re

from passdown.contract.patterns import lazy_pattern
from passdown.transcripts.builder import Builder
from passdown.transcripts.readers.opencode import report

_HEADER = lazy_pattern(r"\s*+# [^\n]*+\s++(?:\*\*Session ID:\*\* |_Exported on [^\n]* from Cursor)")
_TURN = lazy_pattern(r"\n---\s*?\n(?:## |\*\*)(User|Assistant|Cursor)(?: \([^\n]*\))?(?:\*\*)?[ \t]*+\n")
_TOOL = lazy_pattern(r"^\*\*Tool: ([\w.:/-]{1,120})\*\*$", re.MULTILINE)
_BLOCK = lazy_pattern(r"\s*+\*\*(Input|Output|Error):\*\*\n```(?:json)?\n")
_THINKING = "_Thinking:_"
_FENCE = "```"


def is_export(text: str) -> bool:
    return bool(_HEADER.match(text) and _TURN.search(text))


def read(text: str, out: Builder) -> None:
    for speaker, said in _turns(text.rstrip().removesuffix("---")):
        if speaker == "User":
            out.prompt(said)
            continue
        before, *tools = _TOOL.split(said)
        _add_words(out, before, last=not tools)
        for place in range(0, len(tools), 2):
            _add_words(out, _add_call(out, tools[place], tools[place + 1]), last=place + 2 == len(tools))


def _turns(text: str) -> list[tuple[str, str]]:
    """A heading inside a tool's output is not a turn: a page that was fetched could forge one."""
    turns: list[tuple[str, list[str]]] = []
    pieces = _TURN.split(text)
    in_output = False
    for speaker, said in zip(pieces[1::2], pieces[2::2], strict=True):
        fences = sum(line.startswith(_FENCE) for line in said.split("\n"))
        if in_output:
            turns[-1][1].append(f"\n---\n\n{speaker}\n{said}")
            in_output = fences % 2 == 0
        else:
            turns.append((speaker, [said]))
            in_output = speaker != "User" and fences % 2 == 1 and bool(_TOOL.search(said))
    return [(speaker, "".join(said)) for speaker, said in turns]


def _add_words(out: Builder, text: str, *, last: bool) -> None:
    said, _, thought = text.partition(_THINKING)
    out.say("agent", said)
    # Nothing marks where thinking ends, and a turn that ends without a call ends with its reply.
    out.say("agent" if last else "reasoning", thought)


def _add_call(out: Builder, name: str, text: str) -> str:
    """Returns what the agent wrote after the call."""
    blocks: dict[str, str] = {}
    while opening := _BLOCK.match(text):
        rest = "\n" + text[opening.end() :]
        # The export does not escape fences in an output, so the last one closes it.
        body, fence, text = rest.partition(f"\n{_FENCE}") if opening[1] == "Input" else rest.rpartition(f"\n{_FENCE}")
        blocks[opening[1]], text = (body[1:], text) if fence else (rest[1:], "")
    call = out.call(name, blocks.get("Input"))
    if "Error" in blocks:
        out.settle(call, blocks["Error"], failed=True)
    elif "Output" in blocks:
        out.settle(call, report(name, blocks["Output"]))
    return text
