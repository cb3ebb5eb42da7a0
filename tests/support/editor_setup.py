"""An editor with the extension, and its user, for the tests and the benchmark."""

import contextlib
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Error, sync_playwright

from support import agents, extension, no_checkout
from support.board import CLI
from support.editor import Editor
from support.editor_board import EditorBoard
from support.model import Model
from support.tools import need


@contextlib.contextmanager
def editors_board(model: Model | None = None) -> Iterator[EditorBoard]:
    """Its user has Python, and with a model also Claude Code, but no other harness."""
    claude = model and need("claude")
    # Short, because the editor's own sockets go in here.
    board = EditorBoard(Path(tempfile.mkdtemp(prefix="editor-", dir="/tmp")).resolve())
    programs = board.home / "bin"
    programs.mkdir()
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    # With one of their own, they are not offered the command.
    (programs / "callboard").symlink_to(CLI)
    if claude:
        (programs / "claude").symlink_to(claude)
        board.env |= agents.prepare("claude", board.home, board.project, model).env
    board.env |= {"PATH": f"{programs}:/usr/bin:/bin", "TMPDIR": str(board.root)}
    # The editor takes its environment from a login shell, and /etc/profile starts PATH afresh.
    (board.home / ".profile").write_text(f"PATH={board.env['PATH']}\n")
    try:
        yield board
    finally:
        board.close()
        shutil.rmtree(board.root, ignore_errors=True)


@contextlib.contextmanager
def running_editor(board: EditorBoard, vsix: Path | None = None) -> Iterator[Editor]:
    """With a VSIX it is as on a user's machine: that is installed, and the checkout is out of reach."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=need("chromium"),
            env={"HOME": str(board.home)},
            args=["--disable-gpu"],
            ignore_default_args=["--hide-scrollbars"],
        )
        # As if it had been opened from inside some session. The extension must not act as that one.
        inherited = {"CALLBOARD_SESSION_ID": "long-gone", "CALLBOARD_TOKEN": "long-gone"}
        editor = Editor(board.root, board.env | inherited, browser, no_checkout.prefix() if vsix else [])
        if vsix:
            editor.install(vsix)
        else:
            extension.lay_out(board.root / "extensions")
        editor.serve()
        try:
            yield editor
        except Exception as failure:
            for window in editor.windows:
                with contextlib.suppress(Error):
                    failure.add_note(window.describe())
            raise
        finally:
            editor.quit()
