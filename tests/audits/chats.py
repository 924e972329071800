"""Small transcripts in OpenAI's chat shape."""

import json
from itertools import count

_ids = count(1)


def user(text):
    return [{"role": "user", "content": text}]


def agent(text, name=None):
    return [{"role": "assistant", "content": text, **({"name": name} if name else {})}]


def call(tool, result, by=None, **args):
    id = f"call_{next(_ids)}"
    request = {"id": id, "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [request], **({"name": by} if by else {})},
        {"role": "tool", "tool_call_id": id, "content": result},
    ]


def chat(*parts):
    return [message for part in parts for message in part]


def kinds(report):
    return [loss.kind for loss in report.losses]
