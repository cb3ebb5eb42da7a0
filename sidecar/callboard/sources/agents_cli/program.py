"""Finding the `agents` executable, and running one of its commands."""

import contextlib
import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from callboard.core.text import one_line
from callboard.errors import Refusal
from callboard.install.launcher import daemon_environment
from callboard.sessions.environment import find_program
from callboard.sessions.settings import LiveSettings
from callboard.sources.agents_cli.fleet import device_name
from callboard.system import children, limits
from callboard.system.home import Home

_LACKS_VERB = re.compile(r"too many arguments|unknown (?:command|option)", re.IGNORECASE)
_STYLE = re.compile(r"\x1b\[[\d;]*m")
MOST_OUTPUT = 16 << 20


def cache_folder() -> Path:
    return Path.home() / ".agents" / ".cache"


def upgrade_request(verb: str, stderr: str) -> str | None:
    """A request to upgrade, if the error says that agents-cli lacks the command."""
    if _LACKS_VERB.search(stderr):
        return f"This agents-cli has no `agents {verb}`. Please upgrade it: run `agents upgrade`."
    return None


def last_line(output: str) -> str:
    return one_line(_STYLE.sub("", output).strip().rpartition("\n")[2], 300)


@dataclass(frozen=True, slots=True)
class Outcome:
    # None if it ran out of time.
    code: int | None
    output: bytes
    errors: str

    def refusal(self, verb: str) -> Refusal:
        if request := upgrade_request(verb, self.errors):
            return Refusal("upgrade_needed", request)
        if self.code is None:
            return Refusal("timeout", f"`agents {verb}` did not finish in time. It may still take effect.")
        cause = last_line(self.errors) or last_line(self.output.decode(errors="replace"))
        return Refusal("agents_cli_failed", f"`agents {verb}` failed: {cause or f'exit code {self.code}'}")


class Program:
    def __init__(self, settings: LiveSettings, home: Home, host: str) -> None:
        self._settings = settings
        self.env = daemon_environment(home)
        # What agents-cli calls this machine.
        self.device = device_name(self.env.get("AGENTS_SYNC_MACHINE_ID") or host)

    @property
    def may_be_installed(self) -> bool:
        """Only where agents-cli has been at work is it worth asking a login shell for it."""
        settings = self._settings.config.agents_cli
        command = os.path.expanduser(settings.command)  # noqa: PTH111  (never raises)
        return settings.enabled and bool(shutil.which(command) or os.path.isdir(cache_folder()))  # noqa: PTH112

    async def find(self, env: dict[str, str] | None = None) -> str | None:
        self._settings.refresh()
        if not self.may_be_installed:
            return None
        return await find_program(self._settings.config.agents_cli.command, "/", env or self.env)

    async def require(self, env: dict[str, str] | None = None) -> str:
        if executable := await self.find(env):
            return executable
        raise Refusal("not_installed", "Can't find agents-cli. Check `agents_cli` in config.toml.")

    async def run(self, *words: str, timeout: float) -> Outcome:
        """Its output goes into files, because a daemon that it starts could hold a pipe open."""
        argv = [await self.require(), *words]
        with contextlib.ExitStack() as files:
            try:
                output, errors = (files.enter_context(tempfile.TemporaryFile()) for _ in range(2))
                options: dict[str, Any] = {"stdout": output, "stderr": errors} | limits.with_the_users_limit()
                code = (await children.run(argv, env=self.env, timeout=timeout, **options)).code
            except TimeoutError:
                code = None
            except OSError as error:
                raise Refusal("agents_cli_failed", f"Can't run {argv[0]}: {error.strerror}.") from None
            output.seek(0)
            errors.seek(0)
            return Outcome(code, output.read(MOST_OUTPUT), errors.read(MOST_OUTPUT).decode(errors="replace"))

    async def do(self, *words: str, timeout: float) -> bytes:
        """For a command of two words and more, whose exit code tells how it went."""
        outcome = await self.run(*words, timeout=timeout)
        if outcome.code != 0:
            raise outcome.refusal(" ".join(words[:2]))
        return outcome.output
