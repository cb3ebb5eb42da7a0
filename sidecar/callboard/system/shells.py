"""The user's shell, and the variables that programs need."""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

if sys.platform == "win32":
    from callboard.system import scripts

    HAS_LOGIN = False
    _HOME = "USERPROFILE"
    # Without SYSTEMROOT, most programs can't even start.
    BASICS = [
        "PATH",
        "PATHEXT",
        "COMSPEC",
        "SYSTEMROOT",
        "SYSTEMDRIVE",
        "WINDIR",
        "TEMP",
        "TMP",
        "USERNAME",
        "USERDOMAIN",
        "USERPROFILE",
        "HOME",
        "HOMEDRIVE",
        "HOMEPATH",
        "APPDATA",
        "LOCALAPPDATA",
        "PROGRAMDATA",
        "PROGRAMFILES",
        "PROGRAMFILES(X86)",
        "PSMODULEPATH",
        "OS",
    ]

    def user_shell(env: Mapping[str, str]) -> str:
        found = (scripts.on_path(name, env) for name in ("pwsh", "powershell"))
        return next(filter(None, found), os.environ.get("COMSPEC", "cmd"))

    def words_of(line: str) -> list[str]:
        # A backslash is part of a path.
        words = shlex.shlex(line, posix=True)
        words.whitespace_split, words.commenters, words.escape = True, "", ""
        return list(words)

    def running(script: str) -> list[str]:
        import base64

        # A program's failure is no error to PowerShell, but the last one's code can be passed on.
        whole = f"$ErrorActionPreference = 'Stop'\n{script}\nexit $LASTEXITCODE"
        encoded = base64.b64encode(whole.encode("utf-16-le")).decode()
        return ["powershell", "-NoProfile", "-EncodedCommand", encoded]

else:
    import pwd

    # Whether a shell's start-up files may give a PATH that we lack.
    HAS_LOGIN = True
    _HOME = "HOME"
    BASICS = ["PATH", "HOME"]

    def user_shell(env: Mapping[str, str]) -> str:
        try:
            return env.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
        except KeyError:
            return "/bin/sh"

    def words_of(line: str) -> list[str]:
        """Splits a command that a user wrote as one string."""
        return shlex.split(line)

    def running(script: str) -> list[str]:
        """The command that runs a user's script up to its first failure."""
        return ["/bin/sh", "-ec", script]


def home_in(env: Mapping[str, str]) -> str:
    """The home folder of whoever has this environment. Programs for Windows take no notice of HOME."""
    return env.get(_HOME) or str(Path.home())
