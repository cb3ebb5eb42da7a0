"""What was typed, chosen or opened on the Board is still there in its next page."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.editor


def test_a_folded_group_stays_folded(show, board):
    view = show("board")
    session = board.extra("one")
    view.card(session.id).click()
    assert view.requested("select", session.id, True)
    view.main.locator(".header").click()
    view.load()
    expect(view.main.locator(".header")).to_have_attribute("aria-expanded", "false")
    expect(view.card(session.id)).to_have_count(0)
