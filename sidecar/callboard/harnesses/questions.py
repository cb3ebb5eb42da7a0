"""The arguments of a harness's tool for asking questions. They all have much the same shape."""

from collections.abc import Sequence

import msgspec

from callboard.core.model import Choice, Question
from callboard.harnesses.js_json import Row


class Option(msgspec.Struct):
    label: str
    description: str = ""


class Asked(msgspec.Struct, rename="camel"):
    question: str
    header: str = ""
    options: list[Option] = []
    multi_select: bool = False
    free_text: bool = True


def numbered(all_asked: Sequence[Asked]) -> list[Question]:
    return [
        Question(
            id=str(number),
            text=asked.question,
            header=asked.header,
            choices=[
                Choice(id=str(digit), label=option.label, description=option.description)
                for digit, option in enumerate(asked.options, 1)
            ],
            multi_select=asked.multi_select,
            free_text=asked.free_text,
        )
        for number, asked in enumerate(all_asked, 1)
    ]


def questions_in(arguments: Row, shape: type[Asked] = Asked) -> list[Question]:
    """None at all, if the arguments have another shape."""
    try:
        return numbered([msgspec.convert(each, shape) for each in arguments["questions"]])
    except (KeyError, TypeError, msgspec.ValidationError):
        return []
