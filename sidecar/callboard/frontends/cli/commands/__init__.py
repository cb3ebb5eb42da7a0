"""A module for each command that is more than one call, or that prints something for people.

It is named as its verb, with `_` for `/`, and is loaded only for that command. It may define:

    add_options(parser)       options that are the command's own and not the verb's
    complete(params, given)   amends what any client has filled in, beside what it was given
    run(run) -> int           the steps, in place of one call
    show(result) -> str       the result for people
"""

import importlib
from types import ModuleType


def module_of(verb: str) -> ModuleType | None:
    name = f"{__name__}.{verb.replace('/', '_').replace('-', '_')}"
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        return None
