from callboard.frontends.cli.output import safe, table
from callboard.rpc.schema import Json


def show(result: Json) -> str:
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
