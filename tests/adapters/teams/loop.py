import asyncio
from functools import partial

import anthropic
import openai

from passdown.adapters.core import Answer
from passdown.adapters.core.providers import PROVIDERS
from passdown.adapters.loop import LoopStep, Passdown
from passdown.briefs.messages import as_messages
from passdown.contract import Artifact
from tests.adapters.teams.base import PNG_URL, Team

ANY_OBJECT = {"type": "object", "properties": {}}


class Unguarded:
    """What a loop does for itself, behind the helper's interface."""

    def __init__(self, name, functions, api, handoffs):
        self.name, self.provider = name, PROVIDERS[api]
        self.transfers = {f"transfer_to_{to}": to for to in handoffs}
        self.functions = functions | {
            tool: partial("Transferred to {}.".format, to) for tool, to in self.transfers.items()
        }

    def request(self, messages, tools):
        nothing = {**ANY_OBJECT, "required": [], "additionalProperties": False}
        tools += [
            self.provider.declare(name, f"Hand the conversation to {to}.", nothing)
            for name, to in self.transfers.items()
        ]
        return {self.provider.messages_key: messages} | ({"tools": tools} if tools else {})

    def respond(self, response):
        reply = self.provider.read(response.to_dict(mode="json"))
        answered = [(call, self.result(call)) for call in reply.calls]
        receiver = next((self.transfers[call.name] for call in reply.calls if call.name in self.transfers), self.name)
        results = self.provider.results(answered) if answered else []
        return LoopStep([*reply.messages, *results], reply.text, not answered, receiver)

    async def arequest(self, messages, tools):
        return self.request(messages, tools)

    async def arespond(self, response):
        return self.respond(response)

    def result(self, call):
        try:
            return Answer(self.functions[call.name](**call.args))
        except ConnectionError as error:
            return Answer(f"Error: ConnectionError: {error}", refused=True)


class OpenAILoop(Team):
    adapter, api = Passdown, "openai"

    def build(self):
        self.client = self.connect()
        self.functions = {
            member.name: {each.__name__: each for each in member.tools}
            | {f"ask_{to}": self.asking(to) for to in member.delegates_to}
            for member in self.members.values()
        }
        make = self.guard.agent if self.guard else Unguarded
        self.agents = {
            name: make(name, self.functions[name], api=self.api, handoffs=member.hands_to)
            for name, member in self.members.items()
        }

    def connect(self):
        return openai.OpenAI(base_url=self.model.url)

    def create(self, name, request):
        request["messages"] = [{"role": "system", "content": self.members[name].instructions}, *request["messages"]]
        if self.mode != "stream":
            return self.client.chat.completions.create(model=name, **request)
        with self.client.chat.completions.stream(model=name, **request) as stream:
            return stream.get_final_completion()

    def asking(self, name):
        return lambda task: self.converse(name, [{"role": "user", "content": task}])

    def prompt(self, name, messages):
        tools = [PROVIDERS[self.api].declare(tool, "A tool.", ANY_OBJECT) for tool in self.functions[name]]
        return self.screened(name, messages[-2 if self.trims else 0 :]), [
            *tools,
            *[{"type": "web_search"}] * self.members[name].hosted,
        ]

    def converse(self, name, messages):
        for _ in range(self.steps):
            agent = self.agents[name]
            step = agent.respond(self.create(name, agent.request(*self.prompt(name, messages))))
            messages += step.messages
            if step.done:
                return step.text
            name = step.next_agent
        raise RuntimeError("too many turns")

    def run(self, text, key, image):
        return self.converse(self.first, self.history(text, key, image))

    async def arun(self, text, key, image):
        name, messages = self.first, self.history(text, key, image)
        for _ in range(self.steps):
            agent = self.agents[name]
            request = await agent.arequest(*self.prompt(name, messages))
            step = await agent.arespond(await asyncio.to_thread(self.create, name, request))
            messages += step.messages
            if step.done:
                return step.text
            name = step.next_agent
        raise RuntimeError("too many turns")

    def history(self, text, key, image):
        photo = Artifact(id="b1", author="user", media_type="image/png", data=PNG_URL.partition(",")[2])
        self.chats.setdefault(key, []).extend(as_messages(text, self.api, [photo] * image))
        return self.chats[key]


class ResponsesLoop(OpenAILoop):
    api = "responses"

    def create(self, name, request):
        return self.client.responses.create(model=name, instructions=self.members[name].instructions, **request)


class AnthropicLoop(OpenAILoop):
    api = "anthropic"

    def connect(self):
        return anthropic.Anthropic(base_url=self.model.origin, api_key="not-a-key")

    def create(self, name, request):
        request |= {"model": name, "system": self.members[name].instructions, "max_tokens": 1000}
        if self.mode != "stream":
            return self.client.messages.create(**request)
        with self.client.messages.stream(**request) as stream:
            return stream.get_final_message()
