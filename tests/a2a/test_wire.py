"""What a client that is not the SDK sees."""

import asyncio
import json

import httpx
import pytest
from a2a.types import Message
from google.protobuf.json_format import MessageToJson, Parse
from hypothesis import given
from hypothesis import strategies as st
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from passdown.contract import Budget, Continuation, Handoff
from passdown.server.a2a import EXTENSION, RemoteAgent
from passdown.server.a2a.extension import seal, unseal
from tests.a2a.clients import message
from tests.a2a.servers import in_a_thread
from tests.runs.story import run_python

HEADERS = {"Authorization": "Bearer shop", "A2A-Version": "1.0"}
MESSAGE = {"messageId": "m1", "role": "ROLE_USER", "parts": [{"text": "Refund it"}]}
SEND = {"message": MESSAGE, "configuration": {"returnImmediately": True}}


def test_the_card_gives_the_address_that_was_called_and_can_be_cached(address):
    named = address.replace("refunds", "caf%C3%A9%20desk")
    card = httpx.get(f"{named}/.well-known/agent-card.json", headers=HEADERS)
    assert card.json()["name"] == "café desk"
    interfaces = [(each["protocolBinding"], each["url"]) for each in card.json()["supportedInterfaces"]]
    assert interfaces == [("JSONRPC", named), ("HTTP+JSON", named)]
    assert [each["uri"] for each in card.json()["capabilities"]["extensions"]] == [EXTENSION]
    assert "max-age" in card.headers["Cache-Control"]
    for asks, tells in (("If-None-Match", "ETag"), ("If-Modified-Since", "Last-Modified")):
        assert httpx.get(card.url, headers=HEADERS | {asks: card.headers[tells]}).status_code == 304


def test_a_request_with_no_principal_is_refused(served, address):
    for path in ("", "/message:send", "/message:stream"):
        assert httpx.post(address + path, json=SEND).status_code == 401
    assert httpx.get(f"{address}/.well-known/agent-card.json").status_code == 401
    assert served.runs() == []


def test_json_rpc_errors_have_their_codes_and_start_nothing(served, address):
    def sending(**changes):
        return {**SEND, "message": MESSAGE | changes}

    cases = [
        ("GetTask", {"id": "absent"}, {}, -32001),
        ("GetTask", {"id": "a\0b"}, {}, -32001),
        ("SendMessage", sending(taskId="absent"), {}, -32001),
        ("CreateTaskPushNotificationConfig", {"taskId": "absent", "url": address}, {}, -32003),
        ("ListTaskPushNotificationConfigs", {"taskId": "absent"}, {}, -32003),
        ("GetExtendedAgentCard", {}, {}, -32004),
        ("SendMessage", SEND, {"Content-Type": "text/plain"}, -32005),
        ("SendMessage", SEND, {"A2A-Version": "99.0"}, -32009),
        ("SendMessage", SEND, {"A2A-Version": "9" * 5000}, -32009),
        ("Absent", {}, {}, -32601),
        ("SendMessage", {}, {}, -32602),
        ("SendStreamingMessage", sending(parts=[]), {}, -32602),
        ("SendMessage", sending(parts=[{"text": " "}]), {}, -32602),
        ("SendMessage", sending(role="ROLE_AGENT"), {}, -32602),
        ("SendMessage", sending(metadata={EXTENSION: 3}), {}, -32602),
    ]
    with httpx.Client(headers=HEADERS) as http:
        for method, params, headers, code in cases:
            body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            assert http.post(f"{address}/", json=body, headers=headers).json()["error"]["code"] == code, (
                method,
                params,
            )
    assert served.runs() == []


def test_http_statuses_media_types_and_the_extension_header(address):
    with httpx.Client(headers=HEADERS, base_url=address) as http:
        assert http.get("/tasks/absent").status_code == 404
        assert http.post("/message:send", json=SEND, headers={"Content-Type": "text/plain"}).status_code == 415
        for media_type in ("application/json", "application/a2a+json"):
            reply = http.post("/message:send", json=SEND, headers={"Content-Type": media_type})
            assert (reply.status_code, reply.headers["Content-Type"]) == (200, media_type)
        assert "A2A-Extensions" not in reply.headers
        reply = http.get("/tasks", headers={"A2A-Extensions": f"urn:other, {EXTENSION}"})
        assert reply.headers["A2A-Extensions"] == EXTENSION


def with_data(data):
    return json.dumps({**SEND, "message": MESSAGE | {"parts": [{"data": "DATA"}]}}).replace('"DATA"', data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("NaN", "NaN"),
        ("9" * 5000, "too large"),
        ('{"\\ud83d": 1}', "Unicode"),
        ('{"a":' * 27 + "1" + "}" * 27, "nested"),
        ("[" * 100_000, "nested"),
    ],
    ids=lambda value: value[:9],
)
def test_what_protobuf_cannot_carry_is_refused_with_its_cause(served, address, data, cause):
    rest = httpx.post(f"{address}/message:send", content=with_data(data), headers=HEADERS)
    call = f'{{"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {with_data(data)}}}'
    rpc = httpx.post(address, content=call, headers=HEADERS)
    assert (rest.status_code, rpc.json()["error"]["code"]) == (400, -32600)
    assert cause in rest.text
    assert served.runs() == []


def test_the_deepest_data_that_is_let_in_can_be_read_back(address):
    data = '{"a":' * 26 + "1" + "}" * 26
    assert httpx.post(f"{address}/message:send", content=with_data(data), headers=HEADERS).status_code == 200
    (task,) = httpx.get(f"{address}/tasks", headers=HEADERS).json()["tasks"]
    assert task["history"][0]["parts"][0]["data"] == json.loads(data)


def handoff(**fields):
    fixed = {"id": "h1", "intent": "Refund", "task": "Refund", "done_when": "paid", "sender": "a", "receiver": "b"}
    return Handoff(**fixed, continuation=Continuation(then="return"), trace_id="t", chain=["a"], rules=[], **fields)


def over_the_wire(sent):
    sealed = message("The brief")
    seal(sealed, sent.to_json())
    return Parse(MessageToJson(sealed), Message())


numbers = st.integers(-(2**70), 2**70) | st.floats(allow_nan=False, allow_infinity=False)


@given(st.integers(0, 2**53), st.floats(1e9, 2e9), st.dictionaries(st.text(), numbers | st.lists(numbers)))
def test_digests_survive_integers_becoming_floats(tokens, deadline, later_fields):
    budget = Budget(hops=3, tokens=tokens, deadline=deadline)
    assert unseal(over_the_wire(handoff(budget=budget))).digest() == handoff(budget=budget).digest()
    arrived = unseal(over_the_wire(handoff(budget=budget, extra={"later": later_fields})))
    assert arrived.extra["later"].keys() == later_fields.keys()


def test_a_changed_handoff_or_brief_is_named():
    changed = over_the_wire(handoff(budget=Budget(hops=3)))
    changed.metadata[EXTENSION]["handoff"]["budget"]["hops"] = 4
    with pytest.raises(ValueError, match=r"^digest does not match"):
        unseal(changed)
    changed = over_the_wire(handoff(budget=Budget(hops=3)))
    changed.parts[0].text = "A summary of the brief"
    with pytest.raises(ValueError, match=r"^brief_digest does not match"):
        unseal(changed)


def test_it_needs_no_other_extra():
    code = """
        import sys
        sys.modules.update(fastapi=None, mcp=None, jinja2=None, prometheus_client=None)
        import passdown
        from passdown.server.a2a import a2a_app
        print(a2a_app(passdown.connect("store.db")).routes[1].path)
    """
    assert run_python(code) == "/{agent}"


def peer_that_answers(state, part):
    """Not made with the SDK, which could not write such a part."""

    def card(request):
        url = str(request.base_url).rstrip("/")
        interface = {"url": url, "protocolBinding": "HTTP+JSON", "protocolVersion": "1.0"}
        return JSONResponse({"name": "odd", "supportedInterfaces": [interface]})

    def send(request):
        status = {"state": state, "message": {"messageId": "m", "role": "ROLE_AGENT", "parts": ["PART"]}}
        return Response(json.dumps({"task": {"id": "t", "status": status}}).replace('"PART"', part))

    routes = [Route("/.well-known/agent-card.json", card), Route("/message:send", send, methods=["POST"])]
    return in_a_thread(Starlette(routes=routes))


@pytest.mark.parametrize("state", ["TASK_STATE_COMPLETED", "TASK_STATE_INPUT_REQUIRED"])
@pytest.mark.parametrize(
    "part",
    [
        '{"data": NaN}',
        '{"data": ' + "9" * 400 + "}",
        '{"\\ud83d": 1}',
        '{"data": ' + '{"a":' * 600 + "1" + "}" * 601,
        "7",
    ],
    ids=lambda part: f"{part[:12]} {len(part)}",
)
def test_a_peers_unreadable_part_fails_the_attempt(store, run, state, part):
    sent = run.agent("triage").hand_off("partner", "Refund it", max_attempts=1)
    with peer_that_answers(state, part) as url:
        report = asyncio.run(RemoteAgent(url).send(store, sent))
    assert [attempt.ending for attempt in report.delegation.attempts] == ["failed"]
    assert url in report.delegation.note
