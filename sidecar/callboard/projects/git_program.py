"""Which git runs, and the PATH on which it finds its filters and helpers, such as git-lfs."""

import asyncio
import os
from collections.abc import Mapping

from callboard.sessions.environment import login_environment
from callboard.system import scripts

# The first with `rev-parse --end-of-options`.
OLDEST_GIT = (2, 30)
MOST_FOLDERS = 200
# All that launchd, systemd or cron put on the PATH of what they start.
_SYSTEM = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")


class GitProgram:
    """Only the sidecar's own PATH and the login shell's say which git it is. An agent sets neither."""

    def __init__(self) -> None:
        self._login: asyncio.Future[dict[str, str]] | None = None
        self._trusted = _folders(os.environ)
        # An agent may write in some of these, such as a project's .venv/bin, so they serve only for helpers.
        self._of_sessions: list[str] = []

    async def ask_login_shell(self) -> None:
        """The shell runs once, when git is first needed."""
        self._login = self._login or asyncio.ensure_future(login_environment(dict(os.environ)))
        chosen = [folder for folder in _folders(os.environ) if folder not in _SYSTEM]
        self._trusted = [*chosen, *_folders(await asyncio.shield(self._login))]

    def add_path_of(self, env: Mapping[str, str]) -> None:
        """Takes the environment in which a person has started a session."""
        self._of_sessions = list(dict.fromkeys([*_folders(env), *self._of_sessions]))[:MOST_FOLDERS]

    def find(self) -> str | None:
        return scripts.on_path("git", {"PATH": os.pathsep.join(self._trusted)})

    def path(self, caller: Mapping[str, str] | None) -> str:
        first = _folders(caller) if caller else []
        return os.pathsep.join(dict.fromkeys([*first, *self._trusted, *self._of_sessions]))


def _folders(env: Mapping[str, str]) -> list[str]:
    """Git runs in a checkout, where a relative folder would hold whatever an agent has put there."""
    return list(filter(os.path.isabs, scripts.variables(env).get("PATH", os.defpath).split(os.pathsep)))


PROGRAM = GitProgram()
