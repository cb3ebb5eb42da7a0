"""A view alone starts in a moment, where the editor takes many seconds. One sidecar serves all."""

import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, sync_playwright

from support.editor_board import EditorBoard
from support.editor_setup import editors_board
from support.tools import ROOT, need
from support.view import View


@pytest.fixture(scope="package")
def bundle(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("bundle")
    subprocess.run(["node", "extension/bundle.mjs", folder], cwd=ROOT, check=True)
    return folder


@pytest.fixture(scope="package")
def board() -> Iterator[EditorBoard]:
    with editors_board() as board:
        yield board
        board.close()
        assert "Traceback" not in board.log()


@pytest.fixture(scope="package")
def browser(board: EditorBoard) -> Iterator[Browser]:
    # Playwright keeps an event loop running, so it must be gone before the tests of other folders run.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=need("chromium"), env={"HOME": str(board.home)}, args=["--disable-gpu"]
        )


@pytest.fixture
def show(browser: Browser, bundle: Path, board: EditorBoard) -> Iterator[Callable[..., View]]:
    """Opens "board", "session" or "recap". More keywords set the window's state, such as `selected`."""
    views: list[View] = []

    def show(name: str, width: int = 300, **window_state: object) -> View:
        views.append(view := View(browser, bundle, board, name, width))
        view.set_window_state(**window_state)
        view.load()
        return view

    yield show
    for view in views:
        view.page.context.close()
    board.clear()
    assert [error for view in views for error in view.errors] == []
