from openai import AsyncOpenAI
from pydantic_ai import (
    Agent,
    BinaryContent,
    DeferredToolRequests,
    DeferredToolResults,
    ModelMessagesTypeAdapter,
    Tool,
    UsageLimits,
)
from pydantic_ai.capabilities import AbstractCapability, WebSearch
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from passdown.adapters.pydantic_ai import Passdown
from tests.adapters.teams.base import PNG, TAKE_OVER, Team


class Application(AbstractCapability):
    """It tells the model of a tool's error, which would otherwise end the run, and may trim the history."""

    def __init__(self, team):
        self.team, self.start = team, -2 if team.trims else 0

    async def process_history(self, ctx, messages):
        if self.team.screen:
            plain = ModelMessagesTypeAdapter.dump_python(messages)
            messages = ModelMessagesTypeAdapter.validate_python(self.team.screened(ctx.agent.name, plain))
        return messages[self.start :]

    async def on_tool_execute_error(self, ctx, *, call, tool_def, args, error):
        if not isinstance(error, ConnectionError):
            raise error
        return f"The tool said: {error}"


def mcp_toolset(member):
    from pydantic_ai.mcp import MCPToolset

    return MCPToolset(member.mcp_transport(), init_timeout=60)


class PydanticAI(Team):
    adapter = Passdown

    def build(self):
        provider = OpenAIProvider(openai_client=AsyncOpenAI(base_url=self.model.url))
        model = OpenAIResponsesModel if self.mode == "async" else OpenAIChatModel
        self.agents = {
            member.name: Agent(
                model(member.name, provider=provider),
                name=member.name,
                instructions=member.instructions,
                output_type=[str, DeferredToolRequests] if member.pauses else str,
                tools=[
                    *(Tool(each, requires_approval=each.__name__ in member.pauses) for each in member.tools),
                    *map(self.asking, member.delegates_to),
                ],
                toolsets=[mcp_toolset(member)] if member.mcp else [],
                capabilities=[
                    Application(self),
                    *[WebSearch()] * member.hosted,
                    *([self.guard.capability()] if self.guard else []),
                ],
            )
            for member in self.members.values()
        }

    def asking(self, name):
        async def ask(task: str) -> str:
            return (await self.agents[name].run(task, **self.limits)).output

        return Tool(ask, name=f"ask_{name}")

    @property
    def limits(self):
        return {"usage_limits": UsageLimits(request_limit=self.steps)}

    def transfer(self, receiver):
        return f"Over to {receiver}."

    def run(self, text, key, image):
        turn = self.opening(text, image)
        while turn:
            result = self.agents[turn[0]].run_sync(**turn[1], message_history=self.chats.get(key), **self.limits)
            self.chats[key], output = result.all_messages(), result.output
            turn = self.following(turn[0], output)
        return output

    async def arun(self, text, key, image):
        turn = self.opening(text, image)
        while turn:
            agent, options = self.agents[turn[0]], {"message_history": self.chats.get(key), **self.limits}
            if self.mode == "async":
                result = await agent.run(**turn[1], **options)
                output = result.output
            else:
                async with agent.run_stream_events(**turn[1], **options) as events:
                    result = [event async for event in events][-1].result
                    output = result.output
            self.chats[key] = result.all_messages()
            turn = self.following(turn[0], output)
        return output

    def opening(self, text, image):
        return self.first, {"user_prompt": [text, BinaryContent(PNG, media_type="image/png")] if image else text}

    def following(self, name, output):
        if isinstance(output, DeferredToolRequests):
            approvals = {each.tool_call_id: self.decide() for each in output.approvals}
            return name, {"deferred_tool_results": DeferredToolResults(approvals=approvals)}
        return next(((to, {"user_prompt": TAKE_OVER}) for to in self.members[name].hands_to if to in output), None)
