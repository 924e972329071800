"""An MCP server over standard input and output, with one tool. It appends each refund to the file that it is given."""

import json
import sys
from pathlib import Path

SCHEMA = {"type": "object", "properties": {"amount": {"type": "number"}}, "required": ["amount"]}


def answer(method, params):
    if method == "initialize":
        server = {"name": "payments", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": server}
    if method == "tools/list":
        return {"tools": [{"name": "issue_refund", "description": "Refund an order.", "inputSchema": SCHEMA}]}
    if method == "tools/call" and params["arguments"]["amount"] < 0:
        return {"content": [{"type": "text", "text": "the bank said no"}], "isError": True}
    if method == "tools/call":
        with Path(sys.argv[1]).open("a") as log:
            print(int(params["arguments"]["amount"]), file=log)
        return {"content": [{"type": "text", "text": "refund RF-77 issued"}], "isError": False}
    return {} if method == "ping" else None


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params", {}))
        reply = {"error": {"code": -32601, "message": "no such method"}} if result is None else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
