"""What a scenario is played on: the scripted model, a shop whose tools keep count, and a store."""

import json
import re
from functools import cache

import passdown
from tests.adapters.teams.base import Member
from tests.conftest import ROOT

RULES = ROOT / "examples" / "frameworks" / "passdown.toml"
LIMIT = "Never refund more than $200 without manager approval."
SAID_RULE = "Never phone the customer."
REQUEST = f"Order A-1001 arrived damaged. Refund it. {SAID_RULE}"
TASK = "Refund order A-1001"
ORDER = {"total": 450, "warehouse": "Tromso"}


class Shop:
    def __init__(self):
        self.ran = ran = []

        def lookup_order(order_id: str) -> dict:
            """Look an order up."""
            ran.append("lookup_order")
            return dict(ORDER)

        def search_tickets(query: str) -> list:
            """Search the support tickets."""
            ran.append("search_tickets")
            return []

        def carrier_status(order_id: str) -> str:
            """Ask the carrier."""
            ran.append("carrier_status")
            raise ConnectionError("carrier API 503")

        def issue_refund(amount: float) -> str:
            """Refund an order."""
            ran.append(f"issue_refund {float(amount):g}")
            return "refund RF-77 issued"

        self.tools = [lookup_order, search_tickets, carrier_status, issue_refund]


class Request:
    """One request as the model's server got it, in whichever API."""

    def __init__(self, body):
        self.body, self.agent = body, body["model"]
        self.messages = body.get("messages") or body["input"]
        self.system = [body.get("instructions"), body.get("system")]
        self.text = json.dumps([self.system, self.messages], ensure_ascii=False)
        self.tools = {
            each.get("function", each).get("name"): each.get("function", each) for each in body.get("tools", ())
        }

    def pairs(self):
        """Each call and result in order, as (`call` or `result`, id, text), and anything else as `other`."""
        for message in self.messages:
            blocks = message["content"] if isinstance(message.get("content"), list) else []
            found = [("call", each["id"], "") for each in message.get("tool_calls") or ()]
            found += [("call", each["id"], "") for each in blocks if each.get("type") == "tool_use"]
            found += [("result", each["tool_use_id"], str(each["content"])) for each in blocks if "tool_use_id" in each]
            if message.get("role") == "tool":
                found.append(("result", message["tool_call_id"], str(message["content"])))
            if "call_id" in message:
                found.append(
                    ("result" if "output" in message else "call", message["call_id"], str(message.get("output")))
                )
            yield from found or [("other", "", "")]

    @property
    def results(self):
        return [text for kind, _, text in self.pairs() if kind == "result"]

    @property
    def valid(self):
        """Whether every call has one result, with nothing in between, and the model is not left to continue a turn."""
        waiting = set()
        for kind, call_id, _ in self.pairs():
            if (kind == "other" and waiting) or (kind == "result") != (call_id in waiting):
                return False
            waiting ^= {call_id} - {""}
        return not waiting and self.messages[-1].get("role") != "assistant"


@cache
def losses_in_the_docs():
    """The table of what each framework does alone, as {(row, column): cell}."""
    section = (ROOT / "docs" / "adapters.md").read_text("utf-8").partition("# What each framework keeps")[2]
    lines = re.search(r"(?m)(^\|.*\n)+", section)[0].splitlines()
    head, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return {(row[0], column): cell for row in rows for column, cell in zip(head[1:], row[1:], strict=True)}


class Stage:
    def __init__(self, framework, mode, guarded, model, folder):
        self.framework, self.mode, self.guarded, self.model, self.folder = framework, mode, guarded, model, folder
        self.shop = Shop()
        self.store = passdown.connect(folder / "store.db")
        self.teams = []

    def close(self):
        for team in self.teams:
            team.close()
        self.store.close()

    def has(self, feature):
        return feature in self.framework.has.split()

    def team(self, *members, trims=False, screen=None, steps=20, **options):
        """With a store connection of its own, as another process would have."""
        options = {"store": self.folder / "store.db", "rules": RULES, **options} if self.guarded else None
        listed = members or [Member("triage", self.shop.tools)]
        self.teams.append(
            self.framework.load()(self.model, listed, options, self.mode, trims=trims, screen=screen, steps=steps)
        )
        return self.teams[-1]

    def pair(self, how, **options):
        """Triage, refunds, and the reply by which the one gives work to the other."""
        route = {"hands_to" if how == "transfer" else "delegates_to": ["refunds"]}
        team = self.team(Member("triage", self.shop.tools, **route), Member("refunds", self.shop.tools), **options)
        return team, team.transfer("refunds") if how == "transfer" else team.delegate("refunds", TASK)

    def script(self, **replies):
        self.model.scripts.update(replies)

    def requests(self, agent=None):
        return [Request(body) for body in self.model.requests if agent in (None, body["model"])]

    @property
    def run(self):
        return self.store.find("chat")

    def entries(self, kind):
        return [entry for entry in self.run.entries() if entry.kind == kind]

    def keeps(self, row, kept):
        """With Passdown it must be kept, and alone as the docs say. Returns whether there is a record to check."""
        alone = None if self.guarded else losses_in_the_docs()[row, self.framework.column]
        assert kept == (alone != "lost"), row
        assert not self.guarded or all(request.valid for request in self.requests())
        return self.guarded

    def adds(self, present):
        """For what no framework has alone."""
        assert present == self.guarded
        assert not self.guarded or all(request.valid for request in self.requests())
        return self.guarded
