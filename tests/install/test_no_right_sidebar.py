"""An editor that, like Cursor, takes no extension's views into its right sidebar."""

import json

import pytest
from playwright.sync_api import expect

from support import extension
from support.editor_setup import editors_board, running_editor

pytestmark = pytest.mark.editor


def test_the_session_view_goes_under_the_board(model, monkeypatch):
    def lay_out(extensions, real=extension.lay_out):
        file = real(extensions).parents[1] / "package.json"
        manifest = json.loads(file.read_text())
        del manifest["contributes"]["viewsContainers"]["secondarySidebar"]
        file.write_text(json.dumps(manifest))

    monkeypatch.setattr(extension, "lay_out", lay_out)
    with editors_board(model) as board, running_editor(board) as editor:
        window = editor.open(board.project)
        titles = window.page.locator(".part.sidebar .pane-header:visible .title")
        expect(titles).to_have_text(["Board", "Session"])
        board.close()
