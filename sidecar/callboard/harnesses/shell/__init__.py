"""The user's shell."""

import os
import pwd

from callboard.harnesses.base import Harness
from callboard.harnesses.spec import Spec


def user_shell(env: dict[str, str]) -> str:
    try:
        return env.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
    except KeyError:
        return "/bin/sh"


class Shell(Harness):
    is_shell = True

    @classmethod
    def command(cls, spec: Spec, env: dict[str, str]) -> list[str]:
        return [user_shell(env) if word == "$SHELL" else word for word in super().command(spec, env)]


HARNESS = Shell
