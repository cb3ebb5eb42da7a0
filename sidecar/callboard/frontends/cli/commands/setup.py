"""The commands for setting up: harnesses, accounts, hosts, instructions and personas."""

import sys
from itertools import groupby

from callboard import __version__
from callboard.errors import Refusal
from callboard.frontends.cli.command import Run, runs, shows
from callboard.frontends.cli.output import facts, paint, remark, table
from callboard.frontends.wording import file_size, safe, short
from callboard.install import launcher
from callboard.rpc.schema import Json


@shows("accounts/add")
def show_new_account(result: Json) -> str:
    import shlex

    account = result["account"]
    command = shlex.join(["callboard", "start", account["harness"], "--account", account["name"], "--attach"])
    return safe(f"Its folder is {account['folder']}.\nTo sign in: {command}")


@shows("accounts/list")
def show_accounts(result: Json) -> str:
    rows = [
        [each["harness"], each["name"] or "-", str(each["sessions"] or ""), safe(each["folder"])]
        for each in result["accounts"]
    ]
    return table([["HARNESS", "ACCOUNT", "RUNNING", "FOLDER"], *rows])


@shows("harnesses")
def show_harnesses(result: Json) -> str:
    rows = [["HARNESS", "VERSION", "PATH", "INSTALL OR UPDATE"]]
    for each in result["harnesses"]:
        way = each["update"] if each["installed"] else each["install"]
        rows.append([each["id"], each["version"] or "", safe(each["path"] or "not installed"), safe(way)])
    return "\n".join([table(rows), *map(safe, result["warnings"])])


_LACKS = {"no_callboard": "no Callboard", "old_callboard": "a Callboard that is too old"}


@runs("hosts/add")
def run_add_host(run: Run) -> int:
    """At a terminal, it offers to install what the host lacks."""
    name = run.params["name"]
    try:
        result = run.call()
    except Refusal as refusal:
        if refusal.code in _LACKS and _agrees(run, f"{name} has {_LACKS[refusal.code]}."):
            return run.show(run.call())
        raise
    version = next((host["version"] for host in result["hosts"] if host["name"] == name), None)
    is_older = version and launcher.is_newer(__version__, version)
    if is_older and _agrees(run, f"{name} has an older Callboard."):
        result = run.call()
    return run.show(result)


def _agrees(run: Run, state: str) -> bool:
    if run.params.get("install") or run.given.json or not (sys.stdin and sys.stdin.isatty()):
        return False
    offer = f"Install {__version__} there, in ~/.local/share/callboard? [y/N] "
    print(state, offer, end="", file=sys.stderr, flush=True)
    run.params["install"] = sys.stdin.readline().strip().lower() in ("y", "yes")
    if run.params["install"]:
        remark("Installing…")
    return bool(run.params["install"])


_COLOURS = {"live": "green", "connecting": "yellow", "stale": "red", "disabled": "dim"}


@shows("hosts/ls", "hosts/add", "hosts/disable", "hosts/enable", "hosts/prefer", "hosts/rm")
def show_hosts(result: Json) -> str:
    hosts = result["hosts"]
    header = ["HOST", "STATE", "SESSIONS", "LOAD", "FREE", "VERSION", ""]
    reasons = [safe(host["reason"]) for host in hosts if host["reason"]]
    return "\n\n".join([table([header, *map(_host, hosts)]), *dict.fromkeys(reasons)])


def _host(host: Json) -> list[str]:
    kind = {"local": "this machine", "ssh": ""}.get(host["source"], host["source"])
    return [
        safe(host["name"]),
        paint(host["state"], _COLOURS.get(host["state"], "")),
        str(host["sessions"]),
        "" if host["load"] is None else f"{host['load']:.0%}",
        "" if host["freeMemory"] is None else f"{host['freeMemory'] / 2**30:.1f} GiB",
        safe(host["version"] or ""),
        ", ".join(filter(None, [kind, "preferred" * host["preferred"]])),
    ]


@shows("instructions")
def show_instructions(result: Json) -> str:
    by_harness = groupby(result["files"], key=lambda file: file["harness"])
    return "\n\n".join(_files_of(harness, list(files)) for harness, files in by_harness) or "There are none."


def _files_of(harness: str, files: list[Json]) -> str:
    loaded = [file for file in files if file["loaded"]]
    lines = [paint(f"{harness} loads{', in this order:' if loaded else ' nothing.'}", "bold")]
    rows = [
        [f"{number:3}", file["scope"], file_size(file["bytes"]), safe(file["path"]), safe(_why_loaded(file))]
        for number, file in enumerate(loaded, 1)
    ]
    lines += [table(rows)] if rows else []
    if left_out := [file for file in files if not file["loaded"]]:
        lines.append(paint("It skips:", "bold"))
        lines += [safe(f"  {file['path']}\n      {file['reason']}") for file in left_out]
    return "\n".join(lines)


def _why_loaded(file: Json) -> str:
    return str(file["reason"] or ("imported" if file["importedBy"] else ""))


@runs("personas")
def run_personas(run: Run) -> int:
    result = run.call()
    if run.params.get("name") and not run.given.json:
        print("\n".join([_in_full(result["personas"][0]), *_errors(result)]))
        return 0
    return run.show(result)


@shows("personas")
def show_personas(result: Json) -> str:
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
    given = {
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
    return "\n\n".join(filter(None, [table(facts(given)), safe(persona["prompt"])]))
