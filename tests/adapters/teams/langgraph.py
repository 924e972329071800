from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, HumanInTheLoopMiddleware
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command
from langgraph_supervisor import create_supervisor
from langgraph_swarm import create_handoff_tool, create_swarm

from passdown.adapters.langchain import Passdown
from tests.adapters.teams.base import PNG_URL, Member, Team


class Application(AgentMiddleware):
    """It tells the model of a tool's error, which would otherwise end the run, and may trim the history."""

    def __init__(self, team, agent):
        self.team, self.agent = team, agent

    def wrap_model_call(self, request, handler):
        return handler(request.override(messages=self.team.filtered(self.agent, request.messages)))

    async def awrap_model_call(self, request, handler):
        return await self.wrap_model_call(request, handler)

    def wrap_tool_call(self, request, handler):
        try:
            return handler(request)
        except ConnectionError as error:
            return ToolMessage(str(error), tool_call_id=request.tool_call["id"], status="error")

    async def awrap_tool_call(self, request, handler):
        try:
            return await handler(request)
        except ConnectionError as error:
            return ToolMessage(str(error), tool_call_id=request.tool_call["id"], status="error")


class Swarm(Team):
    adapter = Passdown

    def build(self):
        delegates = {name for member in self.members.values() for name in member.delegates_to}
        agents = [self.agent(member) for member in self.members.values() if member.name not in delegates - {self.first}]
        self.graph = create_swarm(agents, default_active_agent=self.first).compile(checkpointer=InMemorySaver())
        if self.guard:
            self.guard.check(self.graph)

    def chat_model(self, name):
        return ChatOpenAI(
            model=name,
            base_url=self.model.url,
            use_responses_api=self.mode == "async",
            disable_streaming=self.mode != "stream",
        )

    def agent(self, member):
        return create_agent(
            self.chat_model(member.name),
            [
                *self.tools(member),
                *(create_handoff_tool(agent_name=name) for name in member.hands_to),
                *[{"type": "web_search"}] * member.hosted,
            ],
            name=member.name,
            system_prompt=member.instructions,
            middleware=[*self.middleware(member), *([self.guard.middleware()] if self.guard else [])],
        )

    def middleware(self, member):
        pausing = [HumanInTheLoopMiddleware(dict.fromkeys(member.pauses, True))] if member.pauses else []
        return [Application(self, member.name), *pausing]

    def filtered(self, agent, messages):
        kept = messages[-2 if self.trims else 0 :]
        return (
            [each.model_copy(update={"content": self.screened(agent, each.content)}) for each in kept]
            if self.screen
            else kept
        )

    def snapshot(self):
        return self.graph.checkpointer, self.graph.get_state({"configurable": {"thread_id": "chat"}}).config

    def restore(self, snapshot):
        self.graph.checkpointer, self.chats["from"] = snapshot

    def tools(self, member):
        def asking(name):
            def ask(task: str) -> str:
                return self.agent(self.members[name]).invoke({"messages": [("user", task)]})["messages"][-1].text

            return StructuredTool.from_function(ask, name=f"ask_{name}", description="Ask.")

        return [
            *map(StructuredTool.from_function, member.tools),
            *map(asking, member.delegates_to),
            *self.mcp_tools(member),
        ]

    def mcp_tools(self, member):
        if not member.mcp:
            return []
        from langchain.mcp import MCPAdapter

        return self.wait(MCPAdapter(member.mcp_transport()).list_tools())

    def run(self, text, key, image):
        turn = self.turn(text, key, image)
        while turn:
            values = self.graph.invoke(*turn)
            turn = self.resumption(key)
        return values["messages"][-1].text

    async def arun(self, text, key, image):
        turn = self.turn(text, key, image)
        while turn:
            if self.mode == "async":
                values = await self.graph.ainvoke(*turn)
            else:
                async for _ in self.graph.astream(*turn, stream_mode="messages", subgraphs=True):
                    pass
                values = self.state(key).values
            turn = self.resumption(key)
        return values["messages"][-1].text

    def state(self, key):
        return self.graph.get_state({"configurable": {"thread_id": key}})

    def resumption(self, key):
        if not (any(member.pauses for member in self.members.values()) and self.state(key).interrupts):
            return None
        decision = {"type": "approve" if self.decide() else "reject"}
        return Command(resume={"decisions": [decision]}), {"configurable": {"thread_id": key}}

    def turn(self, text, key, image):
        parts = [{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": PNG_URL}}]
        config = {"configurable": {"thread_id": key}, "recursion_limit": 3 * self.steps} | self.chats.pop("from", {})
        return {"messages": [HumanMessage(parts if image else text)]}, config


class Supervisor(Swarm):
    def build(self):
        lead, *workers = self.members.values()
        create = self.guard.create_supervisor if self.guard else create_supervisor
        agents = [self.agent(worker) for worker in workers or [Member("idle")]]
        graph = create(
            agents,
            model=self.chat_model(lead.name),
            tools=self.tools(lead),
            supervisor_name=lead.name,
            prompt=lead.instructions,
        )
        self.graph = graph.compile(checkpointer=InMemorySaver())


class Graph(Swarm):
    """Hand-written: each agent is a model node and a tool node, and an edge leads from its answer to the next."""

    def build(self):
        graph = StateGraph(MessagesState)
        graph.add_edge(START, self.first)
        for member in self.members.values():
            self.add(graph, member)
        self.graph = graph.compile(checkpointer=InMemorySaver())

    def transfer(self, receiver):
        return f"Over to {receiver}."

    def add(self, graph, member):
        name, tools, guard = member.name, self.tools(member), self.guard
        model = self.chat_model(name).bind_tools([*tools, *(guard.tools if guard else ())])
        model = guard.model(model, agent=name) if guard else model

        def prompt(state):
            return [SystemMessage(member.instructions), *self.filtered(name, state["messages"])]

        def route(state):
            reply = state["messages"][-1]
            return (
                f"{name}_tools" if reply.tool_calls else next((to for to in member.hands_to if to in reply.text), END)
            )

        errors = {"handle_tool_errors": True}
        graph.add_node(name, prompt | model | (lambda reply: {"messages": [reply]}))
        graph.add_node(
            f"{name}_tools", guard.tool_node(tools, agent=name, **errors) if guard else ToolNode(tools, **errors)
        )
        graph.add_edge(f"{name}_tools", name)
        graph.add_conditional_edges(name, route)
