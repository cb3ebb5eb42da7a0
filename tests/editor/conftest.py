"""One editor and one window serve all these tests, since each takes many seconds to start."""

import contextlib
import shutil
from collections.abc import Callable, Iterator

import pytest
from playwright.sync_api import Error, expect

from support import sshd
from support.board import eventually
from support.editor import Editor, Window
from support.editor_board import EditorBoard
from support.editor_setup import editors_board, running_editor
from support.model import Model
from support.programs import ScriptedProgram
from support.sharing import shared
from support.tools import ROOT


@pytest.fixture(scope="package")
def model() -> Iterator[Model]:
    with Model() as server:
        yield server


@pytest.fixture(scope="package")
def board(model: Model) -> Iterator[EditorBoard]:
    with editors_board(model) as board:
        yield board
        board.close()
        assert "Traceback" not in board.log()


@pytest.fixture(scope="package")
def editor(board: EditorBoard) -> Iterator[Editor]:
    # Playwright keeps an event loop running, so it must be gone before the tests of other folders run.
    with running_editor(board) as editor:
        yield editor


@pytest.fixture(scope="package")
def shared_sessions() -> set[str]:
    """The ids of the sessions that stay from one test of a class to the next."""
    return set()


def first_window(editor: Editor, board: EditorBoard) -> Window:
    if not editor.windows:
        # After a failure, it comes back with the editors that the last one had.
        editor.open(board.project).tidy()
    return editor.windows[0]


@pytest.fixture
def window(
    editor: Editor, board: EditorBoard, shared_sessions: set[str], request: pytest.FixtureRequest
) -> Iterator[Window]:
    """A window with the default settings. Its Board is empty, but for the shared sessions."""
    if "second" not in request.fixturenames:
        for extra in editor.windows[1:]:
            extra.close()
    window = first_window(editor, board)
    # A window that has just closed, or has yet to find a new sidecar, would lose a tab or a notice.
    eventually(lambda: len(board.call("tree")["windows"]) == len(editor.windows), "the sidecar's windows")
    # The Board remembers its tab, also into a new window.
    window.board.get_by_role("tab", name="Sessions").dispatch_event("click")
    if shared_sessions:
        expect(window.board.get_by_role("article")).to_have_count(len(shared_sessions))
    else:
        expect(window.board).to_contain_text("No sessions yet")
    yield window

    editor.configure({})
    board.clear(but=shared_sessions)
    for remaining in editor.windows:
        remaining.tidy()


@pytest.fixture
def second(editor: Editor, window: Window) -> Window:
    """Another window, on another folder. It stays for as long as one test after another wants it."""
    return editor.windows[1] if len(editor.windows) > 1 else editor.open(editor.root / "other")


@pytest.fixture
def programs(board: EditorBoard, window: Window) -> Callable[[str], ScriptedProgram]:
    return lambda name: ScriptedProgram(board, "--name", name)


@pytest.fixture
def claude(board: EditorBoard, window: Window) -> str:
    """The id of a Claude Code that is ready for a prompt, and has no tab."""
    return start_claude(board)


@shared
def shared_claude(editor: Editor, board: EditorBoard, shared_sessions: set[str]) -> Iterator[str]:
    """Like `claude`, but one for all the tests of a class. They must not leave a tab open on it."""
    # The extension starts the sidecar, and would replace one that was there before it.
    first_window(editor, board)
    shared_sessions.add(session := start_claude(board))
    yield session
    shared_sessions.clear()
    board.clear()


def start_claude(board: EditorBoard) -> str:
    return board.wait(board.start("claude", "--", "--permission-mode", "manual"), "idle")["id"]


@pytest.fixture
def box(board: EditorBoard, window: Window) -> Iterator[sshd.Machine]:
    """A machine that the board's ssh knows, and that is not on its list of hosts."""
    path, ssh = board.env["PATH"], sshd.Client(board)
    board.env["PATH"] = path
    (on_path := board.home / "bin" / "ssh").symlink_to(ssh.folder / "bin" / "ssh")
    ssh.know("box", machine := sshd.machine_in(board.root / "box"))
    yield machine
    board.run("hosts", "rm", "box")
    machine.close()
    on_path.unlink()
    for folder in (ssh.folder, machine.board.root):
        shutil.rmtree(folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Function):
    """A failed test leaves a picture and a description of each window, and the next test gets new windows."""
    report = yield
    if report.failed and (editor := item.funcargs.get("editor")):
        for number, window in enumerate(list(editor.windows), 1):
            with contextlib.suppress(Error):
                window.page.screenshot(path=ROOT / "test-results" / f"{item.name}-{number}.png")
                report.sections.append((f"Window {number} at the failure", window.describe()))
            with contextlib.suppress(Error):
                window.close()
    return report
