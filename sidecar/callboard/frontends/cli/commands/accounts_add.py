import shlex

from callboard.frontends.cli.output import safe
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    account = result["account"]
    command = shlex.join(["callboard", "start", account["harness"], "--account", account["name"], "--attach"])
    return safe(f"Its folder is {account['folder']}.\nTo sign in: {command}")
