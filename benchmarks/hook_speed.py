"""The CPU that one hook takes, beside a Python process that does nothing.

python -m benchmarks.hook_speed
"""

import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

import passdown
from benchmarks.logs import write_coding_log

ROUNDS = 21
RULE = """
[[rules]]
text = "Never run forbidden-{number}."
prerequisite = "the user agrees"
authority = "user"
fallback = "ask the user"
consequence = "it does not run"
blocks = "Bash"
when = "args.command.matches('forbidden-{number}$')"
"""
EVERYDAY_RULES = """
[[rules]]
text = "Never force-push."
commands = ["git push --force", "git push +*"]

[[rules]]
text = "Leave the migrations alone."
protect = ["db/migrations/**"]
"""
SCRIPT = 'for f in src/*.py; do wc -l "$f"; done > sizes.txt'


def cpu(command: list[str], event: dict[str, object], *, answers: bool = False) -> float:
    hidden = ("PASSDOWN_", "CLAUDE_PROJECT_DIR")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as printed:
        json.dump(event, given)
        given.seek(0)
        process = subprocess.Popen(command, stdin=given, stdout=printed, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        printed.seek(0)
        answer = printed.read()
    if status or bool(answer) != answers or "could not" in answer:
        sys.exit(f"unexpected answer to {event}: {answer}")
    return usage.ru_utime + usage.ru_stime


def measure(folder: Path) -> dict[str, float]:
    hook = [str(Path(sys.executable).with_name("passdown")), "hook", "claude-code"]
    plain, ruled, everyday = (folder / name for name in ("plain", "ruled", "everyday"))
    small, large = folder / "small.jsonl", folder / "large.jsonl"
    for project in (plain, ruled, everyday):
        (project / ".git").mkdir(parents=True)
    (everyday / "passdown.toml").write_text(EVERYDAY_RULES)
    (ruled / "passdown.toml").write_text("".join(RULE.format(number=number) for number in range(10)))
    write_coding_log(small, 3_000_000)
    write_coding_log(large, 100_000_000)
    fresh = count()

    def call(project: Path, tool: str, command: str, log: Path = small, session: str = "s") -> dict[str, object]:
        common = {
            "hook_event_name": "PreToolUse",
            "session_id": f"{project.name}-{session}",
            "transcript_path": str(log),
        }
        return {**common, "cwd": str(project), "tool_name": tool, "tool_input": {"command": command}}

    cases = {
        "Bare Python": lambda: cpu([sys.executable, "-c", "pass"], {}),
        "No passdown.toml": lambda: cpu(hook, call(plain, "Bash", "ls")),
        "A session's first call": lambda: cpu(hook, call(ruled, "Bash", "ls", session=f"s{next(fresh)}")),
        "Denied": lambda: cpu(hook, call(ruled, "Bash", f"{next(fresh)} forbidden-3"), answers=True),
        "Brief after a compaction, 3 MB log": lambda: cpu(
            hook, {**call(ruled, "", ""), "hook_event_name": "SessionStart", "source": "compact"}, answers=True
        ),
        "Let pass by `commands` and `protect`": lambda: cpu(hook, call(everyday, "Bash", "git status && pytest -q")),
        "The same, for a script with a loop": lambda: cpu(hook, call(everyday, "Bash", SCRIPT)),
        "Let pass by ten conditions": lambda: cpu(hook, call(ruled, "Bash", "ls")),
        "The same, with a 100 MB log": lambda: cpu(hook, call(ruled, "Bash", "ls", large)),
        "No rule names the tool": lambda: cpu(hook, call(ruled, "Read", "")),
    }
    rounds = [[case() for case in cases.values()] for _ in range(ROUNDS)]
    return dict(zip(cases, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def main() -> None:
    compileall.compile_dir(Path(passdown.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_STATE_HOME=folder, CLAUDE_CONFIG_DIR=folder)
        seconds = measure(Path(folder))
    print("| Hook | CPU, ms | Bare starts |\n|---|---|---|")
    for name, taken in seconds.items():
        print(f"| {name} | {taken * 1000:.0f} | {taken / seconds['Bare Python']:.1f} |")


if __name__ == "__main__":
    main()
