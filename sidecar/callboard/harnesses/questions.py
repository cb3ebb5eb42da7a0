"""The arguments of a harness's tool for asking questions. They all have much the same shape."""

from collections.abc import Sequence

import msgspec

from callboard.core.model import Choice, Question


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
