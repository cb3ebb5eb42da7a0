"""What `uninstall` leaves: the user's data, and what only they can remove."""

import contextlib
import os
import shlex
import sys
from pathlib import Path
from typing import TypedDict

from callboard.install import versions
from callboard.system import scripts
from callboard.system.files import for_json
from callboard.system.home import Home
from callboard.upkeep import stored

START_UP_FILES = (".bashrc", ".bash_profile", ".zshrc", ".config/fish/config.fish")


class Leftover(TypedDict):
    kind: str
    path: str
    about: str


def data(home: Home) -> list[Leftover]:
    state = "Sessions with their output, the timeline, the index of history, projects and hosts."
    places = [
        ("config", home.config, "Your settings."),
        ("personas", home.config.with_name("personas"), "Your personas."),
        ("state", home.state, state),
        ("secret", home.state / "linear.json", "Your Linear key."),
        ("accounts", home.state.with_name("accounts"), "Logins and conversations of the accounts you added."),
        ("logs", home.logs, "Logs."),
    ]
    places += [("worktree", top, _about_worktree(top)) for top in _worktrees(home)]
    return [
        Leftover(kind=kind, path=for_json(path), about=about) for kind, path, about in places if path.exists()
    ]


def _worktrees(home: Home) -> list[Path]:
    """The worktrees that Callboard made, in its own folder or in one that a project named."""
    saved = stored.read(home)
    folders = [Path(each["worktrees"]) for each in saved.projects if each.get("worktrees")]
    places = [record.get("place", {}) for record in saved.sessions]
    elsewhere = [top for folder in folders for top in folder.glob("*/*/")]
    elsewhere += [Path(place["worktree"]) for place in places if place.get("worktree")]
    made = [top for top in elsewhere if (git := _git_folder(top)) and (git / "callboard.json").exists()]
    return sorted(
        {top.resolve() for top in (*home.worktrees.glob("*/*/"), *home.data.glob("worktrees/*/*/"), *made)}
    )


def _git_folder(top: Path) -> Path | None:
    with contextlib.suppress(OSError):
        return top / os.fsdecode((top / ".git").read_bytes().removeprefix(b"gitdir: ").rstrip(b"\r\n"))
    return None


def _about_worktree(top: Path) -> str:
    git = _git_folder(top)
    if git is None or not git.is_dir():
        return "A worktree whose repository is gone. Its files may be the only copy."
    repository = for_json(git.resolve().parents[1]).removesuffix(f"{os.sep}.git")
    return f"A worktree of {repository}. `git worktree remove` deletes it, with its ignored files."


def left_to_do(home: Home, edited: list[Path]) -> list[str]:
    steps = ["If an editor has the extension, callboard.callboard, uninstall it there."]
    if command := _removing_the_package(home):
        steps.append(f"Remove this command with `{command}`.")
    steps += [
        f"{for_json(path)} is not as Callboard printed it, so it is yours to remove." for path in edited
    ]
    for path in (Path.home() / name for name in START_UP_FILES):
        with contextlib.suppress(OSError):
            if path.is_file() and b"callboard completion" in path.read_bytes():
                steps.append(f"Take `callboard completion` out of {for_json(path)}.")
    if hosts := ", ".join(stored.read(home).hosts):
        steps.append(f"Callboard and its sessions go on running on {hosts}. Run `callboard uninstall` there.")
    return steps


def _removing_the_package(home: Home) -> str:
    """The command that removes this install. It is empty for a copy that Callboard unpacked itself."""
    if any(versions.runs_from(copy, scripts.OWN_COMMAND) for copy in versions.installed(home)):
        return ""
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return "pipx uninstall callboard"
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return "uv tool uninstall callboard"
    python = f'"{sys.executable}"' if sys.platform == "win32" else shlex.quote(for_json(Path(sys.executable)))
    return f"{python} -m pip uninstall callboard"
