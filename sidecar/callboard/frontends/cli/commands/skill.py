import shlex
from pathlib import Path

from callboard.frontends.cli.registry import runs, shows
from callboard.frontends.cli.run import Run
from callboard.frontends.mcp import tools
from callboard.rpc.schema import Json
from callboard.system.home import Home


@runs("skill")
def run(run: Run) -> int:
    return run.show({"text": text(run.home)})


def text(home: Home) -> str:
    guide = (Path(__file__).parents[1] / "skill.md").read_text("utf-8")
    listing = [
        f"- `{method['name'].replace('/', ' ')}`: {method['summary']}" for method in tools.offered().values()
    ]
    elsewhere = f"If `callboard` is not on your PATH, `{shlex.quote(str(home.launcher))}` is the same."
    return "\n".join([guide, *listing, "", elsewhere])


@shows("skill")
def show(result: Json) -> str:
    return str(result["text"])
