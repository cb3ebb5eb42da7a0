from callboard.frontends.cli.commands._forms import lines_changed, remark, remark_on_skipped, when
from callboard.frontends.cli.output import indented, paint, safe
from callboard.frontends.cli.registry import runs, shows
from callboard.frontends.cli.run import Run
from callboard.rpc.schema import Json

SPEAKERS = {"user": "You", "assistant": "Agent"}
# Of a failure's output.
LAST_LINES = 8


@runs("log")
def run(run: Run) -> int:
    result = run.call()
    # These two ask for diffs and output.
    return run.show(result if run.given.json else result | {"inFull": run.params.keys() & {"path", "at"}})


@shows("log")
def show(result: Json) -> str:
    remark_on_skipped(result)
    if result.get("cameFrom"):
        remark(result["cameFrom"])
    if not (entries := result["entries"]):
        remark("Nothing to show." if result["conversationId"] else "It has no transcript yet.")
        return ""
    if result["earlier"]:
        remark(f"There is more with --before {entries[0]['cursor']}.")
    if result["later"]:
        remark(f"There is more with --after {entries[-1]['cursor']}.")
    return "\n".join(line for entry in entries for line in _entry(entry, bool(result["inFull"]))).strip("\n")


def _entry(entry: Json, in_full: bool) -> list[str]:
    text = safe(entry["text"])
    if speaker := SPEAKERS.get(entry["role"]):
        attached = [f"  Attached: {safe(each['path'] or each['name'])}" for each in entry["attachments"]]
        rest = [f"  … --at {entry['cursor']} has the rest."] * (entry["clipped"] and not in_full)
        return [
            "",
            f"{paint(speaker, 'bold')}  {paint(when(entry['at']), 'dim')}",
            *indented(text, 2),
            *rest,
            *attached,
        ]
    if entry["role"] == "system":
        return indented(paint(text, "red" if entry["kind"] == "error" else "dim"), 2)
    name = {"command": "$", "edit": "Edit"}.get(entry["kind"], safe(entry["tool"]))
    first, *others = text.split("\n")
    lines = [
        f"  {paint(name, 'dim')} {first}{' …' * bool(others and not in_full)}  {_outcome(entry)}".rstrip()
    ]
    detail = indented(safe(entry["detail"]), 4)
    if in_full:
        return [*lines, *indented("\n".join(others), 4), *detail]
    return lines + (detail[-LAST_LINES:] if entry["status"] == "failed" else [])


def _outcome(entry: Json) -> str:
    if entry["status"] == "failed":
        return paint(f"(exit {entry['exitCode']})" if entry["exitCode"] else "(failed)", "red")
    if entry["status"] != "done":
        return paint("(declined)" if entry["status"] == "declined" else "(no result yet)", "yellow")
    return lines_changed(entry) if entry["kind"] == "edit" else ""
