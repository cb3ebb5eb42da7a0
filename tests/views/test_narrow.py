"""At 240 pixels a view needs no second row for its tabs, and no scrolling sideways."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.editor


def test_the_boards_tabs_share_one_row(show):
    tabs = show("board", width=240).main.get_by_role("tab")
    expect(tabs).to_have_count(4)
    assert len({tab.bounding_box()["y"] for tab in tabs.all()}) == 1


def test_the_recap_shows_every_figure(show, board):
    session = board.extra("A title of several words")
    for state in ("working", "idle"):
        session.report(state)
        board.wait(session.id, state)
    row = show("recap", width=240).main.get_by_role("row").filter(has_text="A title")
    expect(row).to_be_visible()
    assert (
        max(box["x"] + box["width"] for box in (cell.bounding_box() for cell in row.locator("td").all()))
        < 240
    )
