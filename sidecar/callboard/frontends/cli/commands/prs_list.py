from callboard.frontends.cli.commands._forms import when
from callboard.frontends.cli.commands._trackers import section
from callboard.frontends.cli.output import paint, safe, short
from callboard.rpc.schema import Json


def show(result: Json) -> str:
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
