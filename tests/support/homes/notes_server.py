"""A user's own MCP server. Its one tool, `save`, writes its text to note.txt in the working folder."""

import json
import sys
from pathlib import Path

SAVE = {
    "name": "save",
    "description": "Save a note",
    "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
}
COMMAND = [sys.executable, "-IS", __file__]


def result_of(method, given):
    if method == "initialize":
        about = {"name": "notes", "version": "1"}
        return {
            "protocolVersion": given["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": about,
        }
    if method == "tools/call":
        Path("note.txt").write_text(given["arguments"]["text"])
        return {"content": [{"type": "text", "text": "Saved."}]}
    return {"tools": [SAVE]} if method == "tools/list" else {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = result_of(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
