"""Questions, which Codex shows one to a page."""

import asyncio
import re

import msgspec
from msgspec import structs

from callboard.core.answers import Answer, Reply
from callboard.core.evidence import Need
from callboard.core.model import Choice, Question
from callboard.core.text import squeezed
from callboard.errors import Refusal
from callboard.harnesses.codex.code_mode import Call
from callboard.harnesses.codex.keymap import Keymap
from callboard.harnesses.menus import read_menu
from callboard.harnesses.questions import Asked, numbered
from callboard.harnesses.transcribed import Transcribed

_PAGE = re.compile(r"(?s:.*)^  Question (?P<number>\d+)/\d+(?P<body>(?s:.*))", re.MULTILINE)
_NOTES_OPEN = "to clear notes"


def complete(shown: Need, calls: list[Call]) -> Need | None:
    for call in calls:
        questions = _questions(call) if call.tool == "request_user_input" else []
        if any(squeezed(shown.text) in squeezed(question.text) for question in questions):
            return Need.asking(questions)
    return None


def make_do(shown: Need) -> Need:
    """The page alone, with each description parted from the label beside it."""
    choices = []
    for choice in shown.choices:
        label, _, beside = choice.label.partition("  ")
        choices.append(
            Choice(id=choice.id, label=label, description=f"{beside} {choice.description}".strip())
        )
    return structs.replace(shown, choices=choices)


def _questions(call: Call) -> list[Question]:
    try:
        return numbered(msgspec.convert(call.given.get("questions"), list[Asked]))
    except msgspec.ValidationError:
        return []


async def point_at(harness: Transcribed, keymap: Keymap, number: int) -> None:
    """Move the pointer of the menu on screen to this item, a step at a time."""

    def pointer() -> int | None:
        return next((item.number for item in read_menu("\n".join(harness.lines)) if item.selected), None)

    await harness.expect(pointer)
    while (at := pointer() or 0) != number:
        step, action, key = (1, "move_down", "\x1b[B") if at < number else (-1, "move_up", "\x1b[A")
        await harness.press(keymap.keys("list", action, key))
        await harness.expect(lambda: pointer() == at + step)  # noqa: B023  (awaited here)


class Form:
    def __init__(self, harness: Transcribed, keymap: Keymap) -> None:
        self._harness, self._keymap = harness, keymap

    @property
    def page(self) -> int | None:
        found = _PAGE.match("\n".join(self._harness.lines))
        return int(found["number"]) if found else None

    @property
    def _body(self) -> str:
        found = _PAGE.match("\n".join(self._harness.lines))
        return found["body"] if found else ""

    async def fill(self, need: Need, answer: Answer) -> None:
        if _NOTES_OPEN in self._body or (need.questions and self.page != 1):
            raise Refusal("form_begun", "Someone has begun to answer this in the terminal. Finish it there.")
        if not need.questions:
            await self._reply(need, answer)
        for number, question in enumerate(need.questions, 1):
            await self._harness.expect_page(lambda: self.page == number)  # noqa: B023  (awaited here)
            await self._reply(question, answer.answers[question.id])

    async def _reply(self, asked: Need | Question, reply: Reply | Answer) -> None:
        harness = self._harness
        if reply.choice:
            await harness.press(reply.choice[0])
            return
        # A text is a note on "None of the above", whose digit would submit it with no note.
        keys = harness.prompt_keys(reply.text)
        await point_at(harness, self._keymap, len(asked.choices) + 1)
        await harness.press("\t")
        await harness.expect(lambda: _NOTES_OPEN in self._body)
        harness.link.paste(reply.text)
        await asyncio.sleep(harness.spec.paste_pause)
        await harness.press(keys.submit)
