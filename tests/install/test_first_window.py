"""The first window of an editor whose own AI features are off, with the right sidebar as it comes."""

import pytest
from playwright.sync_api import expect

from support.editor import QUIET_EDITOR
from support.editor_setup import editors_board, running_editor

pytestmark = pytest.mark.editor


def test_the_right_sidebar_has_the_session_view_and_no_empty_chat(monkeypatch):
    monkeypatch.delitem(QUIET_EDITOR, "workbench.secondarySideBar.defaultVisibility")
    with editors_board() as board, running_editor(board) as editor:
        expect(editor.open(board.project).webview("session")).to_contain_text("Select a card")
        board.close()
