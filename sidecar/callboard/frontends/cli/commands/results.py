"""The commands that make one call, and print a line or a table."""

from callboard.frontends.cli.commands._forms import remark_on_indexing, when
from callboard.frontends.cli.output import activity, asks, brief, delivery, fitted, safe, short, table
from callboard.frontends.cli.registry import shows
from callboard.rpc.schema import Json


@shows("answer", "send", "comment")
def show_answer(result: Json) -> str:
    return delivery(result)


@shows("ask")
def show_ask(result: Json) -> str:
    return str(result["answer"]["text"] if "answer" in result else result["key"])


@shows("asks")
def show_asks(result: Json) -> str:
    return asks(result["asks"])


@shows("context")
def show_context(result: Json) -> str:
    return safe(f"{result['session']['id']}  {result['session']['context'] or 'It has no context note.'}")


@shows("detail")
def show_detail(result: Json) -> str:
    return str(result["detail"])


@shows("favourite")
def show_favourite(result: Json) -> str:
    session = result["session"]
    return safe(f"{session['title']} is {'a' if session['favourite'] else 'not a'} favourite.")


@shows("fetch")
def show_fetch(result: Json) -> str:
    return safe(result["path"])


@shows("harnesses")
def show_harnesses(result: Json) -> str:
    rows = [["HARNESS", "VERSION", "PATH", "INSTALL OR UPDATE"]]
    for each in result["harnesses"]:
        way = each["update"] if each["installed"] else each["install"]
        rows.append([each["id"], each["version"] or "", safe(each["path"] or "not installed"), safe(way)])
    return "\n".join([table(rows), *map(safe, result["warnings"])])


@shows("hide")
def show_hide(result: Json) -> str:
    session = result["session"]
    where = "off the Board, except while it asks" if session["hidden"] else "on the Board"
    return safe(f"{session['title']} is {where}.")


@shows("keep", "stop", "worktree/restore")
def show_keep(result: Json) -> str:
    return brief(result)


@shows("link")
def show_link(result: Json) -> str:
    return str(result["link"])


@shows("mute")
def show_mute(result: Json) -> str:
    if not result["muted"]:
        return "Notifications are on."
    return f"Muted until {when(result['until']) or '`mute --off`'}."


@shows("notify")
def show_notify(result: Json) -> str:
    """Nothing, since scripts call it between their own lines."""
    return ""


@shows("open")
def show_open(result: Json) -> str:
    return safe(f"{result['session']['title']} is open in the window {result['windowName']}.")


@shows("pin")
def show_pin(result: Json) -> str:
    return safe(f"Pinned: {result['pinned']}") if result["pinned"] else "Nothing is pinned."


@shows("rename")
def show_rename(result: Json) -> str:
    return safe(f"{result['session']['id']}  {result['session']['title']}")


@shows("reply")
def show_reply(result: Json) -> str:
    return safe(result["reply"])


@shows("restore")
def show_restore(result: Json) -> str:
    lines = [f"{session['id']}  restored: {session['title']}" for session in result["sessions"]]
    lines += [f"{failure['id']}  failed: {safe(failure['message'])}" for failure in result["failures"]]
    return "\n".join(lines) or "Nothing to restore."


@shows("search")
def show_search(result: Json) -> str:
    remark_on_indexing(result)
    rows = [
        [
            hit["made"]["kind"] if hit["made"] else hit["kind"],
            safe(hit["sessionId"] or hit["conversationId"]),
            safe(short(hit["title"], 40)),
            safe(hit["snippet"]),
        ]
        for hit in result["hits"]
    ]
    return fitted(table([["KIND", "ID", "TITLE", "MATCH"], *rows])) if rows else "Nothing was found."


@shows("text")
def show_text(result: Json) -> str:
    return str(result["text"])


@shows("timeline")
def show_timeline(result: Json) -> str:
    if not result["events"]:
        return "Nothing has happened that fits."
    listing = fitted(table([["WHEN", "WHO", "SESSION", "WHAT"], *map(activity, result["events"])]))
    return f"{listing}\nThere is more: add --cursor {result['cursor']}." if result["cursor"] else listing


@shows("unqueue")
def show_unqueue(result: Json) -> str:
    return safe("\n".join(result["prompts"]))


@shows("wait")
def show_wait(result: Json) -> str:
    return f"{brief(result)}  {safe(result['match'])}" if "match" in result else brief(result)
