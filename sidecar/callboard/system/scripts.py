"""Finding programs, and the small scripts that stand for one: shell scripts or, on Windows, batch files."""

import contextlib
import os
import sys
from collections.abc import Mapping
from pathlib import Path

_ROOT = Path(os.sep)
# Isolated and in UTF-8, so that no variable, folder or locale of the caller's changes what it does.
PYTHON_FLAGS = ["-I", "-Xutf8"]
OWN_COMMAND = [sys.executable, *PYTHON_FLAGS, str(Path(__file__).resolve().parents[1] / "__main__.py")]

if sys.platform == "win32":
    from callboard.system import batch

    SUFFIX = ".cmd"
    _RUNNABLE = (".com", ".exe", *batch.SUFFIXES)

    def text_of(command: list[str], comment: str, folder: Path = _ROOT) -> bytes:
        return os.fsencode(batch.forwarding(command, comment, str(folder)))

    def read(path: Path) -> tuple[list[str], str] | None:
        return batch.forwarded(_start_of(path), str(path.parent))

    def link(path: Path, script: Path) -> None:
        # A symbolic link takes a privilege.
        path.with_suffix(SUFFIX).write_bytes(text_of([str(script)], "Callboard's command line.", path.parent))

    def executable(path: Path) -> str | None:
        # npm puts a shell script with no suffix beside each shim.
        names = [path] if path.suffix.lower() in _RUNNABLE else [f"{path}{each}" for each in _RUNNABLE]
        return next(filter(os.path.isfile, map(str, names)), None)

    def variables(env: Mapping[str, str]) -> dict[str, str]:
        return {name.upper(): value for name, value in env.items()}

    def unwrapped(argv: list[str]) -> list[str]:
        found = read(Path(argv[0])) if _is_batch(argv[0]) else None
        return unwrapped([*found[0], *argv[1:]]) if found else argv

    def runnable(argv: list[str], env: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        env = variables(env)
        # Left to itself, Windows would look in the current folder, which may be anyone's repository.
        program = executable(Path(argv[0])) if is_path(argv[0]) else on_path(argv[0], env)
        if program is None:
            raise FileNotFoundError(2, "No such file or directory", argv[0])
        argv = unwrapped([program, *argv[1:]])
        if not _is_batch(argv[0]):
            return argv, env
        folder = Path(argv[0]).parent
        match batch.behind_npm_shim(_start_of(Path(argv[0])), str(folder)):
            case ["node", *words]:
                return runnable([executable(folder / "node.exe") or "node", *words, *argv[1:]], env)
            case [program]:
                return [program, *argv[1:]], env
        interpreter = [str(Path(os.environ["SYSTEMROOT"], "System32", "cmd.exe")), "/d", "/v:off", "/c"]
        return [*interpreter, "%CALLBOARD_COMMAND%"], env | {"CALLBOARD_COMMAND": batch.command_line(argv)}

    def _is_batch(program: str) -> bool:
        return program.lower().rstrip(". ").endswith(batch.SUFFIXES)

    def _start_of(path: Path) -> str:
        with contextlib.suppress(OSError), path.open("rb") as file:
            return file.read(1 << 16).decode(errors="replace")
        return ""

else:
    SUFFIX = ""

    def text_of(command: list[str], comment: str, folder: Path = _ROOT) -> bytes:
        """A script for that folder that runs this, with its own arguments after."""
        import shlex

        return os.fsencode(f'#!/bin/sh\n# {comment}\nexec {shlex.join(command)} "$@"\n')

    def read(path: Path) -> tuple[list[str], str] | None:
        """The command and the comment of what `text_of` wrote."""
        import shlex

        with contextlib.suppress(OSError, ValueError):
            _, comment, line = os.fsdecode(path.read_bytes()).split("\n", 2)
            match shlex.split(line):
                case ["exec", program, *words, "$@"]:
                    return [program, *words], comment.removeprefix("# ")
        return None

    def link(path: Path, script: Path) -> None:
        """Make `path` a command that runs the script."""
        path.symlink_to(script)

    def executable(path: Path) -> str | None:
        """The program that this path stands for, if there is one."""
        return str(path) if os.access(path, os.X_OK) and not os.path.isdir(path) else None  # noqa: PTH112

    def variables(env: Mapping[str, str]) -> dict[str, str]:
        """A copy of the environment. On Windows, where case makes no difference, names are in capitals."""
        return dict(env)

    def unwrapped(argv: list[str]) -> list[str]:
        """Replaces a script of ours by the command in it, where only a shell could run the script."""
        return argv

    def runnable(argv: list[str], env: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        """What to start so that the program gets just these arguments. Raises OSError if nothing would."""
        return argv, dict(env)


def is_path(name: str) -> bool:
    """As opposed to a name to look up."""
    return "/" in name or os.sep in name


def on_path(name: str, env: Mapping[str, str], cwd: str = os.sep) -> str | None:
    folders = filter(None, variables(env).get("PATH", os.defpath).split(os.pathsep))
    return next(filter(None, (executable(Path(cwd, folder, name)) for folder in folders)), None)
