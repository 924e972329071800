"""What `check_extras` runs inside each new environment. A trial imports Passdown, its own extra and nothing else."""

import asyncio
import json
import socket
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import passdown

COMMAND = str(Path(sys.executable).with_name("passdown"))
RULES = Path("examples/frameworks/passdown.toml")
LIMIT = "Never refund more than $200"
TASK = "Refund order A-1001"


def output(*command, stdin=None):
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def queued(store):
    run = store.start("Order A-1001 arrived damaged.", rules=RULES)
    return run, run.agent("triage").hand_off("refunds", TASK)


def work_on(delivery):
    assert LIMIT in delivery.brief.text
    assert not delivery.accept().check("issue_refund", {"amount": 450}).allowed
    delivery.done("It is in review.")


def one_hop():
    with passdown.connect() as store:
        run, sent = queued(store)
        work_on(store.claim("refunds"))
        assert run.report(sent).text == "It is in review."
        assert run.search("damaged")
        assert store.verify() == []
        return store.location, run.id


def bare():
    one_hop()
    assert output(COMMAND, "demo")
    assert output(COMMAND, "brief", "examples/webhook_retries.jsonl", "--max-tokens", "900")
    assert json.loads(output(COMMAND, "audit", "--sent", RULES, "--received", RULES, "--json"))["losses"] == []
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(RULES.parent.resolve())}
    event |= {"tool_name": "issue_refund", "tool_input": {"amount": 450}}
    assert LIMIT in output(COMMAND, "hook", "codex", stdin=json.dumps(event))


def postgres():
    assert one_hop()[0].startswith("postgresql://")


def yaml():
    output(COMMAND, "export", one_hop()[1], "state.yaml", "--format", "yaml")
    assert LIMIT in output(COMMAND, "import", "state.yaml", "--check")


def otel():
    from opentelemetry import trace

    names = []

    class Tracer(trace.NoOpTracer):
        def start_span(self, name, *args, **options):
            names.append(name)
            return super().start_span(name, *args, **options)

    class Provider(trace.NoOpTracerProvider):
        def get_tracer(self, *args, **options):
            return Tracer()

    trace.set_tracer_provider(Provider())
    one_hop()
    assert "passdown.gate" in names


def server():
    with passdown.connect() as store:
        queued(store)
    token = output(COMMAND, "token", "create", "refunds").strip()
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    with subprocess.Popen([COMMAND, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as serving:
        try:
            link = serving.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:")
            origin = "/".join(link.split("/")[:3])
            browser.open(link)
            assert "arrived damaged" in browser.open(f"{origin}/runs").read().decode()
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            asked = Request(f"{origin}/api/v1/claims", b"{}", headers)
            assert LIMIT in browser.open(asked).read().decode()
        finally:
            serving.terminate()


def mcp():
    from mcp import Client, StdioServerParameters

    async def claim(location):
        arguments = ["mcp", "--agent", "refunds", "--store", location]
        async with Client(StdioServerParameters(command=COMMAND, args=arguments)) as client:
            return await client.call_tool("claim", {})

    with passdown.connect() as store:
        queued(store)
    assert LIMIT in asyncio.run(claim(store.location)).content[0].text


def a2a():
    import uvicorn
    from starlette.applications import Starlette
    from starlette.routing import Mount

    from passdown.server import SCOPE_KEY, Principal
    from passdown.server.a2a import RemoteAgent, a2a_app

    async def relay(ours, theirs, listening):
        inboxes = Starlette(routes=[Mount("/a2a", a2a_app(theirs))])

        async def app(scope, receive, send):
            await inboxes({**scope, SCOPE_KEY: Principal("shop")}, receive, send)

        serving = uvicorn.Server(uvicorn.Config(app, log_config=None))
        served = asyncio.create_task(serving.serve([listening]))
        remote = RemoteAgent(f"http://127.0.0.1:{listening.getsockname()[1]}/a2a/refunds")
        worker = asyncio.to_thread(lambda: work_on(theirs.claim("refunds", wait=120)))
        report, _ = await asyncio.gather(remote.send(ours, queued(ours)[1]), worker)
        serving.should_exit = True
        await served
        return report

    with passdown.connect() as ours, passdown.connect("theirs.db") as theirs:
        assert asyncio.run(relay(ours, theirs, socket.create_server(("127.0.0.1", 0)))).text == "It is in review."


def dev():
    output(sys.executable, "-m", "pytest", "--collect-only", "-p", "no:cacheprovider", Path(__file__).parent.parent)


def adapter(extra):
    with import_module(f"passdown.adapters.{extra.replace('-', '_')}").Passdown(rules=RULES) as guard:
        assert LIMIT in str(guard.coverage())


def example(name):
    """The framework runs two agents against a scripted model, which tries a refund that the rule forbids."""
    printed = output(sys.executable, RULES.with_name(name))
    assert [line for line in printed.splitlines() if line.endswith(" ran")] == ["lookup_order('A-1001') ran"], printed
    assert "Handoff: triage -> refunds, done\nFor a person: refunds needs manager" in printed, printed


TRIALS = {"none": bare} | {each.__name__: each for each in (postgres, yaml, otel, server, mcp, a2a, dev, example)}

if __name__ == "__main__":
    assert Path(passdown.__file__).is_relative_to(sys.prefix), "this is not the wheel's Passdown"
    name, *arguments = sys.argv[1:]
    TRIALS[name](*arguments) if name in TRIALS else adapter(name)
