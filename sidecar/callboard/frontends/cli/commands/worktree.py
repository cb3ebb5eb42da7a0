from callboard.frontends.cli.output import safe, table
from callboard.frontends.cli.registry import shows
from callboard.rpc.schema import Json


@shows("worktree/list")
def show_list(result: Json) -> str:
    if not result["worktrees"]:
        return "No worktrees. `callboard start HARNESS --worktree` makes one."
    rows = [
        [
            each["branch"] or "(detached)",
            " ".join(each["sessions"]),
            each["path"] + " (gone)" * each["missing"],
            "; ".join(each["unsaved"]),
        ]
        for each in result["worktrees"]
    ]
    return safe(table([["BRANCH", "SESSIONS", "FOLDER", "ONLY THERE"], *rows]))


@shows("worktree/rm")
def show_rm(result: Json) -> str:
    stays = f" The branch {result['branch']} stays." if result["branch"] else ""
    had = f" It had {'; '.join(result['dropped'])}." if result.get("dropped") else ""
    return safe(f"Removed {result['path']}.{had}{stays}")
