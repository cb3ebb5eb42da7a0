from itertools import groupby

from callboard.frontends.cli.output import paint, safe, table
from callboard.frontends.cli.registry import shows
from callboard.rpc.schema import Json


@shows("instructions")
def show(result: Json) -> str:
    by_harness = groupby(result["files"], key=lambda file: file["harness"])
    return "\n\n".join(_of(harness, list(files)) for harness, files in by_harness) or "There are none."


def _of(harness: str, files: list[Json]) -> str:
    loaded = [file for file in files if file["loaded"]]
    lines = [paint(f"{harness} loads{', in this order:' if loaded else ' nothing.'}", "bold")]
    rows = [
        [f"{number:3}", file["scope"], _size(file["bytes"]), safe(file["path"]), safe(_remark(file))]
        for number, file in enumerate(loaded, 1)
    ]
    lines += [table(rows)] if rows else []
    if skipped := [file for file in files if not file["loaded"]]:
        lines.append(paint("It skips:", "bold"))
        lines += [safe(f"  {file['path']}\n      {file['reason']}") for file in skipped]
    return "\n".join(lines)


def _remark(file: Json) -> str:
    return str(file["reason"] or ("imported" if file["importedBy"] else ""))


def _size(size: int | None) -> str:
    return "" if size is None else f"{size} B" if size < 1000 else f"{size / 1000:.1f} kB"
