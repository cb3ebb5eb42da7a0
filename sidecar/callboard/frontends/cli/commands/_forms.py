"""Times, folders, costs and remarks, as several commands print them for people."""

import os
import sys
from pathlib import Path

from callboard.frontends.cli.output import paint, safe
from callboard.rpc.schema import Json


def when(time: str | None) -> str:
    if time is None:
        return ""
    # Most commands that load this module print no time.
    from datetime import datetime

    at = datetime.fromisoformat(time).astimezone()
    return f"{at:%b %d %H:%M}" if at.year == datetime.now().year else f"{at:%Y-%m-%d}"


def folder(path: str) -> str:
    home = str(Path.home())
    shown = f"~{path.removeprefix(home)}" if (path + os.sep).startswith(home + os.sep) else path
    return safe(shown).replace("\n", " ")


def cost(usd: float | None, *, is_partial: bool = False) -> str:
    if usd is None:
        return "unknown"
    return ("<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}") + " + unknown" * is_partial


def lines_changed(change: Json) -> str:
    return f"{paint('+' + str(change['added']), 'green')} {paint('−' + str(change['removed']), 'red')}"


def remark(*remarks: str) -> None:
    """Beside the result, so that a pipe gets only that."""
    for each in remarks:
        print(safe(each), file=sys.stderr)


def remark_on_indexing(result: Json) -> None:
    if result["indexing"]:
        progress = result.get("progress") or {}
        total = progress.get("totalBytes")
        share = f" ({100 * progress['readBytes'] // total}% of {total / 1e6:,.0f} MB)" if total else ""
        remark(f"Transcripts are still being read{share}, so there may be more.")


def remark_on_skipped(result: Json) -> None:
    remark(*(f"Skipped in the transcript. {each}." for each in result["skipped"]))
