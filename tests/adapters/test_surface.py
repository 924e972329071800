"""Every framework's module offers the same names."""

from importlib import import_module

import pytest

from tests.adapters.frameworks import IN_CREWAI_ENVIRONMENT

IN_EVERY_MODULE = {"Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"}
ON_EVERY_GUARD = {"close", "conversation", "coverage", "current_agent", "receive", "store"}
LANGCHAIN = "check create_supervisor middleware model tool_node tools"
ATTACHING = {
    "adk": "check plugin",
    "agent_framework": "attach",
    "autogen": "assistant_agent",
    "crewai": "attach",
    "deepagents": f"{LANGCHAIN} create_deep_agent",
    "langchain": LANGCHAIN,
    "loop": "agent",
    "openai_agents": "attach run_config",
    "pydantic_ai": "capability",
}


@pytest.mark.parametrize("name", [name for name in ATTACHING if (name == "crewai") == IN_CREWAI_ENVIRONMENT])
def test_guards_differ_only_in_how_they_attach(name):
    module = import_module(f"passdown.adapters.{name}")
    assert set(module.__all__) - {"LoopAgent", "LoopStep"} == IN_EVERY_MODULE
    with module.Passdown(store=":memory:") as guard:
        assert {each for each in dir(guard) if not each.startswith("_")} == ON_EVERY_GUARD | {*ATTACHING[name].split()}
