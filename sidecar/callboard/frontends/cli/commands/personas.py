from callboard.frontends.cli.output import safe, short, table
from callboard.frontends.cli.registry import runs, shows
from callboard.frontends.cli.run import Run
from callboard.rpc import filling
from callboard.rpc.schema import Json
from callboard.system.scripts import is_path


@runs("personas")
def run(run: Run) -> int:
    if name := run.params.get("name"):
        run.params["name"] = name_or_whole_path(name)
    result = run.call()
    if name and not run.given.json:
        print("\n".join([_in_full(result["personas"][0]), *_errors(result)]))
        return 0
    return run.show(result)


def name_or_whole_path(persona: str) -> str:
    """The sidecar would look for a file from the session's folder, which need not be this one."""
    return filling.folder(persona) if is_path(persona) or persona.endswith(".md") else persona


@shows("personas")
def show(result: Json) -> str:
    rows = [
        [
            safe(each["name"]),
            each["harness"] or "",
            each["permissionMode"] or "",
            each["source"],
            short(safe(" ".join(each["description"].split())), 70),
        ]
        for each in result["personas"]
    ]
    return "\n".join([table([["NAME", "HARNESS", "MODE", "FROM", "DESCRIPTION"], *rows]), *_errors(result)])


def _errors(result: Json) -> list[str]:
    return [f"error: {safe(error)}" for error in result["errors"]]


def _in_full(persona: Json) -> str:
    limit, tools = persona["limit"], persona["tools"]
    facts = {
        "name": persona["name"],
        "description": " ".join(persona["description"].split()),
        "file": persona["path"],
        "harness": persona["harness"],
        "model": persona["model"],
        "mode": persona["permissionMode"],
        "tools": None if tools is None else ", ".join(tools) or "none",
        "denied tools": ", ".join(persona["disallowedTools"]),
        "mcp": persona["mcp"] and "yes",
        "minutes": limit["minutes"] and f"{limit['minutes']:g}",
        "cost": limit["costUsd"] and f"${limit['costUsd']:g}",
        "ignored keys": ", ".join(persona["ignored"]),
    }
    rows = [[name, safe(value)] for name, value in facts.items() if value]
    return "\n\n".join(filter(None, [table(rows), safe(persona["prompt"])]))
