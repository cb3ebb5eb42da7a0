from callboard.frontends.cli.commands._forms import folder, remark, remark_on_indexing, when
from callboard.frontends.cli.output import fitted, paint, safe, short, table
from callboard.frontends.cli.registry import shows
from callboard.rpc.schema import Json


@shows("history")
def show(result: Json) -> str:
    remark(*result["warnings"])
    remark_on_indexing(result)
    if not (found := result["conversations"]):
        return "No conversations."
    rows = [
        [
            each["id"],
            each["harness"],
            when(each["updatedAt"]),
            safe(short(each["title"], 50)),
            folder(each["cwd"]),
        ]
        for each in found
    ]
    header, *listed = table([["ID", "HARNESS", "UPDATED", "TITLE", "FOLDER"], *rows]).split("\n")
    lines = [header]
    for line, each in zip(listed, found, strict=True):
        lines += [line, *[f"    {paint(each['snippet'], 'dim')}"] * bool(each["snippet"])]
    if result["total"] > len(found):
        lines.append(f"… and {result['total'] - len(found):,} more. `--limit` lists them.")
    return fitted("\n".join(lines))
