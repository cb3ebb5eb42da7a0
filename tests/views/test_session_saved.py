"""The Session view keeps what was typed and opened, also when its session ends or goes."""

import pytest
from playwright.sync_api import expect

from support.board import eventually
from support.transcripts import Transcript

pytestmark = pytest.mark.editor


def test_an_ended_sessions_draft_stays_in_its_box_and_is_not_sent(show, board):
    session = board.extra("ending")
    view = show("session", selected=session.id)
    reply = view.main.get_by_role("textbox", name="Reply")
    reply.fill("half a")
    board.call("stop", session=session.id)
    expect(view.main).to_contain_text("This session has ended. Your draft is kept.")
    view.keyboard.type(" thought\n")
    view.load()
    expect(reply).to_have_value("half a thought")
    expect(view.main.get_by_role("button", name="Resume")).to_be_visible()
    assert "send" not in [name for name, *_ in view.requests]


def test_a_session_that_is_gone_is_named_and_its_draft_can_go_to_another(show, board):
    gone, other = board.extra("doomed"), board.extra("other")
    view = show("session", selected=gone.id)
    reply = view.main.get_by_role("textbox", name="Reply")
    reply.fill("two\nlines")
    for verb in ("stop", "rm"):
        board.call(verb, session=gone.id)
    view.load()
    expect(view.main).to_contain_text("“doomed” is no longer on the Board")
    draft = view.main.get_by_role("group", name="Draft for “doomed”")
    expect(draft).to_contain_text("two\nlines")

    view.set_window_state(selected=other.id)
    reply.fill("mine")
    expect(draft).to_be_hidden()
    view.main.get_by_text("1 unsent draft").click()
    draft.get_by_role("button", name="Move to the Reply Box").click()
    expect(reply).to_have_value("mine\n\ntwo\nlines")
    expect(draft).to_have_count(0)


@pytest.mark.agents
def test_filters_earlier_steps_opened_steps_more_and_the_position_are_saved(show, board, model):
    past = Transcript(board.home, board.project)
    past.write(past.prompt("Go"), past.command("long", "start " + "word " * 20_000 + "the very end"))
    past.write(*(past.creates(f"{board.project}/page{number}.html", "<p>") for number in range(55)))
    past.write(past.reply("Done"))
    session = board.start_agent("claude", model, args=("--resume", past.id))
    board.row(session, lambda row: row["work"]["counts"]["tools"] == 56)
    view = show("session", selected=session)
    timeline, made = (view.main.get_by_role("region", name=name) for name in ("Timeline", "What it made"))
    made.get_by_role("button", name="more").click()
    things = made.locator(".line").count()
    assert things > 8
    timeline.get_by_role("button", name="Tools").click()
    timeline.get_by_role("button", name="Show earlier").click()
    timeline.get_by_role("button", name="long").click()
    timeline.get_by_role("button", name="Clipped").click()
    expect(timeline).to_contain_text("the very end")
    step = timeline.locator(".step", has_text="page20.html")
    step.evaluate("step => step.scrollIntoView()")
    anchor = step.get_attribute("data-anchor")
    eventually(
        lambda: step.is_visible() and anchor in str(view.saved.get(f"{session} scroll")), "the position"
    )

    view.load()
    expect(timeline.get_by_role("button", name="Tools")).to_have_attribute("aria-pressed", "true")
    expect(timeline.locator(".step")).to_have_count(56)
    expect(timeline).to_contain_text("the very end")
    expect(made.locator(".line")).to_have_count(things)
    eventually(lambda: abs(step.bounding_box()["y"]) < 2, "the same position")


def test_a_task_that_is_not_begun_is_as_large_as_the_others(show, board):
    session = board.extra("planner").id
    view = show("session", selected=session)
    tasks = [{"text": status, "status": status} for status in ("done", "pending")]
    view.sessions[session] = {"checklist": tasks}
    for index in range(2):
        expect(view.main.locator(".items li").nth(index)).to_have_css("font-size", "13px")
