"""Comments on a diff, as the one prompt that the agent gets."""

from dataclasses import dataclass

from callboard.core.text import shortened, without_mentions

LINES_QUOTED = 12
LINE_LIMIT = 300


@dataclass(frozen=True, slots=True)
class Remark:
    path: str
    # 0 for the whole file.
    first: int
    lines: list[str]
    is_on_old_side: bool
    text: str


def as_prompt(remarks: list[Remark], note: str, root: str) -> str:
    """It starts with our own words, so that no comment can be taken for a slash command."""
    count = f"{len(remarks)} comments" if len(remarks) > 1 else "a comment"
    opening = f"I have reviewed your changes in {root} and have {count}. Please act on what follows."
    ordered = sorted(remarks, key=lambda remark: (remark.path, remark.first))
    return "\n\n".join(filter(None, [opening, note.strip(), *map(_paragraph, ordered)]))


def _paragraph(remark: Remark) -> str:
    """The lines are quoted, because their numbers may have moved by the time that the agent reads this."""
    last = remark.first + len(remark.lines) - 1
    span = f"{remark.first}-{last}" if last > remark.first else f"{remark.first}"
    where = remark.path + f":{span}" * bool(remark.first) + " (before your change)" * remark.is_on_old_side
    lines = (shortened(line.rstrip(), LINE_LIMIT) for line in remark.lines[:LINES_QUOTED])
    quoted = [f"> {without_mentions(line)}" for line in lines]
    return "\n".join([where, *quoted, *["> …"] * (len(remark.lines) > LINES_QUOTED), remark.text.strip()])
