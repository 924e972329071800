from deepagents import create_deep_agent
from langgraph.checkpoint.memory import InMemorySaver

from examples.frameworks.scripted_model import call
from passdown.adapters.deepagents import Passdown
from tests.adapters.teams.langgraph import Swarm


class DeepAgents(Swarm):
    adapter = Passdown

    def build(self):
        lead, *others = self.members.values()
        create = self.guard.create_deep_agent if self.guard else create_deep_agent
        subagents = [{"description": "Helps.", **self.spec(member)} for member in others]
        self.graph = create(**self.spec(lead), subagents=subagents, checkpointer=InMemorySaver())

    def spec(self, member):
        return {
            "name": member.name,
            "model": self.chat_model(member.name),
            "tools": [*member.tools, *self.mcp_tools(member), *[{"type": "web_search"}] * member.hosted],
            "system_prompt": member.instructions,
            "middleware": self.middleware(member),
        }

    def delegate(self, receiver, task):
        return call("task", description=task, subagent_type=receiver)
