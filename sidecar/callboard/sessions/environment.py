"""The environment that a session gets: its starter's, less what belongs to the starter's own surroundings."""

import asyncio
import contextlib
import logging
import os
import re
import shlex
import sys
import tempfile
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from string import Template
from subprocess import DEVNULL

from callboard import __version__
from callboard.harnesses.catalogue import Harness
from callboard.harnesses.spec import expanded
from callboard.install import command
from callboard.install.launcher import SESSION_VARIABLES
from callboard.system import programs, scripts, shells
from callboard.system.home import Home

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

LOGIN_TIMEOUT = 10
LOGIN_MEMORY = 5
# Before macOS 13, `env` has no -0.
_LIST_VARIABLES = (
    '/usr/bin/env -0 > "$CALLBOARD_ENV_FILE" || "$CALLBOARD_PYTHON" -I -S > "$CALLBOARD_ENV_FILE" -c '
    """'import os; os.write(1, bytes(1).join(map(b"=".join, os.environb.items())))'"""
)
_OF_THE_ASKING_SHELL = ("CALLBOARD_ENV_FILE", "CALLBOARD_PYTHON", "SHLVL", "PWD", "OLDPWD", "_")
_LIST_FUNCTIONS = {"bash": "declare -F", "zsh": "typeset +f", "ksh": "typeset +f", "fish": "functions -n"}
# As bash, zsh, dash and fish each list them.
_ALIAS = re.compile(r"(?m)^(?:alias )?([\w.-]+)[= ](.*)")


@dataclass(frozen=True, slots=True)
class Login:
    """What a login shell has once it has read the user's start-up files."""

    exports: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    functions: frozenset[str] = frozenset()


_logins: dict[frozenset[tuple[str, str]], asyncio.Future[Login]] = {}


def inherited(env: dict[str, str], markers: list[str], *, only: list[str] | None) -> dict[str, str]:
    """With `only`, nothing passes but a short list of basics and those names."""
    env = scripts.variables(env)
    passed = {
        name: value
        for name, value in env.items()
        if not (_NOT_INHERITED.fullmatch(name) or _is_marker(name, value, markers))
    }
    if only is not None:
        passed = {
            name: value for name, value in passed.items() if _CLEAN.fullmatch(name) or name in shells.BASICS
        }
        passed |= {name: env[name] for name in only if name in env}
        log.info(
            "Clean environment. Passed: %s. Left out: %s.", sorted(passed), sorted(env.keys() - passed.keys())
        )
    if sys.platform != "win32" and not (passed.get("LANG") or passed.get("LC_ALL")):
        # An editor that the Dock started has none, and programs would take our terminal for an ASCII one.
        passed["LANG"] = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
    return {name: value for name, value in passed.items() if name not in SESSION_VARIABLES} | _TERMINAL


def _is_marker(name: str, value: str, markers: list[str]) -> bool:
    return name in markers or any(fnmatchcase(f"{name}={value}", each) for each in markers if "=" in each)


def offer_the_command(home: Home, env: dict[str, str]) -> None:
    """The editor's extension alone puts no `callboard` on the PATH. Ours comes last, so any other wins."""
    path = env.get("PATH", os.defpath)
    if scripts.on_path("callboard", env) is None and os.pathsep not in str(home.state):
        env["PATH"] = f"{path}{os.pathsep}{command.folder(home)}"


async def find_program(name: str, cwd: str, env: dict[str, str]) -> str | None:
    """If only the login shell's PATH has it, that is added to `env`, as the program may need it as well."""
    if name.startswith("~/"):
        name = shells.home_in(env) + name[1:]
    if scripts.is_path(name):
        return scripts.executable(Path(cwd, name))
    if found := scripts.on_path(name, env, cwd):
        return found
    login = await _log_in(env)
    wider = {"PATH": _joined(env.get("PATH", os.defpath), login.exports.get("PATH", ""))}
    if found := scripts.on_path(name, wider, cwd) or _aliased(name, login, env | wider, cwd):
        env |= wider
    return found


def _aliased(name: str, login: Login, env: dict[str, str], cwd: str) -> str | None:
    """Only an alias for a bare program counts. Flags in it would get past our limits on flags."""
    try:
        (program,) = shlex.split(" ".join(shlex.split(login.aliases.get(name, ""))))
    except ValueError:
        return None
    program = expanded(Template(program).safe_substitute(env | login.exports), env)
    is_path = scripts.is_path(program)
    return scripts.executable(Path(cwd, program)) if is_path else scripts.on_path(program, env, cwd)


async def cure_for_missing(name: str, harness: Harness, env: dict[str, str]) -> str:
    """What to tell a person whose program `find_program` did not find."""
    usual = (
        f"Install it with `{harness.spec.install}`." if harness.spec.install else "Check its name and path."
    )
    return await cure_if_only_in_shell(name, harness, env) or usual


async def cure_if_only_in_shell(name: str, harness: Harness, env: dict[str, str]) -> str | None:
    login = Login() if scripts.is_path(name) else await _log_in(env)
    if name not in login.aliases and name not in login.functions:
        return None
    what = "an alias" if name in login.aliases else "a function"
    setting = (
        f"Set `command` under [harness.{harness.id}] in config.toml to the program and flags that it runs."
    )
    cure = setting if harness.id else "Give the program that it runs."
    return f"It is {what} that only your shell knows. {cure}"


def _joined(*paths: str) -> str:
    return os.pathsep.join(
        dict.fromkeys(folder for path in paths for folder in path.split(os.pathsep) if folder)
    )


async def login_environment(env: dict[str, str]) -> dict[str, str]:
    """`env` with all that the login shell exports, for a caller that has not logged in."""
    exports = (await _log_in(env)).exports
    return env | exports | {"PATH": _joined(exports.get("PATH", ""), env.get("PATH", os.defpath))}


async def _log_in(env: dict[str, str]) -> Login:
    """Look-ups that come together share one shell. A shell passes on what it got, so they must agree."""
    if not shells.HAS_LOGIN:
        return Login()
    key, loop = frozenset(env.items()), asyncio.get_running_loop()
    if key not in _logins:
        _logins[key] = asyncio.ensure_future(
            asyncio.to_thread(_ask_login_shell, shells.user_shell(env), dict(env))
        )
        loop.call_later(LOGIN_MEMORY, _logins.pop, key)
    return await asyncio.shield(_logins[key])


def _ask_login_shell(shell: str, env: dict[str, str]) -> Login:
    # Interactive, because most people set PATH in an rc file; into a file, because rc files chatter.
    with contextlib.suppress(OSError, ValueError), tempfile.TemporaryDirectory() as folder:
        answers = [Path(folder, name) for name in ("env", "env.aliases", "env.functions")]
        for answer in answers:
            answer.touch()
        script = f'{_LIST_VARIABLES}; alias > "$CALLBOARD_ENV_FILE.aliases"'
        if list_functions := _LIST_FUNCTIONS.get(Path(shell).name):
            script += f'; {list_functions} > "$CALLBOARD_ENV_FILE.functions"'
        env = env | {"CALLBOARD_ENV_FILE": str(answers[0]), "CALLBOARD_PYTHON": sys.executable}
        try:
            argv = [shell, "-l", "-i", "-c", script]
            programs.run(argv, env=env, timeout=LOGIN_TIMEOUT, stdout=DEVNULL, stderr=DEVNULL)
        except TimeoutError:
            log.warning("%s did not finish its start-up files in %d seconds.", shell, LOGIN_TIMEOUT)
        variables, aliases, functions = (os.fsdecode(answer.read_bytes()) for answer in answers)
        pairs = (each.partition("=") for each in variables.split("\0"))
        return Login(
            {name: value for name, _, value in pairs if name and name not in _OF_THE_ASKING_SHELL},
            dict(_ALIAS.findall(aliases)),
            frozenset(line.rpartition(" ")[2] for line in functions.splitlines()),
        )
    return Login()
