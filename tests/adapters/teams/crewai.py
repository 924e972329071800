from crewai import LLM, Agent, Crew, Task
from crewai.hooks import HookAborted, clear_all_hooks, register_before_llm_call_hook
from crewai.tools import tool

from examples.frameworks.scripted_model import call
from passdown.adapters.crewai import Passdown
from tests.adapters.teams.base import TAKE_OVER, Team


def keep_the_end(context):
    context.messages[1:] = context.messages[1:][-2:]


class CrewAI(Team):
    adapter = Passdown

    def build(self):
        clear_all_hooks()
        if self.trims:
            register_before_llm_call_hook(keep_the_end)
        self.crew = self.new_crew()
        if self.screen:
            register_before_llm_call_hook(self.filter)

    def filter(self, context):
        try:
            context.messages[:] = self.screened(context.agent.role, context.messages)
        except PermissionError as error:
            raise HookAborted("stopped") from error

    def new_crew(self):
        agents = {member.name: self.agent(member) for member in self.members.values()}
        tasks = [Task(description="{request}", expected_output="An answer.", agent=agents[self.first])]
        for member in self.members.values():
            tasks += [
                Task(description=TAKE_OVER, expected_output="An answer.", agent=agents[to])
                for to in member.hands_to[:1]
            ]
        crew = Crew(agents=list(agents.values()), tasks=tasks, stream=self.mode == "stream")
        if self.guard:
            self.guard.attach(crew)
        return crew

    def agent(self, member):
        from crewai.mcp import MCPServerStdio

        return Agent(
            role=member.name,
            goal="Help.",
            backstory=member.instructions,
            llm=LLM(model=member.name, provider="openai", base_url=self.model.url),
            tools=[tool(each) for each in member.tools],
            allow_delegation=bool(member.delegates_to),
            mcps=[MCPServerStdio(command=member.mcp[0], args=member.mcp[1:])] if member.mcp else None,
            max_retry_limit=0,
            max_iter=self.steps,
        )

    def transfer(self, receiver):
        return f"Over to {receiver}."

    def delegate(self, receiver, task):
        return call("delegate_work_to_coworker", task=task, context="None.", coworker=receiver)

    def run(self, text, key, image):
        return self.crew_for(key).kickoff({"request": text}).raw

    async def arun(self, text, key, image):
        output = await self.crew_for(key).akickoff({"request": text})
        if self.mode == "async":
            return output.raw
        async for _ in output:
            pass
        return output.result.raw

    def crew_for(self, key):
        return self.crew if key == "chat" else self.new_crew()
