"""The lists that the generic reader gets wrong: a table, items of several rows, and two lists in one box."""

import re

from callboard.core.evidence import AskContent
from callboard.core.model import Choice
from callboard.harnesses.menus import plain

# Its pointer, its label and its description.
_Item = tuple[bool, str, str]

_SESSION = re.compile(r"^ ([❯ ]) (#\d+) *│ *(\d+) *│[^│]*│ (.*)", re.MULTILINE)
_EDITOR = re.compile(r"^([● ]) +\d+\. (\S.*?)(?:  |$)", re.MULTILINE)
# The pointer passes over an editor that is not installed.
_MISSING = re.compile(r"\(Not|…")
_BLOCK = re.compile(r"^ ?([● ]) (\S.*)((?:\n +\S.*)*)", re.MULTILINE)


def corrected(shown: AskContent, lines: list[str]) -> AskContent:
    screen = "\n".join(lines)
    whole = plain(screen[screen.rfind("\n╭") + 1 :])
    items: list[_Item] = []
    if shown.text.startswith("Chat Sessions"):
        rows = _SESSION.findall(screen.rpartition("Chat Sessions")[2])
        items = [(mark == "❯", f"{number} {name}", f"{count} messages") for mark, number, count, name in rows]
    elif "> Select Editor" in whole:
        rows = _EDITOR.findall(whole.partition("Apply To")[0])
        items = [
            (mark == "●", label, "") for mark, label in rows if mark == "●" or not _MISSING.search(label)
        ]
    elif "Use Enter to select a message" in whole:
        items = _blocks(whole.rpartition("> Rewind")[2].partition("(Use Enter")[0])
    elif "to reset" in whole and "▲" in whole and "> Apply To" not in whole:
        items = _blocks(whole.partition("▲")[2].partition("▼")[0])
    pointed = [str(number) for number, item in enumerate(items, 1) if item[0]]
    if len(pointed) != 1:
        return shown
    choices = [
        Choice(id=str(number), label=label, description=description)
        for number, (_, label, description) in enumerate(items, 1)
    ]
    return AskContent(kind="dialog", text=shown.text, choices=choices, pointer=pointed[0])


def _blocks(text: str) -> list[_Item]:
    """Empty rows part them. A setting's value stays in its label, so one that was toggled is a new ask."""
    found = _BLOCK.findall(re.sub("[▲▼]", "", text))
    return [(mark == "●", re.sub("  +", ": ", first), " ".join(rest.split())) for mark, first, rest in found]
