"""Check that the wheel works bare, and with each extra alone, at the newest versions that our ranges allow.

python -m scripts.check_extras [--python PATH] [EXTRA ...]

Run it from the development environment, with uv on the PATH and PostgreSQL installed. It downloads a great deal, so it
is not part of CI. Packages come from wheels alone: an extra that would need a compiler counts as not installing.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from contextlib import ExitStack
from pathlib import Path

from tests.postgres import Cluster

ROOT = Path(__file__).parent.parent
BARE = "none"
EXAMPLES = {
    BARE: ("with_own_loop.py", ["openai"]),
    "openai-agents": ("with_openai_agents.py", []),
    "langchain": ("with_langgraph.py", ["langgraph-swarm", "langchain-openai"]),
    "deepagents": ("with_deepagents.py", ["langchain-openai"]),
    "agent-framework": ("with_agent_framework.py", ["agent-framework-openai", "agent-framework-orchestrations"]),
    "adk": ("with_adk.py", ["openai"]),
    "pydantic-ai": ("with_pydantic_ai.py", ["pydantic-ai-slim[openai]"]),
    "crewai": ("with_crewai.py", []),
    "autogen": ("with_autogen.py", ["autogen-ext[openai]"]),
}
"""Each example, and the model client that it needs. That is installed after the extra has been tried alone."""


class Failed(Exception):
    pass


def run(step: str, *command: object, **options) -> None:
    try:
        done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=900, **options)
    except subprocess.TimeoutExpired:
        raise Failed(f"{step}: it did not end") from None
    if done.returncode:
        raise Failed(f"{step}:\n{(done.stdout + done.stderr).strip()[-2000:]}")


def check(extra: str, wheel: Path, python: str, folder: Path) -> None:
    inside = folder / "env" / "bin" / "python"

    def install(*packages: str) -> None:
        run("does not install", "uv", "pip", "install", "--python", inside, "--no-build", *packages, cwd=folder)

    def attempt(*arguments: str) -> None:
        run("does not work", inside, ROOT / "scripts" / "extra_trials.py", *arguments, cwd=folder, env=private)

    private = {name: value for name, value in os.environ.items() if not name.startswith(("PASSDOWN_", "PYTHON"))}
    private |= {"HOME": str(folder), "DO_NOT_TRACK": "1", "ANONYMIZED_TELEMETRY": "false"}
    run("has no environment", "uv", "venv", "--python", python, folder / "env", cwd=folder)
    install(str(wheel) if extra == BARE else f"{wheel}[{extra}]")
    shutil.copytree(ROOT / "examples", folder / "examples")
    with ExitStack() as stack:
        if extra == "postgres":
            cluster = Cluster()
            stack.callback(cluster.remove)
            private["PASSDOWN_URL"] = cluster.url
        attempt(extra)
    if extra in EXAMPLES:
        example, clients = EXAMPLES[extra]
        if clients:
            install(*clients)
        attempt("example", example)


def main() -> int:
    extras = [BARE, *tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("extras", nargs="*", metavar="EXTRA", help=f"any of {', '.join(extras)}; by default all")
    given = parser.parse_args()
    if unknown := set(given.extras) - set(extras):
        parser.error(f"there is no extra {', '.join(sorted(unknown))}")
    if not shutil.which("uv"):
        parser.error("uv is not on the PATH: pip install uv")

    failures = 0
    with tempfile.TemporaryDirectory() as built:
        run("the wheel does not build", "uv", "build", "--wheel", "--out-dir", built, ROOT)
        (wheel,) = Path(built).glob("*.whl")
        for extra in given.extras or extras:
            with tempfile.TemporaryDirectory() as folder:
                try:
                    check(extra, wheel, given.python, Path(folder))
                    print(f"{extra}: works", flush=True)
                except Failed as failure:
                    failures += 1
                    print(f"{extra}: {failure}".replace("\n", "\n    "), flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
