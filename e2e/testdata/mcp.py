# An MCP server with one tool. It notes its start in $PROBE, under the name that it is given.
import json
import os
import sys

name = sys.argv[1]
with open(os.path.join(sys.argv[2], "servers"), "a") as started:
    print(name, file=started)

for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    results = {
        "initialize": {
            "protocolVersion": request.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": name, "version": "1"},
        },
        "tools/list": {"tools": [{"name": "lookup", "description": "Looks up.", "inputSchema": {"type": "object", "properties": {}}}]},
        "tools/call": {"content": [{"type": "text", "text": name + " answers " + os.environ.get("Word", "nothing")}]},
    }
    answer = {"result": results[request["method"]]} if request["method"] in results else {"error": {"code": -32601, "message": "unknown"}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
