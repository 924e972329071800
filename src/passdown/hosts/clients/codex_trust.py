"""Codex skips a hook that its user has not trusted, and says nothing. Only its own app server can tell which."""

import json
import shutil
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from passdown.contract import Json, PassdownError

_SECONDS = 30


class CodexSilent(PassdownError, RuntimeError):
    """Codex is not there, or did not answer."""


def obstacles(root: str, commands: list[str]) -> list[str]:
    try:
        with _app_server(root) as ask:
            ours = _listed(ask, root, commands)
    except CodexSilent as error:
        return [f"{error}, so it is not known whether it trusts the hooks: open /hooks in Codex"]
    if not ours:
        return ["Codex does not load the hooks here: trust this folder in Codex, or install with --user"]
    live = {hook["eventName"] for hook in ours if hook["trustStatus"] in ("trusted", "managed") and hook["enabled"]}
    skipped = [hook for hook in ours if hook["eventName"] not in live]
    if any(not hook["enabled"] for hook in skipped):
        return ["some of the hooks are switched off: open /hooks in Codex"]
    return ["Codex skips the hooks until you trust them: open /hooks in Codex, or install with --trust"] * bool(skipped)


def trust(root: str, commands: list[str]) -> None:
    """Do for Passdown's own hooks, and no others, what `/hooks` does."""
    with _app_server(root) as ask:
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in _listed(ask, root, commands)}
        if state:
            ask("config/batchWrite", {"edits": [{"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}]})


def _listed(ask: Callable[[str, Json], Json], root: str, commands: list[str]) -> list[Json]:
    hooks = ask("hooks/list", {"cwds": [root]})["data"][0]["hooks"]
    return [hook for hook in hooks if hook.get("command") in commands]


@contextmanager
def _app_server(root: str) -> Iterator[Callable[[str, Json], Json]]:
    if not (program := shutil.which("codex")):
        raise CodexSilent("codex is not on the PATH")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen([program, "app-server"], cwd=root, encoding="utf-8", **pipes)  # type: ignore[call-overload]
    timer = threading.Timer(_SECONDS, server.terminate)
    timer.start()

    def ask(method: str, params: Json) -> Json:
        print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
        return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == method)["result"]

    try:
        with server:
            ask("initialize", {"clientInfo": {"name": "passdown", "version": "1"}})
            print(json.dumps({"method": "initialized"}), file=server.stdin, flush=True)
            yield ask
    except (OSError, ValueError, LookupError, StopIteration):
        raise CodexSilent("`codex app-server` did not answer") from None
    finally:
        timer.cancel()
