import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

import passdown
from passdown.server import tokens
from passdown.server.mcp import mcp_app
from tests.a2a.servers import in_a_thread, named_by_token, passdown_serve
from tests.mcp.clients import connected
from tests.runs.story import LIMIT, REQUEST, TERMS, run_python

pytestmark = pytest.mark.anyio


@asynccontextmanager
async def over_http(address, token, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=90) as http,
        connected(streamable_http_client(f"{address}/mcp", http_client=http), **options) as model,
    ):
        yield model


async def play_the_refund(store, triage, refunds):
    run_id = (await triage("start_run", request=REQUEST))["run_id"]
    await triage(
        "record", run=run_id, kind="rule", text=LIMIT, blocks=["issue_refund"], when="args.amount > 200", **TERMS
    )
    await triage("record", run=run_id, kind="dead_end", text="Carrier status API", because="503 on every try")
    sent = await triage(
        "hand_off", run=run_id, receiver="refunds", task="Refund A-1001", done_when="it is paid", idempotency_key="one"
    )

    taken = await refunds("claim", wait=30)
    claim = taken["claim"]
    assert all(words in taken["text"] for words in (REQUEST, LIMIT, "503 on every try"))
    assert LIMIT in await refunds.error("accept", claim=claim, readback="I will refund it")
    assert "[HANDOFF RECEIVED]" in (await refunds("accept", claim=claim, readback="Refund, within r1"))["text"]
    denied = await refunds("check", claim=claim, tool="issue_refund", args={"amount": 450})
    assert not denied["allowed"]
    assert TERMS["fallback"] in denied["text"]

    store.run(run_id).approve(denied["id"], by="manager")
    for expected in (True, False):
        assert (await refunds("check", claim=claim, tool="issue_refund", args={"amount": 450}))["allowed"] is expected
    await refunds("done", claim=claim, result="Refunded $450")

    result = await triage("report", handoff=sent["id"], wait=30)
    assert (result["status"], result["verified"]) == ("done", False)
    assert result["text"].endswith("Refunded $450")
    assert (await triage("review", handoff=sent["id"]))["accepted"]


async def test_a_handoff_between_two_stdio_processes(tmp_path):
    def launch(agent):
        args = ["-m", "passdown", "mcp", "--agent", agent, "--store", str(tmp_path / "store.db")]
        return StdioServerParameters(command=sys.executable, args=args, cwd=tmp_path)

    with passdown.connect(tmp_path / "store.db") as store:
        async with connected(launch("triage")) as triage, connected(launch("refunds"), mode="legacy") as refunds:
            await play_the_refund(store, triage, refunds)


async def test_a_handoff_between_two_servers_on_one_postgresql(cluster):
    url = cluster.empty()
    with passdown.connect(url) as store, passdown_serve(url) as one, passdown_serve(url) as two:
        secrets = {name: tokens.create(store, name)[1] for name in ("triage", "refunds")}
        async with (
            over_http(one, secrets["triage"]) as triage,
            over_http(two, secrets["refunds"], mode="legacy") as refunds,
        ):
            await play_the_refund(store, triage, refunds)
        assert httpx2.post(f"{one}/mcp", json={}, headers={"Authorization": "Bearer wrong"}).status_code == 401


async def test_each_request_is_its_own_principals(store, run):
    run.agent("triage").hand_off("refunds", "Refund it")
    with in_a_thread(named_by_token(mcp_app(store))) as address:
        assert httpx2.post(f"{address}/mcp", json={}).status_code == 401
        async with (
            over_http(address, "refunds") as refunds,
            over_http(address, "billing") as billing,
            over_http(address, "refunds/person") as person,
        ):
            assert (await billing("claim"))["claim"] is None
            assert "only an agent" in await person.error("claim")
            assert (await refunds("claim"))["claim"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [(["--agent", "user"], "another name"), (["--agent", "a", "--rules", "absent.toml"], "absent.toml")],
)
def test_a_bad_launch_is_explained_and_leaves_no_store(cli, tmp_path, args, cause):
    done = cli("mcp", *args, "--store", tmp_path / "new.db", stdin="")
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert not (tmp_path / "new.db").exists()


def test_it_needs_no_other_extra():
    code = """
        import sys
        sys.modules.update(fastapi=None, a2a=None, jinja2=None, prometheus_client=None)
        import passdown
        from passdown.server.mcp import mcp_app
        print(mcp_app(passdown.connect("store.db")).routes[0].path)
    """
    assert run_python(code) == "/mcp"
