import sys

from callboard.frontends.cli.commands._forms import when
from callboard.frontends.cli.commands._trackers import section
from callboard.frontends.cli.output import paint, safe, short
from callboard.frontends.cli.registry import runs, shows
from callboard.frontends.cli.run import Run
from callboard.rpc.connection import ensure
from callboard.rpc.schema import Json


@shows("prs/list")
def show_list(result: Json) -> str:
    return "\n\n".join(map(_repository, result["repositories"])) or "No projects."


def _repository(listed: Json) -> str:
    pulls = [["PR", "VERDICT", "HEAD", "SESSIONS", "BRANCH", "TITLE"], *map(_pull, listed["pullRequests"])]
    parts = [section(listed["name"], listed["freshness"], pulls, empty="No open pull requests.")]
    if listed["runs"] or (listed["runsFreshness"]["problem"] and not listed["freshness"]["problem"]):
        runs = [["STARTED", "STATUS", "WORKFLOW", "BRANCH", "TITLE"], *map(_run, listed["runs"])]
        parts.append(section(f"Runs of {listed['name']}", listed["runsFreshness"], runs, empty=""))
    return "\n\n".join(parts)


def _pull(pull: Json) -> list[str]:
    status = "Merging" if pull["merging"] else paint(pull["status"], pull["tone"])
    texts = [" ".join(pull["sessions"]), short(pull["branch"], 32), pull["title"]]
    return [f"#{pull['number']}", status, pull["head"][:10], *map(safe, texts)]


def _run(run: Json) -> list[str]:
    texts = [short(run["workflow"], 24), short(run["branch"], 32), run["title"]]
    return [when(run["startedAt"]), paint(safe(run["status"]), run["tone"]), *map(safe, texts)]


@runs("prs/merge")
def run_merge(run: Run) -> int:
    if not run.given.json:
        warning = ", bypassing the branch's protection" if run.params.get("bypass") else ""
        print(f"Merging in five seconds{warning}. Ctrl-C undoes it.", file=sys.stderr, flush=True)
    try:
        result = run.call()
    except KeyboardInterrupt:
        # The sidecar goes on with a merge whose caller has left.
        target: Json = {
            name: run.params[name] for name in ("pullRequest", "project", "cwd", "env") if name in run.params
        }
        ensure(run.home).call("prs/undo", target)
        print("Undone. Nothing was merged.", file=sys.stderr)
        return 1
    return run.show(result) or int(not result["merged"])


@shows("prs/merge")
def show_merge(result: Json) -> str:
    return f"Merged #{result['number']}." if result["merged"] else "Undone. Nothing was merged."


@shows("prs/undo")
def show_undo(result: Json) -> str:
    return "Undone. Nothing was merged."
