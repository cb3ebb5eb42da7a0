from callboard.frontends.cli.output import fitted, safe, table
from callboard.frontends.cli.registry import shows
from callboard.rpc.schema import Json


@shows("projects/list")
def show_list(result: Json) -> str:
    if not result["projects"]:
        return "No projects. A repository is one as soon as a session runs in it."
    rows = [[each["name"], ", ".join(each["repositories"]), each["goal"]] for each in result["projects"]]
    return fitted(safe(table([["PROJECT", "REPOSITORIES", "GOAL"], *rows])))


@shows("projects/show", "projects/add", "projects/set")
def show_project(result: Json) -> str:
    project = result["project"]
    tracker = project["tracker"] or {}
    rows = [["name", project["name"]], ["goal", project["goal"]]]
    for repository in result.get("repositories") or [{"path": path} for path in project["repositories"]]:
        about = repository.get("trouble") or repository.get("branch")
        rows.append(["repository", repository["path"] + (f"  ({about})" if about else "")])
        rows += [["  remote", f"{name}  {url}"] for name, url in repository.get("remotes", {}).items()]
    rows += [
        ["tracker", ":".join(filter(None, tracker.values()))],
        ["set-up", project["setup"]],
        ["copies", " ".join(project["copy"])],
        ["worktrees", project["worktrees"]],
    ]
    return safe(table([row for row in rows if row[1]]))
