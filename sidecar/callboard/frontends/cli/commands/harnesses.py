from callboard.frontends.cli.output import safe, table
from callboard.rpc.schema import Json


def show(result: Json) -> str:
    rows = [["HARNESS", "VERSION", "PATH", "INSTALL OR UPDATE"]]
    for each in result["harnesses"]:
        way = each["update"] if each["installed"] else each["install"]
        rows.append([each["id"], each["version"] or "", safe(each["path"] or "not installed"), safe(way)])
    return "\n".join([table(rows), *map(safe, result["warnings"])])
