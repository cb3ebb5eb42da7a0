from callboard import __version__
from callboard.frontends.cli.output import safe, table
from callboard.frontends.cli.registry import runs, shows
from callboard.frontends.cli.run import Run
from callboard.rpc.connection import START_TIMEOUT, Lost, join, keeper_pid
from callboard.rpc.schema import Json


@runs("status")
def run(run: Run) -> int:
    home = run.home
    try:
        if connection := join(home, with_token=False):
            return run.show(connection.call("status", timeout=START_TIMEOUT))
    except Lost:
        pass
    keeper = keeper_pid(home)
    paths = {"socket": str(home.socket), "launcher": str(home.launcher), "log": str(home.log)}
    processes = {"sidecar": None, "keeper": {"pid": keeper} if keeper else None}
    return run.show({"version": __version__, **paths, **processes, "screenEngine": None, "warnings": []})


@shows("status", "up")
def show(result: Json) -> str:
    rows = [["version", result["version"]]]
    rows += [
        [name, f"pid {result[name]['pid']}" if result[name] else "not running"]
        for name in ("sidecar", "keeper")
    ]
    rows += [["screen engine", result["screenEngine"]]] if result["screenEngine"] else []
    rows += [[name, result[name]] for name in ("socket", "log")]
    return safe(table(rows + [["warning", warning] for warning in result["warnings"]]))
