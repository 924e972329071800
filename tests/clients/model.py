"""A model that does as its script says, behind the three APIs that the clients speak."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

SUMMARY = "<state_snapshot>The work goes on.</state_snapshot>"
"""It leaves out all that the user said, as a real one may."""


class Step(NamedTuple):
    tool: str
    args: dict | str
    tokens: int = 50
    """What the reply says that the request took. A large number makes the client compact."""
    namespace: str = ""


class Request(NamedTuple):
    body: dict
    by_subagent: bool

    @property
    def text(self):
        """Every string in it, in order."""
        return "\n".join(_strings({key: value for key, value in self.body.items() if key != "tools"}))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.numbers = count(1)
        self.play([], [])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def play(self, steps, subagent_steps):
        self.scripts = {False: list(steps), True: list(subagent_steps)}
        self.requests = []
        """Those for a turn of work, and not for a title or a summary."""

    def next_step(self, request):
        self.requests.append(request)
        script = self.scripts[request.by_subagent]
        return script.pop(0) if script else None


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        speak = self._responses if "responses" in self.path else self._chat if "chat" in self.path else self._gemini
        events = speak(body, f"call_{next(self.server.numbers)}")
        streams = body.get("stream") or "alt=sse" in self.path
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        form = "data: {}\n\n" if streams else "{}"
        self.wfile.write("".join(form.format(json.dumps(event)) for event in events).encode())

    def _responses(self, body, call_id):
        summarises = "CHECKPOINT COMPACTION" in json.dumps(body["input"][-1])
        step = None if summarises else self.server.next_step(Request(body, "x-openai-subagent" in self.headers))
        if step is None:
            content = [{"type": "output_text", "text": SUMMARY if summarises else "Finished."}]
            item = {"type": "message", "role": "assistant", "content": content}
        elif isinstance(step.args, str):
            item = {"type": "custom_tool_call", "call_id": call_id, "name": step.tool, "input": step.args}
        else:
            item = {"type": "function_call", "call_id": call_id, "name": step.tool, "arguments": json.dumps(step.args)}
            item |= {"namespace": step.namespace} if step.namespace else {}
        tokens = step.tokens if step else 50
        usage = {"input_tokens": tokens, "output_tokens": 5, "total_tokens": tokens + 5}
        return [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"response_{call_id}", "usage": usage}},
        ]

    def _chat(self, body, call_id):
        tools = [tool["function"]["name"] for tool in body.get("tools", ())]
        step = self.server.next_step(Request(body, "task" not in tools)) if tools else None
        delta = {"content": "Finished." if tools else SUMMARY}
        if step:
            function = {"name": step.tool, "arguments": json.dumps(step.args)}
            delta = {"tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}]}
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if step else "stop"}
        return [{"choices": [choice], "usage": {"prompt_tokens": step.tokens if step else 50, "completion_tokens": 5}}]

    def _gemini(self, body, _):
        tools = [each["name"] for group in body.get("tools", ()) for each in group.get("functionDeclarations", ())]
        by_subagent = "complete_task" in tools
        step = self.server.next_step(Request(body, by_subagent)) if tools else None
        if by_subagent and not step:
            step = Step("complete_task", {"result": {"response": "Finished."}})
        part = {"functionCall": {"name": step.tool, "args": step.args}} if step else {"text": "Finished."}
        content = {"role": "model", "parts": [part if tools else {"text": SUMMARY}]}
        usage = {"promptTokenCount": step.tokens if step else 50}
        return [{"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}]
