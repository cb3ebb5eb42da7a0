"""A user's own MCP server, quick to start. `add_note` takes a text, and `ask_colour` asks the person."""

import json
import sys

TOOLS = [
    {"name": "add_note", "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}}},
    {"name": "ask_colour", "inputSchema": {"type": "object"}},
]
COLOUR = {"type": "object", "properties": {"colour": {"type": "string", "enum": ["red", "blue"]}}}


def say(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name, arguments):
    if name == "add_note":
        return f"Noted: {arguments.get('text')}"
    say(id="ask", method="elicitation/create", params={"message": "Which colour?", "requestedSchema": COLOUR})
    return next(line for line in sys.stdin if json.loads(line).get("id") == "ask")


def serve():
    for request in map(json.loads, sys.stdin):
        match request:
            case {"id": number, "method": "initialize", "params": {"protocolVersion": version}}:
                about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}}
                say(id=number, result={"protocolVersion": version, **about})
            case {"id": number, "method": "tools/list"}:
                say(id=number, result={"tools": TOOLS})
            case {"id": number, "method": "tools/call", "params": params}:
                text = call(params["name"], params.get("arguments", {}))
                say(id=number, result={"content": [{"type": "text", "text": text}]})
            case {"id": number, "method": _}:
                say(id=number, error={"code": -32601, "message": "No such method"})


if __name__ == "__main__":
    serve()
