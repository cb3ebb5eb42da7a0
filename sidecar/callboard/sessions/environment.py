"""The environment that a session gets: its starter's, less what belongs to the starter's own surroundings."""

import asyncio
import contextlib
import logging
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from fnmatch import fnmatchcase
from pathlib import Path

from callboard import __version__
from callboard.harnesses.shell import user_shell
from callboard.launcher import SESSION_VARIABLES

log = logging.getLogger(__name__)

_NOT_INHERITED = re.compile(
    # The editor's own. Its git helper and its `code` command are the user's to keep.
    r"ELECTRON_\w+|VSCODE_(?!GIT_|IPC_HOOK_CLI$|PROXY_URI$)\w+|NODE_CHANNEL_\w+"
    # Those that describe another terminal.
    r"|TMUX(?:_PANE)?|STY|ZELLIJ\w*|(?:KITTY|WEZTERM|ITERM|GHOSTTY|ALACRITTY|KONSOLE)_\w+|WT_SESSION"
    r"|VTE_VERSION|LC_TERMINAL\w*|TERM_SESSION_ID|TERMCAP|COLUMNS|LINES"
)
_CLEAN = re.compile(r"HOME|PATH|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|TMPDIR")
_TERMINAL = {
    "TERM": "xterm-256color",
    "COLORTERM": "truecolor",
    "TERM_PROGRAM": "callboard",
    "TERM_PROGRAM_VERSION": __version__,
}

LOGIN_PATIENCE = 10
LOGIN_MEMORY = 5
_login_paths: dict[tuple[str, str], tuple[float, asyncio.Future[str]]] = {}


def inherited(env: dict[str, str], markers: list[str], *, only: list[str] | None) -> dict[str, str]:
    """With `only`, nothing passes but a short list of basics and those names."""
    kept = {
        name: value
        for name, value in env.items()
        if not (_NOT_INHERITED.fullmatch(name) or _is_marker(name, value, markers))
    }
    if only is not None:
        kept = {name: value for name, value in kept.items() if _CLEAN.fullmatch(name)}
        kept |= {name: env[name] for name in only if name in env}
        log.info(
            "Clean environment. Passed: %s. Left out: %s.", sorted(kept), sorted(env.keys() - kept.keys())
        )
    return {name: value for name, value in kept.items() if name not in SESSION_VARIABLES} | _TERMINAL


def _is_marker(name: str, value: str, markers: list[str]) -> bool:
    return name in markers or any(fnmatchcase(f"{name}={value}", each) for each in markers if "=" in each)


async def find_program(name: str, cwd: str, env: dict[str, str]) -> str | None:
    """If only the login shell's PATH has it, that is added to `env`, as the program may need it as well."""
    if name.startswith("~/") and "HOME" in env:
        name = env["HOME"] + name[1:]
    if "/" in name:
        return shutil.which(str(Path(cwd, name)))
    path = env.get("PATH", os.defpath)
    if found := _which(name, path, cwd):
        return found
    path = ":".join(dict.fromkeys(filter(None, f"{path}:{await _login_path(env)}".split(":"))))
    if found := _which(name, path, cwd):
        env["PATH"] = path
    return found


def _which(name: str, path: str, cwd: str) -> str | None:
    return shutil.which(name, path=":".join(str(Path(cwd, folder)) for folder in path.split(":") if folder))


async def _login_path(env: dict[str, str]) -> str:
    """Look-ups that come together share one shell."""
    key = (user_shell(env), env.get("HOME", ""))
    if key not in _login_paths or time.monotonic() > _login_paths[key][0] + LOGIN_MEMORY:
        asking = asyncio.ensure_future(asyncio.to_thread(_ask_login_shell, key[0], dict(env)))
        _login_paths[key] = (time.monotonic(), asking)
    return await asyncio.shield(_login_paths[key][1])


def _ask_login_shell(shell: str, env: dict[str, str]) -> str:
    # Interactive, because most people set PATH in an rc file; into a file, because rc files chatter.
    with contextlib.suppress(OSError, ValueError), tempfile.NamedTemporaryFile() as answer:
        process = subprocess.Popen(
            [shell, "-l", "-i", "-c", '/usr/bin/printenv PATH > "$CALLBOARD_PATH_FILE"'],
            env=env | {"CALLBOARD_PATH_FILE": answer.name},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            process.wait(LOGIN_PATIENCE)
        except subprocess.TimeoutExpired:
            log.warning("%s did not finish its start-up files in %d seconds.", shell, LOGIN_PATIENCE)
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        return os.fsdecode(answer.read()).strip()
    return ""
