"""Running OpenSSH. Its config, keys and host-key checks are the user's, and it never gets to prompt."""

import asyncio
import os
import re
import secrets
import shlex
import sys
from pathlib import Path

from callboard.core.text import one_line
from callboard.errors import Refusal
from callboard.system import children

# A command run by sshd has the barest PATH, without the places that pipx and `hosts add` install into.
STDIO = "sh -c " + shlex.quote(
    'PATH="$HOME/.local/share/callboard/bin:$PATH:$HOME/.local/bin"; exec callboard stdio'
)
_OPTIONS = (
    "BatchMode=yes",
    "LogLevel=ERROR",
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=2",
    # What the user set up for their own logins would open ports, or talk over us.
    "ClearAllForwardings=yes",
    "ForwardX11=no",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "RequestTTY=no",
)
SOCKET_PREFIX = "ssh-"
STDERR_BYTES = 4096
# In seconds.
EXIT_TIMEOUT = 1
CONTROL_TIMEOUT = 10

_INSTALL = "Run `callboard hosts add {host} --install`."
# By exit status as well as words, since the host's start-up files may say anything. 255 is ssh's own.
_FAULTS = (
    (
        255,
        "IDENTIFICATION HAS CHANGED|REVOKED HOST KEY",
        "host_key",
        "The host key of {host} is not the one you accepted. Run `ssh {host}`, and read its warning.",
    ),
    (
        255,
        "Host key verification failed",
        "host_key",
        "The host key of {host} is not known yet. Run `ssh {host}` once, and check the key.",
    ),
    (
        255,
        r"Permission denied \(\w|Too many authentication failures",
        "login_refused",
        "{host} can't be logged in to without a prompt. Run `ssh-add`, or `ssh-copy-id {host}`.",
    ),
    (
        255,
        "Could not resolve hostname",
        "unreachable",
        "ssh can't find {host}. Check the network, and that `ssh {host}` works.",
    ),
    (127, "", "no_callboard", "Callboard is not installed on {host}."),
    (2, "no command 'stdio'", "old_callboard", "The Callboard on {host} is too old to join."),
    (1, "The sidecar closed the connection", "unreachable", "The sidecar on {host} has gone away."),
)


class Child:
    """One ssh process."""

    def __init__(self, host: str, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.reader, self.writer = process.stdout, process.stdin
        self._host, self._process, self._stderr = host, process, b""
        self._listening = asyncio.create_task(self._read_stderr(process.stderr))

    async def _read_stderr(self, stderr: asyncio.StreamReader) -> None:
        while data := await stderr.read(STDERR_BYTES):
            self._stderr = (self._stderr + data)[-STDERR_BYTES:]
        await self._process.wait()

    async def status(self, timeout: float) -> int | None:
        await asyncio.wait([self._listening], timeout=timeout)
        return self._process.returncode

    async def fault(self) -> Refusal:
        """Why its output ended, and what to do about it."""
        status, said = await self.status(EXIT_TIMEOUT), self._stderr.decode(errors="replace")
        for its_status, pattern, code, message in _FAULTS:
            if status == its_status and re.search(pattern, said):
                hint = _INSTALL if code in ("no_callboard", "old_callboard") else ""
                return Refusal(code, message.format(host=self._host), hint=hint.format(host=self._host))
        last = self.last_error().removeprefix("ssh: ").rstrip(".") if status and status > 0 else ""
        return Refusal("unreachable", f"The link to {self._host} is down" + (f": {last}." if last else "."))

    def last_error(self) -> str:
        """Whatever came before may be only a banner."""
        return one_line(self._stderr.decode(errors="replace").strip().rpartition("\n")[2], 300)

    def end(self) -> None:
        """Ends ssh, and any proxy that it started."""
        self.writer.close()
        children.kill(self._process)


class Ssh:
    """The way to one host. The link is the master of a shared connection, and all else rides on it."""

    def __init__(self, host: str, sockets: Path, env: dict[str, str]) -> None:
        self.host, self._sockets, self._env = host, sockets, env
        # Named from within their folder, since ssh has little room for a path, and gives % and : a meaning.
        self._control = self._forward = ""
        self._shares_users_login = False

    async def open_link(self) -> Child:
        self.remove_sockets()
        # Windows's ssh can't share a connection, so there each viewer logs in anew.
        if self._shares_users_login or sys.platform == "win32":
            return await self.run(STDIO)
        self._control = f"./{SOCKET_PREFIX}{secrets.token_hex(4)}"
        return await self._spawn("-S", self._control, *_options("ControlMaster=yes"), "--", self.host, STDIO)

    async def run(self, command: str) -> Child:
        sharing = ["-S", self._control] if self._control else []
        return await self._spawn(*sharing, *_options("ControlMaster=no"), "--", self.host, command)

    async def borrow_login(self) -> bool:
        """Where a login takes a password or a code, the user's own config may share one that is open."""
        if self._shares_users_login or not await self._succeeds("-O", "check", "--", self.host):
            return False
        self._shares_users_login = True
        return True

    async def forward(self, remote_socket: str) -> Path | None:
        """A socket here that leads to that one, for as long as the link lasts."""
        name = f"./{SOCKET_PREFIX}{secrets.token_hex(4)}"
        # Without the config, whose own forwards would be asked for too.
        asking = ("-F", os.devnull, "-S", self._control, "-O", "forward", "-L", f"{name}:{remote_socket}")
        if not self._control or not await self._succeeds(*asking, "--", self.host):
            return None
        self._forward = name
        return self._sockets / name

    def remove_sockets(self) -> None:
        for name in filter(None, (self._control, self._forward)):
            (self._sockets / name).unlink(missing_ok=True)
        self._control = self._forward = ""

    async def _succeeds(self, *arguments: str) -> bool:
        child = await self._spawn(*arguments)
        try:
            return await child.status(CONTROL_TIMEOUT) == 0
        finally:
            child.end()

    async def _spawn(self, *arguments: str) -> Child:
        try:
            process = await children.start(
                ["ssh", *arguments],
                cwd=self._sockets,
                # A jump host's ssh gets none of our options, but with no terminal and this, it can't ask.
                env=os.environ | self._env | {"SSH_ASKPASS_REQUIRE": "never"},
            )
        except OSError as error:
            message = f"`ssh` can't be run ({error.strerror}). Install OpenSSH's client."
            raise Refusal("no_ssh", message) from None
        return Child(self.host, process)


def _options(*more: str) -> list[str]:
    return [word for option in (*_OPTIONS, "ControlPersist=no", *more) for word in ("-o", option)]
