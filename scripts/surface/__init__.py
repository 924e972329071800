"""Everything that a user's program may rely on, as lines of text that a test compares with `tests/surface`."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from pkgutil import iter_modules

from passdown import adapters
from scripts.surface import faces, keys, python

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "tests" / "surface"

_NOT_ABOUT_PYTHON = ("architecture.md", "cli.md", "measurements.md")
_MODULES = (
    "contract transcripts extract briefs runs assist audits audits.ablation audits.advice interchange testing "
    "server server.mcp server.a2a"
).split()
_ADAPTERS = [each.name for each in iter_modules(adapters.__path__) if each.name not in ("core", "crewai")]
_NOT_PYTHON = re.compile(r"^(?:passdown |pip |make |python |-|\$|[A-Z]{3,} )|\w/|^/")


def user_pages() -> list[str]:
    pages = [ROOT / "README.md", *(page for page in (ROOT / "docs").glob("*.md") if page.name not in _NOT_ABOUT_PYTHON)]
    return [page.read_text("utf-8") for page in pages]


@cache
def words_in_code(*languages: str) -> frozenset[str]:
    """In the docs' blocks of these languages, and in their spans that are no command, route or path."""
    found = []
    for page in user_pages():
        for language, block, span in re.findall(r"```(\w*)\n(.*?)```|`([^`\n]+)`", page, re.DOTALL):
            if language in ("py", "python"):
                block = re.sub(r'''(?s)""".*?"""|"[^"\n]*"|(?<=#)[^.`\n]*''', "", block)
            found.append(block if language in languages else "" if _NOT_PYTHON.search(span) else span)
    return frozenset(re.findall(r"\w+", " ".join(found)))


def documented(*modules: str) -> Iterator[str]:
    """The names that the user docs show in code. A member counts if they show its own name."""
    for line in python.describe(*modules):
        name = re.findall(r"\w+", re.split(r"[(: ]", line)[0])[-1]
        if name in words_in_code("py", "python") or name.startswith("__"):
            yield line


PARTS: dict[str, Callable[[], Iterable[str]]] = {
    "python": lambda: documented("passdown", *(f"passdown.{name}" for name in _MODULES)),
    "adapters": lambda: documented(*(f"passdown.adapters.{name}" for name in _ADAPTERS)),
    "crewai": lambda: documented("passdown.adapters.crewai"),
    "commands": faces.commands,
    "routes": faces.routes,
    "mcp": faces.mcp_tools,
    "keys": lambda: (f"{place} {key}" for place, key in keys.found(ROOT) if key in words_in_code("toml", "json")),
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
