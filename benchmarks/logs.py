"""A seeded Claude Code log of any size. Every line is conversation, so it is harder than a real one of that size."""

import json
import random
from collections.abc import Iterator
from itertools import count
from pathlib import Path

WORDS = "order invoice retry queue parse cache token ledger batch route merge price stock audit index limit".split()


def write_coding_log(path: Path, size: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        written = 0
        for number, (role, content, more) in enumerate(_turns(random.Random(1))):
            record = {
                "type": role,
                "uuid": f"{number:032x}",
                "parentUuid": f"{number - 1:032x}" if number else None,
                "sessionId": "benchmark",
                "cwd": "/srv/shop",
                "isSidechain": False,
                "timestamp": "2026-01-05T09:00:00.000Z",
                "message": {"id": f"msg_{number}", "role": role, "content": content},
                **more,
            }
            written += file.write(json.dumps(record) + "\n")
            if written >= size and role == "user":
                return


def _turns(chance: random.Random) -> Iterator[tuple[str, object, dict[str, object]]]:
    def name() -> str:
        return "_".join(chance.sample(WORDS, 2))

    def code(lines: int) -> str:
        return "\n".join(
            f"def {name()}(self, value):\n    return self.{name()}(value) + {n}" for n in range(lines // 2)
        )

    for step in count():
        if step % 40 == 0:
            yield "user", f"Fix the {name()} bug next. Do not change the {name()} interface.", {}
        path = f"/srv/shop/{chance.choice(WORDS)}/{name()}.py"
        failed = step % 12 == 2
        tool, args, result = [
            ("Read", {"file_path": path}, code(200)),
            ("Edit", {"file_path": path, "old_string": code(6), "new_string": code(10)}, "The file has been updated."),
            (
                "Bash",
                {"command": f"pytest tests/test_{name()}.py"},
                "." * 60 + ("\nE   KeyError: 3" if failed else "\nok"),
            ),
        ][step % 3]
        said = {"type": "text", "text": f"The problem is probably in `{name()}`. Let me look at how it is called."}
        yield "assistant", [said, {"type": "tool_use", "id": f"toolu_{step}", "name": tool, "input": args}], {}
        answer = {"type": "tool_result", "tool_use_id": f"toolu_{step}", "content": result, "is_error": failed}
        yield "user", [answer], {"toolUseResult": {"stdout": result}}
