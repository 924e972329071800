import copy
from contextlib import AsyncExitStack

from agent_framework import Agent, Content, MCPStdioTool, Message, SlidingWindowStrategy, chat_middleware, tool
from agent_framework.openai import OpenAIChatCompletionClient
from agent_framework.orchestrations import HandoffBuilder
from openai import AsyncOpenAI

from examples.frameworks.scripted_model import call
from passdown.adapters.agent_framework import Passdown
from tests.adapters.teams.base import PNG, Team


class AgentFramework(Team):
    adapter = Passdown

    def build(self):
        client, self.agents = AsyncOpenAI(base_url=self.model.url), {}
        for member in self.members.values():
            servers = (
                [MCPStdioTool("payments", member.mcp[0], args=member.mcp[1:], load_prompts=False)] if member.mcp else []
            )
            self.agents[member.name] = Agent(
                OpenAIChatCompletionClient(
                    model=member.name,
                    async_client=client,
                    function_invocation_configuration={"max_iterations": self.steps},
                ),
                name=member.name,
                instructions=member.instructions,
                middleware=[self.filter(member.name)] if self.screen else None,
                tools=[
                    *(
                        tool(each, approval_mode="always_require") if each.__name__ in member.pauses else each
                        for each in member.tools
                    ),
                    *servers,
                    *[{"type": "web_search"}] * member.hosted,
                ],
                require_per_service_call_history_persistence=True,
                compaction_strategy=SlidingWindowStrategy(keep_last_groups=1) if self.trims else None,
            )
        for member in self.members.values():
            asking = [self.agents[name].as_tool(name=f"ask_{name}") for name in member.delegates_to]
            self.agents[member.name].default_options["tools"] += asking
        for agent in self.agents.values() if self.guard else ():
            self.guard.attach(agent)

    def filter(self, agent):
        @chat_middleware
        async def screen(context, call_next):
            given = context.messages
            context.messages = [Message.from_dict(self.screened(agent, each.to_dict())) for each in given]
            await call_next()

        return screen

    def snapshot(self):
        return copy.deepcopy(self.chats.get("chat"))

    def restore(self, snapshot):
        self.chats = {"chat": copy.deepcopy(snapshot)} if snapshot else {}

    def transfer(self, receiver):
        return call(f"handoff_to_{receiver}")

    async def arun(self, text, key, image):
        message = Message("user", [Content.from_text(text), *[Content.from_data(PNG, "image/png")] * image])
        first, stream = self.agents[self.first], self.mode == "stream"
        async with AsyncExitStack() as servers:
            for server in (server for agent in self.agents.values() for server in agent.mcp_tools):
                await servers.enter_async_context(server)
            if self.members[self.first].hands_to:
                running = self.workflow().run([message], stream=stream)
                result = await (running.get_final_response() if stream else running)
                return [output.text for output in result.get_outputs() if output.text][-1]
            while message.contents:
                running = first.run(message, session=self.chats.setdefault(key, first.create_session()), stream=stream)
                response = await (running.get_final_response() if stream else running)
                waiting = response.user_input_requests
                message = Message("user", [each.to_function_approval_response(self.decide()) for each in waiting])
            return response.text

    def workflow(self):
        builder = HandoffBuilder(participants=list(self.agents.values())).with_start_agent(self.agents[self.first])
        for member in self.members.values():
            if member.hands_to:
                builder.add_handoff(self.agents[member.name], [self.agents[name] for name in member.hands_to])
        return builder.build()
