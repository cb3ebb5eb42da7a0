"""Comments on a diff, as the one prompt that the agent gets."""

from dataclasses import dataclass

from callboard.core.text import shortened, without_mentions

LINES_QUOTED = 12
LINE_LIMIT = 300


@dataclass(frozen=True, slots=True)
class QuotedComment:
    path: str
    # 0 for the whole file.
    first: int
    lines: list[str]
    is_on_old_side: bool
    text: str


def as_prompt(comments: list[QuotedComment], note: str, root: str) -> str:
    """It starts with our own words, so that no comment can be taken for a slash command."""
    count = f"{len(comments)} comments" if len(comments) > 1 else "a comment"
    opening = f"I have reviewed your changes in {root} and have {count}. Please act on what follows."
    ordered = sorted(comments, key=lambda comment: (comment.path, comment.first))
    return "\n\n".join(filter(None, [opening, note.strip(), *map(_paragraph, ordered)]))


def _paragraph(comment: QuotedComment) -> str:
    """The lines are quoted, because their numbers may have moved by the time that the agent reads this."""
    last = comment.first + len(comment.lines) - 1
    span = f"{comment.first}-{last}" if last > comment.first else f"{comment.first}"
    where = comment.path + f":{span}" * bool(comment.first) + " (before your change)" * comment.is_on_old_side
    lines = (shortened(line.rstrip(), LINE_LIMIT) for line in comment.lines[:LINES_QUOTED])
    quoted = [f"> {without_mentions(line)}" for line in lines]
    return "\n".join([where, *quoted, *["> …"] * (len(comment.lines) > LINES_QUOTED), comment.text.strip()])
