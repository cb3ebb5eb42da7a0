"""The modules of `commands` register their functions here, and each is loaded when its verb is run."""

import functools
import importlib
from collections.abc import Callable
from typing import Any, Literal, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = "callboard.frontends.cli.commands"
# Those that are done as another is.
_ELSEWHERE = dict.fromkeys(
    ("fork", "handoff", "relaunch", "reopen", "resume", "prs/fix", "tickets/start"), "start"
)
_ELSEWHERE |= {"up": "status", "worktree/restore": "results"}

_PARTS: dict[tuple[str, str], Callable[..., Any]] = {}


def _part(name: str, verbs: tuple[str, ...]) -> Callable[[F], F]:
    def register(function: F) -> F:
        _PARTS.update({(verb, name): function for verb in verbs})
        return function

    return register


def adds_options(*verbs: str) -> Callable[[F], F]:
    """The function gives the parser options that are the command's own, and not the verb's."""
    return _part("add_options", verbs)


def runs(*verbs: str) -> Callable[[F], F]:
    """The function takes the place of the one call, and returns the exit status."""
    return _part("run", verbs)


def shows(*verbs: str) -> Callable[[F], F]:
    """The function words the result for people."""
    return _part("show", verbs)


def part_of(verb: str, name: Literal["add_options", "run", "show"]) -> Callable[..., Any] | None:
    _load(f"{_PACKAGE}.{_ELSEWHERE.get(verb) or verb.partition('/')[0]}")
    return _PARTS.get((verb, name))


@functools.cache
def _load(module: str) -> None:
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        importlib.import_module(f"{_PACKAGE}.results")
