from callboard.frontends.cli.output import fitted, safe, table
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    if not result["projects"]:
        return "No projects. A repository is one as soon as a session runs in it."
    rows = [[each["name"], ", ".join(each["repositories"]), each["goal"]] for each in result["projects"]]
    return fitted(safe(table([["PROJECT", "REPOSITORIES", "GOAL"], *rows])))
