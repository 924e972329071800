"""Everything that a user's program may rely on, as lines of text that a test compares with `tests/surface`."""

from collections.abc import Callable, Iterable
from pathlib import Path

from scripts.surface import faces, python

FOLDER = Path(__file__).parents[2] / "tests" / "surface"

_MODULES = (
    "contract transcripts extract briefs runs assist audits audits.ablation audits.advice interchange testing "
    "server server.mcp server.a2a"
).split()
_ADAPTERS = "adk agent_framework autogen deepagents langchain loop openai_agents pydantic_ai".split()

PARTS: dict[str, Callable[[], Iterable[str]]] = {
    "python": lambda: python.describe("passdown", *(f"passdown.{name}" for name in _MODULES)),
    "adapters": lambda: python.describe(*(f"passdown.adapters.{name}" for name in _ADAPTERS)),
    "crewai": lambda: python.describe("passdown.adapters.crewai"),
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
