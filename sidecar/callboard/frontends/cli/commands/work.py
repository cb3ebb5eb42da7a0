from callboard.frontends.cli.commands._forms import cost, folder, lines_changed, remark_on_skipped
from callboard.frontends.cli.output import indented, paint, safe, table
from callboard.frontends.cli.registry import shows
from callboard.rpc.schema import Json

MARKS = {"done": "[x]", "active": "[>]", "pending": "[ ]"}


@shows("work")
def show(result: Json) -> str:
    remark_on_skipped(result)
    if result["conversationId"] is None:
        return "It has no transcript yet."
    work = result["work"]
    facts = [
        ["conversation", result["conversationId"]],
        ["prompts", str(work["counts"]["you"])],
        ["failures", str(work["counts"]["failures"])],
        ["last test", _test(work["lastTest"])],
        ["tokens", f"{work['tokens']['total']:,}"],
        ["cost", cost(work["costUsd"])],
    ]
    sections = {
        "Checklist": [[MARKS[task["status"]], safe(task["text"])] for task in result["checklist"]],
        "Files changed": [[folder(each["path"]), lines_changed(each)] for each in result["files"]],
        "Made": [
            [each["kind"], safe(each["title"]), folder(each["url"] or each["path"] or "")]
            for each in result["made"]
        ],
        "Attached": [[safe(each["name"]), folder(each["path"] or "")] for each in result["attachments"]],
    }
    listed = [
        "\n".join([paint(name, "bold"), *indented(table(rows), 2)]) for name, rows in sections.items() if rows
    ]
    return "\n\n".join([table(facts), *listed])


def _test(test: Json | None) -> str:
    if test is None:
        return "none"
    outcome = {"pending": "no result yet", "unknown": "result unknown"}.get(test["status"], test["status"])
    code = f", exit {test['exitCode']}" if test["exitCode"] else ""
    colour = {"passed": "green", "failed": "red"}.get(test["status"], "yellow")
    return f"{safe(test['command'])}  {paint(f'({outcome}{code})', colour)}"
