"""Reaching a model: any OpenAI-compatible endpoint, or any function from a prompt to a reply."""

import json
import os
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from passdown.contract import Json, PassdownError, UsageError
from passdown.contract.retry_after import seconds_to_wait
from passdown.contract.text import clip, one_line
from passdown.text.redaction import HIDDEN, redact

Model = Callable[[str], object]

_LARGEST_REPLY = 4 * 2**20
_LONGEST_PAUSE = 120.0
_BUSY = (408, 409, 429)
_DROPPED = 0
"""In place of a status, when the connection ended before the reply did."""
_UNFINISHED = {"length": "was cut off at its limit on tokens", "content_filter": "was stopped by a content filter"}


class ModelError(PassdownError):
    """The model gave no usable answer."""


@dataclass(frozen=True)
class Endpoint:
    """A server that speaks OpenAI's Chat Completions."""

    url: str
    """The base, such as `http://localhost:11434/v1`."""
    name: str = ""
    key: str | None = field(default=None, repr=False)
    timeout: float = 60
    retries: int = 2
    options: Mapping[str, Json] = field(default_factory=dict)
    """More fields for each request, such as `temperature` or `tools`."""

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            usable = (
                parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc
            )
        except ValueError:
            usable = False
        if not usable:
            raise UsageError(
                "the model's address must look like http://host:port/v1, with any key in PASSDOWN_MODEL_KEY"
            )

    def __call__(self, prompt: str) -> str:
        """The reply's text or, if the model called tools, the calls as `name(arguments)`."""
        body = json.dumps(
            {"model": self.name, "messages": [{"role": "user", "content": prompt}], **self.options}
        ).encode()
        for attempt in range(self.retries + 1):
            status, retry_after, reply = self._post(body)
            asked = seconds_to_wait(retry_after)
            may_pass = status in (_DROPPED, *_BUSY) or status >= 500
            if not may_pass or attempt == self.retries or (asked or 0) > _LONGEST_PAUSE:
                break
            time.sleep(min(0.5 * 2**attempt, 8) if asked is None else asked)
        if status == _DROPPED:
            raise ModelError("the model's server dropped the connection")
        if status != 200:
            raise ModelError(f"the model's server answered {status}{self._explanation(reply)}")
        try:
            choice = json.loads(reply)["choices"][0]
            if cause := _UNFINISHED.get(choice.get("finish_reason")):
                raise ModelError(f"the model's reply {cause}")
            message = choice["message"]
            calls = [
                f"{call['function']['name']}({call['function']['arguments']})"
                for call in message.get("tool_calls") or ()
            ]
            return "\n".join(calls) or "" + (message["content"] or "")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelError("the model's server did not send a chat completion") from None

    def _explanation(self, reply: bytes) -> str:
        """Some servers quote the key that they refuse."""
        try:
            body = json.loads(reply)
            error = body.get("error", body)
            said = str(error if isinstance(error, str) else error["message"])[:4000]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return ""
        return f": {clip(one_line(redact(said.replace(self.key, HIDDEN) if self.key else said)), 300)}"

    def _post(self, body: bytes) -> tuple[int, str, bytes]:
        from http.client import HTTPException, IncompleteRead
        from urllib import request

        headers = {"Content-Type": "application/json", **({"Authorization": f"Bearer {self.key}"} if self.key else {})}
        address = self.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        # This opener follows no redirect, which would carry the key and the transcript to another address.
        opener = request.OpenerDirector()
        local = urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")
        for handler in (request.ProxyHandler({} if local else None), request.HTTPHandler(), request.HTTPSHandler()):
            opener.add_handler(handler)
        deadline = time.monotonic() + self.timeout
        try:
            with opener.open(request.Request(address, body, headers), timeout=self.timeout) as response:
                reply = bytearray()
                while len(reply) < _LARGEST_REPLY and (chunk := response.read1(65536)):
                    reply += chunk
                    if time.monotonic() > deadline:
                        raise TimeoutError
                if response.length and len(reply) < _LARGEST_REPLY:
                    raise IncompleteRead(b"")
                return response.status, response.headers.get("Retry-After", ""), bytes(reply)
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, (ConnectionResetError, ConnectionAbortedError, BrokenPipeError, IncompleteRead)):
                return _DROPPED, "", b""
            if isinstance(cause, TimeoutError):
                raise ModelError(f"the model did not answer within {self.timeout:g} seconds") from None
            raise ModelError(
                f"the model's server could not be reached ({getattr(cause, 'strerror', None) or type(cause).__name__})"
            ) from None


def as_model(model: Model | str, *, url: str | None = None, timeout: float = 60) -> Model:
    """A model from a callable, an address, `python:module:function`, or a name at `url` or `$PASSDOWN_MODEL_URL`."""
    if callable(model):
        return model
    if not isinstance(model, str):
        raise UsageError(f"a model is a function, an Endpoint, an address or a name, not {type(model).__name__}")
    if model.startswith("python:"):
        return load_callable(model.removeprefix("python:"))
    name = "" if "://" in model else model
    url = (url or os.environ.get("PASSDOWN_MODEL_URL") or os.environ.get("OPENAI_BASE_URL")) if name else model
    if not url:
        raise UsageError(f"say where the model {model!r} is served, with --model-url or PASSDOWN_MODEL_URL")
    # OpenAI's key goes only where the user already sends it.
    openai_base = (os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1").rstrip("/")
    key = os.environ.get("PASSDOWN_MODEL_KEY") or (
        os.environ.get("OPENAI_API_KEY") if url.rstrip("/") == openai_base else None
    )
    return Endpoint(url, name, key, timeout)


def load_callable(reference: str) -> Callable[..., Any]:
    """The function that `module:function` or `file.py:function` names. The working folder is searched first."""
    module, _, name = reference.rpartition(":")
    if not module or not name:
        raise UsageError(f"name a function as module:function or file.py:function, not {reference!r}")
    folder, file = os.path.split(module) if module.endswith(".py") else ("", module)
    sys.path.insert(0, folder or ".")
    try:
        found = getattr(import_module(file.removesuffix(".py")), name)
    except Exception as error:
        raise UsageError(f"{reference} could not be loaded: {type(error).__name__}: {error}") from error
    if not callable(found):
        raise UsageError(f"{reference} is not a function")
    return found  # type: ignore[no-any-return]


def ask_json(model: Model, prompt: str) -> dict[str, Json]:
    """The first JSON object in the model's reply. Any fault becomes a `ModelError`."""
    try:
        reply = model(prompt)
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"the model function raised {type(error).__name__}") from error
    if isinstance(reply, dict):
        return reply
    text = str(reply).rpartition("</think>")[2]
    start = -1
    for _ in range(20):
        if (start := text.find("{", start + 1)) < 0:
            break
        try:
            found: dict[str, Json] = json.JSONDecoder().raw_decode(text, start)[0]
        except (ValueError, RecursionError):
            continue
        return found
    raise ModelError("the model's reply was not the JSON that it was asked for")


def objects_in(reply: Mapping[str, Json], key: str, most: int = 50) -> list[dict[str, Json]]:
    if not isinstance(reply.get(key), list):
        raise ModelError(f"the model's reply has no list called {key!r}")
    return [item for item in reply[key][:most] if isinstance(item, dict)]
