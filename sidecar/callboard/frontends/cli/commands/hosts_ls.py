from callboard.frontends.cli import output
from callboard.rpc.schema import Json

_COLOURS = {"live": "green", "connecting": "yellow", "stale": "red", "disabled": "dim"}


def show(result: Json) -> str:
    hosts = result["hosts"]
    header = ["HOST", "STATE", "SESSIONS", "LOAD", "FREE", "VERSION", ""]
    reasons = [output.safe(host["reason"]) for host in hosts if host["reason"]]
    return "\n\n".join([output.table([header, *map(_cells, hosts)]), *dict.fromkeys(reasons)])


def _cells(host: Json) -> list[str]:
    kind = {"local": "this machine", "ssh": ""}.get(host["source"], host["source"])
    return [
        output.safe(host["name"]),
        output.paint(host["state"], _COLOURS.get(host["state"], "")),
        str(host["sessions"]),
        "" if host["load"] is None else f"{host['load']:.0%}",
        "" if host["freeMemory"] is None else f"{host['freeMemory'] / 2**30:.1f} GiB",
        output.safe(host["version"] or ""),
        ", ".join(filter(None, [kind, "preferred" * host["preferred"]])),
    ]
