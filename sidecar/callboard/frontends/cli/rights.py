"""Rights, for the commands that act without the sidecar."""

import contextlib

from callboard.errors import Refusal
from callboard.rpc.connection import ensure, token
from callboard.system import lineage
from callboard.system.home import Home


def is_from_a_session(home: Home) -> bool:
    return token(home) is not None or lineage.is_from_a_session(home.tag)


def require_person(home: Home, command: str) -> None:
    """Only the sidecar can tell a person's shell from an agent's session."""
    if not is_from_a_session(home):
        return
    with contextlib.closing(ensure(home)) as connection:
        try:
            connection.call("vouch", {"to": command})
        except Refusal as refusal:
            raise Refusal(refusal.code, str(refusal).replace("`vouch`", f"`{command}`")) from None
