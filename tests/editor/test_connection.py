"""A window finds the sidecar, finds it again, and says so honestly when it can't."""

import sys
import sysconfig

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.editor


def test_a_shutdown_is_respected_until_somebody_starts_the_sidecar(window, board, programs):
    program = programs("leftover")
    card = window.card(program.id)
    expect(card).to_be_visible()
    board.json("shutdown", "--force")
    expect(window.board).to_contain_text("Callboard was shut down")
    expect(card).to_contain_text("Out of date")
    expect(window.status).to_contain_text("not running")

    # Nothing announces that nothing happened. This is twice as long as a window takes to replace a dead one.
    window.page.wait_for_timeout(4000)
    assert board.pid() is None
    window.board.get_by_role("button", name="Start").click()
    expect(card).to_contain_text("leftover")
    expect(card).not_to_contain_text("Out of date")

    board.json("shutdown")
    expect(window.status).to_contain_text("not running")
    newcomer = programs("started elsewhere")
    expect(window.card(newcomer.id)).to_be_visible()


def test_a_window_whose_extension_was_deleted_by_an_update_still_starts_the_sidecar(editor, window, board):
    [bundle] = (editor.root / "extensions").glob("callboard.callboard-*/dist/python")
    board.json("shutdown")
    expect(window.status).to_contain_text("not running")
    aside = bundle.rename(editor.root / "aside")
    try:
        window.board.get_by_role("button", name="Start").click()
        expect(window.board).to_contain_text("No sessions yet")
        assert board.pid() is not None
    finally:
        aside.rename(bundle)


def test_without_a_usable_python_the_board_says_what_is_wrong_and_recovers(editor, window, board):
    [manifest] = (editor.root / "extensions").glob("callboard.callboard-*/dist/python/bundle.json")
    board.json("shutdown")
    expect(window.status).to_contain_text("not running")

    editor.configure({"callboard.pythonPath": "/no/such/python"})
    expect(window.board).to_contain_text("/no/such/python does not exist")
    expect(window.board).to_contain_text("callboard.pythonPath")
    window.run("Callboard: New Shell")
    expect(
        window.toast("Callboard needs Python").filter(has=window.page.locator(".codicon-error"))
    ).to_be_visible()
    expect(window.tabs).to_have_count(0)

    whole = manifest.read_text()
    manifest.write_text(whole.replace(f'"{sysconfig.get_python_version()}":', '"3.99":'))
    try:
        editor.configure({"callboard.pythonPath": sys.executable})
        expect(window.board).to_contain_text("has libraries only for Python")
    finally:
        manifest.write_text(whole)
    window.board.get_by_role("button", name="Try Again").click()
    expect(window.board).to_contain_text("No sessions yet")


def test_only_a_person_undoes_an_uninstall(window, board):
    board.json("shutdown")
    (mark := board.callboard_home / "state" / "uninstalled").touch()
    window.reload()
    expect(window.board).to_contain_text("Callboard was uninstalled")
    assert board.pid() is None
    window.board.get_by_role("button", name="Start").click()
    expect(window.board).to_contain_text("No sessions yet")
    assert not mark.exists()
