from contextlib import asynccontextmanager

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import MaxMessageTermination, TextMessageTermination
from autogen_agentchat.messages import MultiModalMessage
from autogen_agentchat.teams import Swarm
from autogen_agentchat.tools import AgentTool
from autogen_core import Image
from autogen_core.model_context import BufferedChatCompletionContext, UnboundedChatCompletionContext
from autogen_core.tools import TextResultContent, ToolResult, Workbench
from autogen_ext.models.openai import OpenAIChatCompletionClient
from mcp import ClientSession, StdioServerParameters, stdio_client

from examples.frameworks.scripted_model import call
from passdown.adapters.autogen import Passdown
from tests.adapters.teams.base import PNG_URL, Team

MODEL_INFO = {
    "vision": True,
    "function_calling": True,
    "json_output": True,
    "structured_output": True,
    "family": "unknown",
}


class McpBench(Workbench):
    """AutoGen's own McpWorkbench cannot be imported beside version 2 of the mcp package."""

    def __init__(self, command):
        self.server = StdioServerParameters(command=command[0], args=command[1:])

    @asynccontextmanager
    async def session(self):
        async with stdio_client(self.server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            yield session

    async def list_tools(self):
        async with self.session() as session:
            return [{"name": tool.name, "parameters": tool.input_schema} for tool in (await session.list_tools()).tools]

    async def call_tool(self, name, arguments=None, cancellation_token=None, call_id=None):
        async with self.session() as session:
            result = await session.call_tool(name, arguments)
        return ToolResult(
            name=name, result=[TextResultContent(content=result.content[0].text)], is_error=result.is_error
        )

    start = stop = reset = save_state = load_state = None


class Screened(UnboundedChatCompletionContext):
    def __init__(self, team, agent):
        super().__init__()
        self.team, self.agent = team, agent

    async def get_messages(self):
        return [
            type(each)(**self.team.screened(self.agent, each.model_dump())) for each in await super().get_messages()
        ]


class AutoGen(Team):
    adapter = Passdown

    def build(self):
        self.clients = {
            name: OpenAIChatCompletionClient(model=name, base_url=self.model.url, model_info=MODEL_INFO)
            for name in self.members
        }
        self.chats["chat"] = self.team()

    def agent(self, member):
        asking = [
            AgentTool(self.agent(self.members[name]), return_value_as_last_message=True) for name in member.delegates_to
        ]
        tools = {"tools": [*member.tools, *asking]}
        if member.mcp:
            tools = {"workbench": McpBench(member.mcp)}
        return (self.guard.assistant_agent if self.guard else AssistantAgent)(
            member.name,
            self.clients[member.name],
            system_message=member.instructions,
            handoffs=member.hands_to,
            max_tool_iterations=self.steps,
            model_client_stream=self.mode == "stream",
            model_context=BufferedChatCompletionContext(2)
            if self.trims
            else Screened(self, member.name)
            if self.screen
            else None,
            **tools,
        )

    def team(self):
        if not self.members[self.first].hands_to:
            return self.agent(self.members[self.first])
        agents = [self.agent(member) for member in self.members.values()]
        answered = TextMessageTermination(self.first)
        for name in list(self.members)[1:]:
            answered |= TextMessageTermination(name)
        return Swarm(agents, termination_condition=answered | MaxMessageTermination(20))

    def snapshot(self):
        return self.wait(self.chats["chat"].save_state())

    def restore(self, snapshot):
        self.wait(self.chats["chat"].load_state(snapshot))

    def delegate(self, receiver, task):
        return call(receiver, task=task)

    async def arun(self, text, key, image):
        team = self.chats.get(key) or self.chats.setdefault(key, self.team())
        task = MultiModalMessage(content=[text, Image.from_uri(PNG_URL)], source="user") if image else text
        return (await team.run(task=task)).messages[-1].to_text()
