"""Questions that don't end the turn. An answer is a message that names its question, at any time after."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from callboard.core.evidence import AskContent
from callboard.harnesses.js_json import Row
from callboard.harnesses.questions import Asked, Option, numbered

_TOOL = "request_user_input_async"
# What these say to the person is in a message of its own as well.
TOOLS = (_TOOL, "send_message_to_user_async", "send_user_message_async")
_TAG = "send_user_message_question_reply"
_REPLIES = re.compile(rf"(?s)\s*<{_TAG}>(.*)</{_TAG}>\s*")


@dataclass(frozen=True, slots=True)
class AsyncQuestion:
    call: str
    index: int
    asked: Asked

    @property
    def id(self) -> str:
        return json.dumps([_TOOL, self.call, self.index], separators=(",", ":"))


class _Given(msgspec.Struct):
    title: str
    options: list[str] | None = None


class Replied(msgspec.Struct, rename="camel"):
    answer: str
    question: str = ""
    question_item_id: str = ""


def asked_in(message: Row) -> list[AsyncQuestion]:
    try:
        given = msgspec.convert(message.get("questions"), list[_Given])
    except msgspec.ValidationError:
        return []
    asked = (Asked(each.title, options=[Option(label) for label in each.options or []]) for each in given)
    return [AsyncQuestion(str(message.get("id")), index, each) for index, each in enumerate(asked)]


def content_of(questions: Sequence[AsyncQuestion]) -> AskContent:
    return AskContent.asking(numbered([each.asked for each in questions]))


def reply(questions: Sequence[AsyncQuestion], answers: Sequence[str]) -> str:
    """The message that Codex's own question editor would send."""
    pairs = zip(questions, answers, strict=True)
    replies = [Replied(answer, question.asked.question, question.id) for question, answer in pairs]
    return f"<{_TAG}>\n{msgspec.json.encode(replies).decode()}\n</{_TAG}>"


def replies_in(message: str) -> list[Replied]:
    if not (found := _REPLIES.fullmatch(message)):
        return []
    try:
        replies = msgspec.json.decode(found[1], type=list[Replied] | Replied)
    except (msgspec.DecodeError, UnicodeError):
        return []
    return replies if isinstance(replies, list) else [replies]
