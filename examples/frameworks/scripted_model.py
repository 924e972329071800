"""A stand-in for a model's API on loopback, which gives the replies that it was told to and keeps every request.

It speaks Chat Completions, Responses and Anthropic Messages, whole or streamed.
"""

import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    text: str = ""
    calls: list[tuple[str, dict]] = field(default_factory=list)
    reasoning: str = ""
    error: str = ""
    """Refuse the request with this message."""


def call(tool, /, **args):
    return Reply(calls=[(tool, args)])


class ScriptedModel:
    """`scripts` maps a model's name to its replies: each a `Reply`, a text, or a function of the request's body."""

    def __init__(self, scripts=None):
        self.scripts = scripts or {}
        self.requests = []
        self._ids = itertools.count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, path, body):
        """The whole response, and the same as a list of events."""
        self.requests.append(body)
        script = self.scripts.get(body["model"], [])
        reply = script if callable(script) else script.pop(0) if script else "Done."
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, Reply) and reply.error:
            return {"error": {"type": "invalid_request_error", "message": reply.error}}, []
        write = _responses if path.endswith("/responses") else _anthropic if "/messages" in path else _chat
        return write(Reply(reply) if isinstance(reply, str) else reply, body["model"], next(self._ids))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        whole, events = self.server.model.answer(self.path, body)
        streamed = body.get("stream") and events
        if streamed:
            named = (f"event: {each['type']}\n" if "type" in each else "" for each in events)
            text = "".join(f"{name}data: {json.dumps(each)}\n\n" for name, each in zip(named, events, strict=True))
            text += "data: [DONE]\n\n" if "choices" in whole else ""
        else:
            text = json.dumps(whole)
        self.send_response(200 if events else 400)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _chat(reply, model, number):
    message = {"role": "assistant", "content": reply.text or None}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    if reply.calls:
        message["tool_calls"] = [
            {
                "index": i,
                "id": f"call_{number}_{i}",
                "type": "function",
                "function": {"name": n, "arguments": json.dumps(a)},
            }
            for i, (n, a) in enumerate(reply.calls)
        ]
    head = {"id": f"chatcmpl-{number}", "created": 1, "model": model}
    usage = {"usage": {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}}
    end = {"index": 0, "finish_reason": "tool_calls" if reply.calls else "stop"}
    chunk = {**head, "object": "chat.completion.chunk"}
    return {**head, **usage, "object": "chat.completion", "choices": [{**end, "message": message}]}, [
        {**chunk, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**chunk, **usage, "choices": [{**end, "delta": {}}]},
    ]


def _responses(reply, model, number):
    items = []
    if reply.reasoning:
        items.append(
            {"type": "reasoning", "id": f"rs_{number}", "summary": [{"type": "summary_text", "text": reply.reasoning}]}
        )
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        items.append(
            {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed", "content": content}
        )
    for i, (name, args) in enumerate(reply.calls):
        ids = {"id": f"fc_{number}_{i}", "call_id": f"call_{number}_{i}"}
        if name == "web_search":  # A hosted tool: the provider has run it already.
            items.append(
                {
                    "type": "web_search_call",
                    "id": f"ws_{number}",
                    "status": "completed",
                    "action": {"type": "search", **args},
                }
            )
        else:
            items.append(
                {"type": "function_call", **ids, "name": name, "arguments": json.dumps(args), "status": "completed"}
            )
    usage = {"input_tokens": 90, "output_tokens": 10, "total_tokens": 100}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    whole = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": model, "status": "completed"}
    whole |= {"output": items, "usage": usage, "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    events = [
        {"type": "response.created", "response": {**whole, "output": [], "status": "in_progress"}},
        *({"type": "response.output_item.done", "output_index": i, "item": item} for i, item in enumerate(items)),
        {"type": "response.completed", "response": whole},
    ]
    return whole, [{**event, "sequence_number": i} for i, event in enumerate(events)]


def _anthropic(reply, model, number):
    blocks = [{"type": "thinking", "thinking": reply.reasoning, "signature": f"s{number}"}] if reply.reasoning else []
    blocks += [{"type": "text", "text": reply.text}] if reply.text else []
    blocks += [
        {"type": "tool_use", "id": f"toolu_{number}_{i}", "name": n, "input": a} for i, (n, a) in enumerate(reply.calls)
    ]
    end = {"stop_reason": "tool_use" if reply.calls else "end_turn", "stop_sequence": None}
    whole = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "content": blocks, **end}
    whole["usage"] = {"input_tokens": 90, "output_tokens": 10}
    events = [{"type": "message_start", "message": {**whole, "content": []}}]
    for index, block in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_stop", "index": index})
    return whole, [*events, {"type": "message_delta", "delta": end, "usage": whole["usage"]}, {"type": "message_stop"}]
