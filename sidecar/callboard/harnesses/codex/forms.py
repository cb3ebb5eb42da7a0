"""Questions, which Codex shows one to a page."""

import asyncio
import re

import msgspec
from msgspec import structs

from callboard.core.answers import Answer, Reply
from callboard.core.evidence import AskContent
from callboard.core.model import Choice, Question
from callboard.core.text import squeezed
from callboard.errors import Refusal
from callboard.harnesses.codex.code_mode import Call
from callboard.harnesses.menus import read_menu
from callboard.harnesses.pointing import DOWN, UP
from callboard.harnesses.questions import Asked, numbered
from callboard.harnesses.transcribed import Transcribed

_PAGE = re.compile(r"(?s:.*)^  Question (?P<number>\d+)/\d+(?P<body>(?s:.*))", re.MULTILINE)
_NOTES_OPEN = "to clear notes"


def complete(shown: AskContent, calls: list[Call]) -> AskContent | None:
    for call in calls:
        questions = _questions(call) if call.tool == "request_user_input" else []
        if any(squeezed(shown.text) in squeezed(question.text) for question in questions):
            return AskContent.asking(questions)
    return None


def make_do(shown: AskContent) -> AskContent:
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


async def point_at(driver: Transcribed, number: int) -> None:
    """Move the pointer of the menu on screen to this item, a step at a time."""

    def pointer() -> int | None:
        return next((item.number for item in read_menu("\n".join(driver.lines)) if item.selected), None)

    await driver.expect(pointer)
    while (at := pointer() or 0) != number:
        step = 1 if at < number else -1
        await driver.press(DOWN if step > 0 else UP)
        await driver.expect(lambda: pointer() == at + step)  # noqa: B023  (awaited here)


class Form:
    def __init__(self, driver: Transcribed) -> None:
        self._driver = driver

    @property
    def page(self) -> int | None:
        found = _PAGE.match("\n".join(self._driver.lines))
        return int(found["number"]) if found else None

    @property
    def _body(self) -> str:
        found = _PAGE.match("\n".join(self._driver.lines))
        return found["body"] if found else ""

    @property
    def is_taking_notes(self) -> bool:
        return _NOTES_OPEN in self._body

    async def fill(self, content: AskContent, answer: Answer) -> None:
        if self.is_taking_notes or (content.questions and self.page != 1):
            raise Refusal("form_begun", "Someone has begun to answer this in the terminal. Finish it there.")
        if not content.questions:
            await self._reply(content, answer)
        for number, question in enumerate(content.questions, 1):
            await self._driver.expect_page(lambda: self.page == number)  # noqa: B023  (awaited here)
            await self._reply(question, answer.answers[question.id])

    async def _reply(self, asked: AskContent | Question, reply: Reply | Answer) -> None:
        driver = self._driver
        if reply.choice:
            await driver.press(reply.choice[0])
            return
        # A text is a note on "None of the above", whose digit would submit it with no note.
        keys = driver.prompt_keys(reply.text)
        await point_at(driver, len(asked.choices) + 1)
        await driver.press("\t")
        await driver.expect(lambda: self.is_taking_notes)
        driver.session.keyboard.paste(reply.text)
        await asyncio.sleep(driver.spec.paste_pause)
        await driver.press(keys.submit)
