"""Small conversations in the OpenAI chat format."""

import json
from itertools import count

_ids = count(1)


def user(text):
    return [{"role": "user", "content": text}]


def agent(text):
    return [{"role": "assistant", "content": text}]


def call(tool, args, result, text=None):
    call_id = f"call_{next(_ids)}"
    function = {"name": tool, "arguments": json.dumps(args)}
    asked = {
        "role": "assistant",
        "content": text,
        "tool_calls": [{"id": call_id, "type": "function", "function": function}],
    }
    if result is None:
        return [asked]
    return [
        asked,
        {"role": "tool", "tool_call_id": call_id, "content": result if isinstance(result, str) else json.dumps(result)},
    ]


def shell(command, output, text=None):
    return call("bash", {"command": command}, output, text)


def busywork(calls):
    """Work that has nothing to do with anything else."""
    output = "\n".join(f"line {n} of routine output about nothing much" for n in range(40))
    return [m for n in range(calls) for m in shell(f"make report-{n}", output, f"Building report number {n} now.")]
