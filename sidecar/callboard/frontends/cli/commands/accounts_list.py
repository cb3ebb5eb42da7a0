from callboard.frontends.cli.output import safe, table
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    rows = [
        [each["harness"], each["name"] or "-", str(each["sessions"] or ""), safe(each["folder"])]
        for each in result["accounts"]
    ]
    return table([["HARNESS", "ACCOUNT", "RUNNING", "FOLDER"], *rows])
