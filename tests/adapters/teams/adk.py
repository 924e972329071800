from google.adk.agents import LlmAgent, RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.apps import App
from google.adk.integrations.openai import OpenAILlm
from google.adk.plugins.context_filter_plugin import ContextFilterPlugin
from google.adk.runners import InMemoryRunner
from google.adk.tools import AgentTool, FunctionTool, google_search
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
                    *(FunctionTool(each, require_confirmation=each.__name__ in member.pauses) for each in member.tools),
                    *[google_search] * member.hosted,
                    *([mcp_toolset(member.mcp)] if member.mcp else []),
                ],
                # An agent can always transfer back to its parent.
                sub_agents=[self.agents[name] for name in member.hands_to if name in self.agents],
                on_tool_error_callback=report_error,
                before_model_callback=self.filter if self.screen else None,
            )
        for member in self.members.values():
            self.agents[member.name].tools += [AgentTool(self.agents[name]) for name in member.delegates_to]
        plugins = [ContextFilterPlugin(custom_filter=lambda contents: contents[-2:])] * self.trims
        if self.guard:
            plugins.append(self.guard.plugin())
            self.guard.check(self.agents[self.first])
        self.runner = InMemoryRunner(app=App(name="shop", root_agent=self.agents[self.first], plugins=plugins))
        self.runner.auto_create_session = True

    def filter(self, callback_context, llm_request):
        plain = self.screened(callback_context.agent_name, [each.model_dump() for each in llm_request.contents])
        llm_request.contents = [types.Content(**each) for each in plain]

    def snapshot(self):
        return self.runner.session_service, len(self.events())

    def restore(self, snapshot):
        self.runner.session_service, length = snapshot
        for event in self.events()[length : length + 1]:
            self.wait(
                self.runner.rewind_async(
                    user_id="customer", session_id="chat", rewind_before_invocation_id=event.invocation_id
                )
            )

    def events(self):
        session = self.wait(
            self.runner.session_service.get_session(app_name="shop", user_id="customer", session_id="chat")
        )
        return session.events if session else []

    def transfer(self, receiver):
        return call("transfer_to_agent", agent_name=receiver)

    def delegate(self, receiver, task):
        return call(receiver, request=task)

    def run(self, text, key, image):
        turn = self.turn(text, key, image)
        while turn:
            events = list(self.runner.run(**turn))
            turn = self.resumption(turn, events)
        return events[-1].content.parts[0].text

    async def arun(self, text, key, image):
        try:
            turn = self.turn(text, key, image)
            while turn:
                events = [event async for event in self.runner.run_async(**turn)]
                turn = self.resumption(turn, events)
            return events[-1].content.parts[0].text
        finally:
            if any(member.mcp for member in self.members.values()):
                await self.runner.close()

    def resumption(self, turn, events):
        asked = [
            call for event in events for call in event.get_function_calls() if call.name == "adk_request_confirmation"
        ]
        answers = [
            types.FunctionResponse(id=call.id, name=call.name, response={"confirmed": self.decide()}) for call in asked
        ]
        parts = [types.Part(function_response=each) for each in answers]
        return parts and turn | {"new_message": types.Content(role="user", parts=parts)}

    def turn(self, text, key, image):
        parts = [types.Part(text=text), *[types.Part.from_bytes(data=PNG, mime_type="image/png")] * image]
        streaming = StreamingMode.SSE if self.mode == "stream" else StreamingMode.NONE
        return {
            "user_id": "customer",
            "session_id": key,
            "new_message": types.Content(role="user", parts=parts),
            "run_config": RunConfig(streaming_mode=streaming, max_llm_calls=self.steps),
        }
