"""Everything that a user's program may rely on, as lines of text that a test compares with `tests/surface`."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from scripts.surface import faces, python

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "tests" / "surface"

_NOT_ABOUT_PYTHON = ("architecture.md", "cli.md", "measurements.md")
_MODULES = (
    "contract transcripts extract briefs runs assist audits audits.ablation audits.advice interchange testing "
    "server server.mcp server.a2a"
).split()
_ADAPTERS = "adk agent_framework autogen deepagents langchain loop openai_agents pydantic_ai".split()


def documented(*modules: str) -> Iterator[str]:
    """The names that the user docs show in code. A member counts if they show its own name."""
    pages = [ROOT / "README.md", *(page for page in (ROOT / "docs").glob("*.md") if page.name not in _NOT_ABOUT_PYTHON)]
    code = (found for page in pages for found in re.findall(r"```.*?```|`[^`\n]+`", page.read_text("utf-8"), re.DOTALL))
    shown = {word for text in code for word in re.findall(r"\w+", text)}
    for line in python.describe(*modules):
        name = re.findall(r"\w+", re.split(r"[(: ]", line)[0])[-1]
        if name in shown or name.startswith("__"):
            yield line


PARTS: dict[str, Callable[[], Iterable[str]]] = {
    "python": lambda: documented("passdown", *(f"passdown.{name}" for name in _MODULES)),
    "adapters": lambda: documented(*(f"passdown.adapters.{name}" for name in _ADAPTERS)),
    "crewai": lambda: documented("passdown.adapters.crewai"),
    "commands": faces.commands,
    "routes": faces.routes,
    "mcp": faces.mcp_tools,
    "schema": faces.contract_schema,
}


def differences(part: str) -> str:
    """Empty if a part is as it was saved."""
    saved, now = set((FOLDER / f"{part}.txt").read_text("utf-8").splitlines()), set(PARTS[part]())
    report = []
    if saved - now:
        report += [
            "Gone or changed, which may break users' programs (see docs/compatibility.md):",
            *sorted(saved - now),
        ]
    if now - saved:
        report += ["New. If it is meant to be public for good, run `make surface`:", *sorted(now - saved)]
    return "\n".join(report)
