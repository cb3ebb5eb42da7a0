"""What the screen shows of the latest turn, by which its transcript is told from others in the folder."""

import re
from dataclasses import dataclass

from callboard.harnesses.gemini.chat import Outcome

_ECHO = re.compile(r"^[▄─]{10,}\n > (?!  Type your|  Press ')(.+)", re.MULTILINE)
# A reply, or a tool at work.
_FROM_THE_MODEL = re.compile(r"^(?:✦ |╭| +✓ )", re.MULTILINE)
# So many of a reply's last letters are looked for.
_ENDING = 40


@dataclass(frozen=True, slots=True)
class ShownTurn:
    # The first row of the prompt, if that is still on screen, and all below it.
    prompt: str
    below: str
    is_over: bool
    asks: bool

    @property
    def is_recorded(self) -> bool:
        """Gemini records a prompt before it calls the model."""
        return self.is_over or self.asks or bool(_FROM_THE_MODEL.search(self.below))

    def may_end_with(self, words: str, outcome: Outcome | None) -> bool:
        """For a turn that is over."""
        return outcome is not None and (
            outcome != "done" or _letters(words)[-_ENDING:] in _letters(self.below)
        )


def read(lines: list[str], *, is_over: bool, asks: bool) -> ShownTurn:
    text = "\n".join(lines)
    echoes = list(_ECHO.finditer(text))
    prompt, start = (echoes[-1][1], echoes[-1].end()) if echoes else ("", 0)
    return ShownTurn(prompt, text[start:], is_over, asks)


def _letters(text: str) -> str:
    """Markdown is drawn as style, and code with line numbers."""
    return re.sub(r"[\W\d_]", "", text)
