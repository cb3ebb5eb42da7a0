"""A piece of the editor as part of a prompt."""

from pathlib import PurePath
from typing import Annotated, Literal

from msgspec import Meta

from callboard.core.text import defused, fenced, one_line
from callboard.core.wire import Wire

MOST_PROBLEMS = 100


class Problem(Wire, kw_only=True):
    line: int
    column: int
    severity: Literal["error", "warning", "information", "hint"]
    message: str
    source: str = ""


class EditorPiece(Wire, kw_only=True):
    """A file, some lines of it, or its problems. Lines and columns are counted from 1."""

    path: str
    text: Annotated[str | None, Meta(description="The selection, or the content of an unsaved file.")] = None
    language: str = ""
    lines: Annotated[list[int], Meta(max_length=2, description="The selection's first and last.")] = []
    problems: list[Problem] = []
    version: Annotated[str, Meta(description="In words, what it is if not the file as it is on disk.")] = ""
    host: Annotated[str | None, Meta(description="The machine that has the file, if not this one.")] = None
    comment: Annotated[str, Meta(description="What the person says of this piece alone.")] = ""

    @property
    def is_only_a_path(self) -> bool:
        return self.text is None and not self.problems


def quote(piece: EditorPiece, cwd: str | None, whereabouts: str = "") -> str:
    """Its path is given from `cwd`, if it is in there. `whereabouts` says why it is not the reader's own."""
    name = name_from(piece.path, cwd)
    remarks = "; ".join(filter(None, [one_line(piece.version, 300), whereabouts]))
    aside = f" ({remarks})" if remarks else ""
    first, last = min(piece.lines, default=0), max(piece.lines, default=0)
    where = "" if not piece.lines else f", line {first}" if first == last else f", lines {first}-{last}"
    if piece.problems:
        quoted = f"Problems in {name}{aside}:\n{_listed(piece.problems)}"
    elif piece.text is None:
        # In backticks, since a prompt that begins with `/` is a command to a harness.
        quoted = f"See `{name}`{where}{aside}."
    else:
        code = defused(piece.text).removesuffix("\n")
        quoted = f"From {name}{where}{aside}:\n{fenced(code, piece.language)}"
    return "\n".join(filter(None, [quoted, piece.comment.strip()]))


def name_from(file: str, cwd: str | None) -> str:
    path = PurePath(file)
    name = defused(str(path.relative_to(cwd) if cwd and path.is_relative_to(cwd) else path))
    return name.replace("\n", "\N{SYMBOL FOR LINE FEED}")


def _listed(problems: list[Problem]) -> str:
    worst_first = sorted(problems, key=lambda each: (each.severity != "error", each.line, each.column))
    lines = [
        f"- {each.line}:{each.column} {each.severity}: {one_line(each.message, 1000)}"
        + (f" ({one_line(each.source, 80)})" if each.source else "")
        for each in worst_first[:MOST_PROBLEMS]
    ]
    left_out = len(problems) - len(lines)
    return "\n".join([*lines, f"- and {left_out} more"] if left_out else lines)
