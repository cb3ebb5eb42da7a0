"""The user's shell."""

import sys
from pathlib import Path

from callboard.harnesses.base import Driver
from callboard.harnesses.spec import Spec
from callboard.system.shells import user_shell

_TAKE_LOGIN_FLAG = ("bash", "zsh", "fish")


class Shell(Driver):
    is_shell = True

    @classmethod
    def command(cls, spec: Spec, env: dict[str, str]) -> list[str]:
        words, shell = super().command(spec, env), user_shell(env)
        if words == ["$SHELL"] and sys.platform == "darwin" and Path(shell).name in _TAKE_LOGIN_FLAG:
            # Every terminal there starts a login shell, so people set their PATH in its profile.
            return [shell, "-l"]
        return [shell if word == "$SHELL" else word for word in words]


DRIVER = Shell
