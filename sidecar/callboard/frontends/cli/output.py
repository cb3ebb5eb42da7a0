"""What the commands' forms for people are made of. Scripts use `--json`."""

import os
import re
import sys

from callboard.rpc.schema import Json

_COLOURS = {"red": "31", "green": "32", "yellow": "33", "bold": "1", "dim": "2"}
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PAINT = re.compile("\x1b\\[\\d*m")


def paint(text: str, colour: str) -> str:
    wanted = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and colour in _COLOURS
    return f"\x1b[{_COLOURS[colour]}m{text}\x1b[m" if wanted else text


def safe(value: object) -> str:
    """A reply, or a folder's name, can hold an escape sequence."""
    return _CONTROL.sub("\ufffd", str(value))


def width(text: str) -> int:
    """In a terminal's cells."""
    plain = _PAINT.sub("", text)
    if plain.isascii():
        return len(plain)
    from unicodedata import category, east_asian_width

    return sum(0 if category(c) in ("Mn", "Cf") else 2 if east_asian_width(c) in "WF" else 1 for c in plain)


def table(rows: list[list[str]]) -> str:
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(cell + " " * (wide - width(cell)) for cell, wide in zip(row, widths, strict=True))
        for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)


def fitted(text: str) -> str:
    """On a terminal, each line is cut at its edge, so that a table stays one."""
    columns = os.get_terminal_size(sys.stdout.fileno()).columns if sys.stdout.isatty() else 0
    return "\n".join(_cut(line, columns) for line in text.split("\n")) if columns else text


def _cut(line: str, columns: int) -> str:
    if width(line) <= columns:
        return line
    kept, room = "", columns - 1
    for piece in re.findall(f"{_PAINT.pattern}|.", line):
        room -= width(piece)
        if room >= 0 or piece.startswith("\x1b"):
            kept += piece
    return f"{kept}…"


def short(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def indented(text: str, by: int) -> list[str]:
    return [" " * by + line for line in text.splitlines()]


def sessions(rows: list[Json]) -> str:
    if not rows:
        return "No sessions. Start one with `callboard start HARNESS`; `callboard harnesses` lists them."
    return fitted(table([["ID", "STATE", "TITLE", "FOLDER", "LATEST"], *map(_session, rows)]))


def _session(row: Json) -> list[str]:
    card = row["card"]
    status = (
        paint(f"{card['status']} (stale)", "dim") if row["stale"] else paint(card["status"], card["tone"])
    )
    title = f"{card['mark']} {short(row['title'], 32)}"
    return [safe(row["id"]), status, safe(title), safe(card["where"]), safe(short(card["line"], 50))]


def brief(result: Json) -> str:
    session = result["session"]
    return f"{session['id']}  {session['card']['status']}"


def asks(open_asks: list[Json]) -> str:
    return "\n\n".join(map(_ask, open_asks)) or "Nothing waits for you."


def _ask(ask: Json) -> str:
    lines = [f"{paint(ask['key'], 'bold')}  {paint(ask['kind'], 'red')}  {ask['text']}"]
    detail = indented(ask["detail"], 4)
    lines += detail[:20]
    if ask["clipped"] or detail[20:]:
        lines.append(f"    … `callboard detail {ask['key']}` has the rest.")
    lines += _ways(ask, 2)
    for question in ask["questions"]:
        lines += [f"  Question {question['id']}: {question['text']}", *_ways(question, 4)]
    return "\n".join(lines)


def _ways(asked: Json, indent: int) -> list[str]:
    rows = [[choice["id"], choice["label"]] for choice in asked["choices"]]
    rows += [["--text", "Your own words"]] * asked["freeText"]
    return indented(table(rows), indent)


def delivery(result: Json) -> str:
    return safe(
        result.get("reply")
        or {
            "confirmed": "Delivered.",
            "queued": "Queued for the end of the turn.",
            "unconfirmed": "There is no sign yet that it was taken. `callboard show` says more.",
        }[result["delivery"]]
    )


def activity(event: Json) -> list[str]:
    """An event of the timeline as cells: when, who, to which session, and what."""
    from datetime import datetime

    actor = event["actor"]
    # Never its name alone, which it can choose: `person`, say.
    who = f"agent {actor['name'] or actor['sessionId']}" if actor["kind"] == "agent" else actor["kind"]
    what = event["text"] if event["kind"] != "ask" else f"{event['details']['askKind']}: {event['text']}"
    if event["verb"]:
        given = [f"{name}={_plain(value)}" for name, value in event["details"].items()]
        what = " ".join([event["verb"].replace("/", " "), *given])
    outcome = event["outcome"] if event["outcome"] not in (None, "done") else ""
    return [
        f"{datetime.fromisoformat(event['at']).astimezone():%b %d %H:%M:%S}",
        "" if who == "callboard" else safe(who),
        safe(event["sessionName"] or event["sessionId"] or ""),
        paint(f"refused ({outcome}) ", "red") + safe(what)
        if event["kind"] == "refusal"
        else safe(f"{what} ({outcome})" if outcome else what),
    ]


def _plain(value: object) -> str:
    return ",".join(value) if isinstance(value, list) else "yes" if value is True else str(value)
