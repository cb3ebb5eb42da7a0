"""What a verb's parameter means to the code that every call passes through.

A parameter declares it in its type, as in `Annotated[str, ParamRole.SESSION]`. Its name says nothing.
"""

import functools
from enum import Enum, auto
from typing import Any, TypeVar, get_type_hints

from msgspec import Struct, structs

P = TypeVar("P", bound=Struct)


class ParamRole(Enum):
    # The target, which decides where the call is carried out and whether an agent may make it.
    SESSION = auto()
    ASK_KEY = auto()
    HOST = auto()
    PROJECT = auto()
    # The folder that the call is made in, or for.
    FOLDER = auto()
    # Text that goes to a harness's input box, where an agent may not give a command.
    PROMPT = auto()
    # The name that a session is to get.
    SESSION_NAME = auto()
    # The client fills these in, and the Lead has those of the person who wrote to it.
    ENVIRONMENT = auto()
    USUAL_ARGS = auto()
    # It is about this machine's windows, so a host is not given it.
    WINDOW = auto()
    # Text that the timeline may keep. Any other may be a prompt, keys or a secret.
    RECORDED = auto()


def fields_in(params: Struct, *roles: ParamRole) -> tuple[str, ...]:
    """The names of the fields that have one of these roles."""
    return _fields_in(type(params), *roles)


@functools.cache
def _fields_in(params: type[Struct], *roles: ParamRole) -> tuple[str, ...]:
    hints = get_type_hints(params, include_extras=True)
    return tuple(
        name
        for name in params.__struct_fields__
        if any(role in getattr(hints[name], "__metadata__", ()) for role in roles)
    )


def value_in(params: Struct, role: ParamRole) -> Any:
    """None if the verb has no parameter in that role."""
    return next((getattr(params, name) for name in fields_in(params, role)), None)


def with_value(params: P, role: ParamRole, value: object) -> P:
    """A copy, unless the verb has no parameter in that role."""
    names = fields_in(params, role)
    return structs.replace(params, **dict.fromkeys(names, value)) if names else params
