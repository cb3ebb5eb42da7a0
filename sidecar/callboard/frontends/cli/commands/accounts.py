import shlex

from callboard.frontends.cli.output import safe, table
from callboard.frontends.cli.registry import shows
from callboard.rpc.schema import Json


@shows("accounts/add")
def show_add(result: Json) -> str:
    account = result["account"]
    command = shlex.join(["callboard", "start", account["harness"], "--account", account["name"], "--attach"])
    return safe(f"Its folder is {account['folder']}.\nTo sign in: {command}")


@shows("accounts/list")
def show_list(result: Json) -> str:
    rows = [
        [each["harness"], each["name"] or "-", str(each["sessions"] or ""), safe(each["folder"])]
        for each in result["accounts"]
    ]
    return table([["HARNESS", "ACCOUNT", "RUNNING", "FOLDER"], *rows])


@shows("accounts/remove")
def show_remove(result: Json) -> str:
    return safe(f"Removed. Its folder stays: {result['account']['folder']}")
