"""The frameworks under test, and what each of them can do."""

from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

ALL_MODES = ("sync", "async", "stream")


class Framework(NamedTuple):
    id: str
    column: str
    """Its heading in the table in docs/adapters.md."""
    team: str
    modes: tuple[str, ...]
    has: str
    """`transfer`: any kind of handoff. `swarm`: one by a tool, which can lead back. `ids`: its own id for a chat.

    `history`: it keeps a chat's earlier turns. `filters`: a hook may edit a prompt. `pauses`: it asks for approval.
    `schemas`: Passdown is shown its tools' parameters. `many`: one agent can give out task after task.
    """

    def load(self):
        module, _, name = self.team.partition(".")
        return getattr(import_module(f"tests.adapters.teams.{module}"), name)


_USUAL = "transfer delegate many images reasoning trimming history filters"
_TOGETHER = [
    Framework(
        "openai_agents",
        "OpenAI Agents",
        "openai_agents.OpenAIAgents",
        ALL_MODES,
        f"{_USUAL} swarm mcp hosted pauses schemas",
    ),
    Framework(
        "langgraph_swarm",
        "LangGraph swarm",
        "langgraph.Swarm",
        ALL_MODES,
        f"{_USUAL} swarm mcp hosted ids pauses schemas",
    ),
    Framework(
        "langgraph_supervisor",
        "LangGraph supervisor",
        "langgraph.Supervisor",
        ALL_MODES,
        "transfer many images reasoning mcp ids history",
    ),
    Framework(
        "langgraph_graph",
        "LangGraph graph",
        "langgraph.Graph",
        ALL_MODES,
        "transfer images reasoning trimming mcp ids history filters",
    ),
    Framework(
        "deepagents",
        "Deep Agents",
        "deepagents.DeepAgents",
        ALL_MODES,
        "delegate many images trimming mcp hosted ids history filters pauses schemas",
    ),
    Framework(
        "agent_framework",
        "Agent Framework",
        "agent_framework.AgentFramework",
        ALL_MODES[1:],
        f"{_USUAL} swarm mcp hosted pauses schemas",
    ),
    Framework("adk", "ADK", "adk.ADK", ALL_MODES, f"{_USUAL} swarm mcp hosted ids pauses schemas"),
    Framework(
        "pydantic_ai", "Pydantic AI", "pydantic_ai.PydanticAI", ALL_MODES, f"{_USUAL} mcp hosted ids pauses schemas"
    ),
    Framework("autogen", "AutoGen", "autogen.AutoGen", ALL_MODES[1:], f"{_USUAL} swarm mcp schemas"),
    Framework("loop_openai", "Own loop", "loop.OpenAILoop", ALL_MODES, f"{_USUAL} swarm hosted"),
    Framework("loop_responses", "Own loop", "loop.ResponsesLoop", ("sync",), f"{_USUAL} swarm hosted"),
    Framework("loop_anthropic", "Own loop", "loop.AnthropicLoop", ("sync", "stream"), f"{_USUAL} swarm hosted"),
]
_CREWAI = [
    Framework("crewai", "CrewAI", "crewai.CrewAI", ALL_MODES, "transfer delegate many trimming mcp filters schemas")
]

# CrewAI cannot be installed beside the others, so it has an environment to itself.
IN_CREWAI_ENVIRONMENT = find_spec("crewai") is not None
FRAMEWORKS = _CREWAI if IN_CREWAI_ENVIRONMENT else _TOGETHER
