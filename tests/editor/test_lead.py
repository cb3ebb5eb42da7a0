"""The Lead tab, with the real Claude Code."""

import pytest
from playwright.sync_api import expect

from support.model import Call, Reply

pytestmark = [pytest.mark.editor, pytest.mark.agents]


@pytest.fixture(autouse=True)
def no_turn_is_left(window, board):
    yield
    board.call("lead/clear", cwd=str(board.project))


def test_the_lead_streams_and_an_action_waits_for_confirm_on_any_tab(window, board, model):
    def start(name):
        return Call("mcp__callboard__start", {"name": name, "args": ["cat"]})

    looking = Reply("Nothing is **stuck**. <b>Plain</b>", (Call("mcp__callboard__ls", {}),))
    prompt = model.script("lead", looking, start("first"), start("second"), Reply("Never said", hold="lead"))
    view = window.board
    view.get_by_role("tab", name="Lead").click()
    expect(view).to_contain_text("It changes nothing until you confirm")
    view.get_by_label("Ask the Lead").fill(prompt)
    window.keyboard.press("Enter")
    expect(view.get_by_role("log")).to_contain_text("Nothing is stuck. <b>Plain</b>")
    expect(view.locator(".ask")).to_contain_text("name: first")
    expect(window.status).to_have_text("1 needs you")
    expect(window.toast("Lead of")).to_be_visible()
    view.get_by_role("button", name="Decline").click()
    expect(view.locator(".ask")).to_contain_text("name: second")

    view.get_by_role("tab", name="Sessions").click()
    assert [row["scope"] for row in board.sessions()] == ["lead"]
    view.locator('.row[data-group="move"]').get_by_role("button", name="Confirm").click()
    model.wait_held("lead")
    assert [row["name"] for row in board.sessions()] == ["second"]

    view.get_by_role("tab", name="Lead").click()
    expect(view.locator(".action summary")).to_have_text(
        ["Declined: “start” as first", "Done: “start” as second"]
    )
    view.get_by_role("button", name="Stop").click()
    expect(view).to_contain_text("You interrupted the turn.")
    view.get_by_role("button", name="Clear the Conversation").click()
    view.get_by_role("button", name="Clear", exact=True).click()
    expect(view).to_contain_text("It changes nothing until you confirm")
    view.get_by_role("tab", name="Sessions").click()


def test_the_conversation_comes_back_where_it_was_left_until_a_new_prompt(window, board, model):
    prompt = model.script("long", Reply("\n\n".join(f"Point {number}." for number in range(99))))
    view = window.board
    view.get_by_role("tab", name="Lead").click()
    view.get_by_label("Ask the Lead").fill(prompt)
    window.keyboard.press("Enter")
    expect(view.get_by_text("Point 98.")).to_be_in_viewport()
    expect(view.get_by_role("button", name="Send")).to_be_visible()
    view.get_by_text("Point 20.").evaluate(
        """point => new Promise(done => {
            addEventListener("scrollend", done, true);
            point.scrollIntoView();
        })"""
    )
    for tab in ("Sessions", "Lead"):
        view.get_by_role("tab", name=tab).click()
    expect(view.get_by_text("Point 20.")).to_be_in_viewport()
    view.get_by_label("Ask the Lead").fill("do say The latest")
    window.keyboard.press("Enter")
    expect(view.get_by_text("The latest", exact=True)).to_be_in_viewport()
    view.get_by_role("tab", name="Sessions").click()
