"""The user's keys, editing mode and transcript, as the Claude Code of one session has them now."""

import contextlib
from pathlib import Path

import psutil

from callboard.harnesses import flags
from callboard.harnesses.claude import instructions
from callboard.harnesses.claude.keys import Keymap
from callboard.harnesses.session_handle import SessionHandle
from callboard.harnesses.spec import Spec
from callboard.system import trees


def keymap(spec: Spec, session: SessionHandle) -> Keymap:
    """It reloads the file when that changes, so we read it each time."""
    env, argv = _surroundings(session)
    folder = spec.account_folder(env, session.record.cwd)
    is_ignored = flags.has(argv, "--safe-mode") or env.get("CLAUDE_CODE_SAFE_MODE") == "1"
    return Keymap(folder / "keybindings.json" if folder and not is_ignored else None)


def uses_vim(spec: Spec, session: SessionHandle) -> bool:
    if "-- INSERT --" in session.record.state.look.last_lines:
        return True
    # A status line can hide that mark.
    cwd = Path(session.record.cwd)
    folder = spec.account_folder(_surroundings(session)[0], str(cwd)) or cwd
    return instructions.settings_in(folder, cwd).get("editorMode") == "vim"


def transcript(spec: Spec, session: SessionHandle) -> Path | None:
    """Without hooks, nothing names it."""
    if named := session.record.memo.get("transcript"):
        return Path(named)
    folder = spec.account_folder(_surroundings(session)[0], session.record.cwd)
    conversation = session.record.state.facts.conversation_id
    return next(folder.glob(f"projects/*/{conversation}.jsonl"), None) if folder and conversation else None


def _surroundings(session: SessionHandle) -> tuple[dict[str, str], list[str]]:
    """The environment and the command line that it really has, also where a shell started it."""
    record = session.record
    with contextlib.suppress(psutil.Error):
        if pid := session.pid:
            process = psutil.Process(pid)
            return trees.environment(process), trees.command_line(process)
    return record.launch.account, record.lifetime.args
