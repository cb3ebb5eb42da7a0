"""What a verb's parameter means to the code that every call passes through.

A parameter declares it in its type, as in `Annotated[str, ParamRole.SESSION]`. Its name says nothing.
"""

import functools
from enum import Enum, auto
from typing import Any, TypeVar, get_args, get_type_hints

from msgspec import Struct, structs

P = TypeVar("P", bound=Struct)


class ParamRole(Enum):
    # The target, which decides where the call is carried out and whether an agent may make it.
    # In a result they mark an id or a list of ids, which gets its host's name in front.
    SESSION = auto()
    ASK_KEY = auto()
    HOST = auto()
    PROJECT = auto()
    # A session that is not the target.
    OTHER_SESSION = auto()
    HARNESS = auto()
    PERSONA = auto()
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
    # It describes a new session's terminal, and not what runs in it.
    TERMINAL = auto()
    # The most seconds that the whole call may take, which the client also holds it to.
    TIMEOUT = auto()
    # Text that the timeline may keep. Any other may be a prompt, keys or a secret.
    RECORDED = auto()


@functools.cache
def roles_of(params: type[Struct]) -> dict[str, ParamRole]:
    """By the field's name, for the fields that have a role."""
    return {
        name: note
        for name, hint in get_type_hints(params, include_extras=True).items()
        for note in get_args(hint)
        if isinstance(note, ParamRole)
    }


def fields_in(params: Struct, *roles: ParamRole) -> list[str]:
    """The names of the fields that have one of these roles."""
    return [name for name, role in roles_of(type(params)).items() if role in roles]


def value_in(params: Struct, role: ParamRole) -> Any:
    """None if the verb has no parameter in that role."""
    return next((getattr(params, name) for name in fields_in(params, role)), None)


def with_value(params: P, role: ParamRole, value: object) -> P:
    """A copy, unless the verb has no parameter in that role."""
    names = fields_in(params, role)
    return structs.replace(params, **dict.fromkeys(names, value)) if names else params
