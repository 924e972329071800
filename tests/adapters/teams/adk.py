from google.adk.agents import LlmAgent, RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.apps import App
from google.adk.integrations.openai import OpenAILlm
from google.adk.plugins.context_filter_plugin import ContextFilterPlugin
from google.adk.runners import InMemoryRunner
from google.adk.tools import AgentTool, google_search
from google.genai import types
from openai import AsyncOpenAI

from examples.frameworks.scripted_model import call
from passdown.adapters.adk import Passdown
from tests.adapters.teams.base import PNG, Team


def report_error(tool, args, tool_context, error):
    return {"error": str(error)}


def mcp_toolset(command):
    from google.adk.tools.mcp_tool import McpToolset, StdioConnectionParams
    from mcp import StdioServerParameters

    server = StdioServerParameters(command=command[0], args=command[1:])
    return McpToolset(connection_params=StdioConnectionParams(server_params=server, timeout=60))


class ADK(Team):
    adapter = Passdown

    def build(self):
        client, self.agents = AsyncOpenAI(base_url=self.model.url), {}
        for member in self.receivers_first():
            self.agents[member.name] = LlmAgent(
                name=member.name,
                model=OpenAILlm(model=member.name, client=client),
                instruction=member.instructions,
                tools=[
                    *member.tools,
                    *[google_search] * member.hosted,
                    *([mcp_toolset(member.mcp)] if member.mcp else []),
                ],
                # An agent can always transfer back to its parent.
                sub_agents=[self.agents[name] for name in member.hands_to if name in self.agents],
                on_tool_error_callback=report_error,
            )
        for member in self.members.values():
            self.agents[member.name].tools += [AgentTool(self.agents[name]) for name in member.delegates_to]
        plugins = [ContextFilterPlugin(custom_filter=lambda contents: contents[-2:])] * self.trims
        if self.guard:
            plugins.append(self.guard.plugin())
            self.guard.check(self.agents[self.first])
        self.runner = InMemoryRunner(app=App(name="shop", root_agent=self.agents[self.first], plugins=plugins))
        self.runner.auto_create_session = True

    def transfer(self, receiver):
        return call("transfer_to_agent", agent_name=receiver)

    def delegate(self, receiver, task):
        return call(receiver, request=task)

    def run(self, text, key, image):
        return list(self.runner.run(**self.turn(text, key, image)))[-1].content.parts[0].text

    async def arun(self, text, key, image):
        try:
            return (
                [event async for event in self.runner.run_async(**self.turn(text, key, image))][-1]
                .content.parts[0]
                .text
            )
        finally:
            if any(member.mcp for member in self.members.values()):
                await self.runner.close()

    def turn(self, text, key, image):
        parts = [types.Part(text=text), *[types.Part.from_bytes(data=PNG, mime_type="image/png")] * image]
        streaming = StreamingMode.SSE if self.mode == "stream" else StreamingMode.NONE
        return {
            "user_id": "customer",
            "session_id": key,
            "new_message": types.Content(role="user", parts=parts),
            "run_config": RunConfig(streaming_mode=streaming, max_llm_calls=20),
        }
