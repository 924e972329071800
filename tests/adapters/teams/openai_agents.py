from contextlib import AsyncExitStack

from agents import Agent, OpenAIResponsesModel, RunConfig, Runner, WebSearchTool, function_tool
from agents.mcp import MCPServerStdio
from agents.run_config import ModelInputData
from openai import AsyncOpenAI

from examples.frameworks.scripted_model import call
from passdown.adapters.openai_agents import Passdown
from tests.adapters.teams.base import PNG_URL, Team


class OpenAIAgents(Team):
    adapter = Passdown

    def build(self):
        client, self.agents = AsyncOpenAI(base_url=self.model.url), {}
        for member in self.members.values():
            self.agents[member.name] = Agent(
                member.name,
                instructions=member.instructions,
                model=OpenAIResponsesModel(member.name, client),
                tools=[
                    *(function_tool(each, needs_approval=each.__name__ in member.pauses) for each in member.tools),
                    *[WebSearchTool()] * member.hosted,
                ],
                mcp_servers=[
                    MCPServerStdio(
                        {"command": member.mcp[0], "args": member.mcp[1:]}, client_session_timeout_seconds=60
                    )
                ]
                if member.mcp
                else [],
            )
        for member in self.members.values():
            agent = self.agents[member.name]
            agent.handoffs = [self.agents[name] for name in member.hands_to]
            agent.tools += [self.agents[name].as_tool(f"ask_{name}", "Ask.") for name in member.delegates_to]
        self.config = RunConfig(call_model_input_filter=self.filter if self.trims or self.screen else None)
        if self.guard:
            self.guard.attach(self.agents[self.first])
            self.config = self.guard.run_config(self.config)

    def filter(self, data):
        kept = data.model_data.input[-2 if self.trims else 0 :]
        return ModelInputData(self.screened(data.agent.name, kept), data.model_data.instructions)

    def snapshot(self):
        agent, history = self.chats.get("chat", (self.agents[self.first], []))
        return agent.name, history

    def restore(self, snapshot):
        self.chats["chat"] = self.agents[snapshot[0]], snapshot[1]

    def delegate(self, receiver, task):
        return call(f"ask_{receiver}", input=task)

    def run(self, text, key, image):
        agent, given = self._turn(text, key, image)
        while (result := Runner.run_sync(agent, given, run_config=self.config, max_turns=self.steps)).interruptions:
            given = self._decided(result)
        return self._keep(key, result)

    async def arun(self, text, key, image):
        async with AsyncExitStack() as servers:
            for server in (server for agent in self.agents.values() for server in agent.mcp_servers):
                await servers.enter_async_context(server)
            agent, given = self._turn(text, key, image)
            while (result := await self._arun(agent, given)).interruptions:
                given = self._decided(result)
            return self._keep(key, result)

    async def _arun(self, agent, given):
        if self.mode == "async":
            return await Runner.run(agent, given, run_config=self.config, max_turns=self.steps)
        result = Runner.run_streamed(agent, given, run_config=self.config, max_turns=self.steps)
        async for _ in result.stream_events():
            pass
        return result

    def _decided(self, result):
        state = result.to_state()
        for waiting in result.interruptions:
            (state.approve if self.decide() else state.reject)(waiting)
        return state

    def _turn(self, text, key, image):
        agent, history = self.chats.get(key, (self.agents[self.first], []))
        parts = [{"type": "input_text", "text": text}, {"type": "input_image", "image_url": PNG_URL, "detail": "auto"}]
        return agent, [*history, {"role": "user", "content": parts if image else text}]

    def _keep(self, key, result):
        self.chats[key] = result.last_agent, result.to_input_list()
        return result.final_output
