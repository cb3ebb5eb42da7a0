"""The Session view: what came of a turn, and the reply box."""

import base64
import contextlib
import io
import itertools
import json
import re
import threading

import pytest
from PIL import Image
from playwright.sync_api import Error, expect

from support import dictation, work
from support.board import eventually, is_running
from support.model import Call
from support.pages import serious_findings, sticking_out

pytestmark = pytest.mark.editor

PAGE = '<p id="x">as written</p><script>x.textContent = "rewritten"</script>'
COPY_IMAGE = """async data => {
    const image = new Blob([Uint8Array.from(atob(data), byte => byte.charCodeAt(0))], {type: "image/png"});
    await navigator.clipboard.write([new ClipboardItem({"image/png": image})]);
}"""
# Its age may tick.
WATCH = """card => {
    window.touches = [];
    const counts = ({target}) => !target.parentElement.closest("time");
    const everything = {subtree: true, childList: true, attributes: true, characterData: true};
    const name = ({type, target, attributeName}) => `${type} ${target.className} ${attributeName}`;
    const note = records => touches.push(...records.filter(counts).map(name));
    new MutationObserver(note).observe(card, everything);
}"""


def page_with(window, selector):
    """The inside of the webview that has this."""
    for frame in window.page.frames:
        with contextlib.suppress(Error):  # That of a tab which has just been closed.
            if frame.parent_frame and frame.locator(selector).count():
                return frame
    return None


def reply_in_tab(window):
    page = eventually(lambda: page_with(window, '[data-in="tab"] .reply'), "the tab")
    return page.get_by_role("textbox", name="Reply")


@pytest.mark.agents
def test_a_turn_shows_its_files_tests_and_steps_and_a_reply_carries_an_image_and_a_file(
    window, board, model, claude
):
    board.call("send", session=claude, text=work.prepare(board, model, "claude"))
    work.allow_all(board, claude)
    (board.project / "page.html").write_text(PAGE)
    (board.project / "notes.md").write_text("# Noted\n")
    window.inspect(claude)
    view = window.session
    news, timeline, made = (
        view.get_by_role("region", name=name) for name in ("Since you", "Timeline", "What it made")
    )
    expect(news).to_contain_text(work.WORDS)
    expect(news).to_contain_text("sh test.shfailed, exit 3")
    expect(window.card(claude).locator(".chip")).to_contain_text(["#412", "+1 −0", "Tests failed"])
    expect(made.locator(".line")).to_have_text(["#412 Fix it", "page.html"])
    expect(timeline.locator(".step")).to_have_count(6)
    timeline.get_by_role("button", name="Failures 1").click()
    expect(timeline.locator(".step")).to_have_count(1)
    timeline.get_by_role("button", name="sh test.sh").click()
    expect(timeline).to_contain_text("1 failed")
    assert serious_findings(view) == []

    news.get_by_role("button", name="page.html").click()
    expect(window.page.locator(".editor-instance .view-lines")).to_contain_text("+<p>hello</p>")
    window.close_tab("page.html.diff")
    made.get_by_role("button", name="page.html").click()
    preview = eventually(lambda: page_with(window, "#x"), "the preview")
    expect(preview.locator("#x")).to_have_text("as written")
    window.close_tab("page.html")
    window.run("Callboard: Search Sessions and Conversations…")
    window.picker.wait_until_it_asks("Search sessions")
    window.picker.fill("page.html")
    window.choices.filter(has=window.page.locator(".codicon-package"), has_text="page.html").click()
    window.close_tab("page.html")

    Image.new("RGB", (1200, 800), "teal").save(image := io.BytesIO(), "PNG")
    reply = view.get_by_role("textbox", name="Reply")
    reply.click()
    window.page.evaluate(COPY_IMAGE, base64.b64encode(image.getvalue()).decode())
    window.keyboard.press("Control+V")
    expect(view.locator(".pasted img")).to_have_js_property("naturalWidth", 192)
    words = "&#x202E; <b>x</b> " + "W" * 5000
    prompt = model.script("notes", Call("Write", {"file_path": "later.txt", "content": "later\n"}), words)
    window.keyboard.type(f"{prompt} about @otesmd")
    expect(view.get_by_role("option")).to_have_text(["notes.md"])
    assert serious_findings(view) == []
    window.keyboard.press("Enter")
    expect(reply).to_have_value(f"{prompt} about @notes.md ")
    window.keyboard.press("Enter")
    assert '"type": "image"' in json.dumps(model.wait_for("about @notes.md").body["messages"])
    expect(view.locator(".pasted")).to_have_count(0)
    expect(view.get_by_role("group", name="Attachments").first).to_be_visible()

    view.locator('[data-choice="allow"]').click()
    expect(news).to_contain_text("\\u202e <b>x</b> WWW")
    expect(news.locator(".line")).to_have_text([re.compile("later.txt")])
    assert sticking_out(view) == []
    view.get_by_role("group", name="Attachments").get_by_role("button", name="notes.md").click()
    expect(eventually(lambda: page_with(window, "h1#noted"), "the preview").locator("h1")).to_have_text(
        "Noted"
    )
    window.close_tab("notes.md")


def test_typing_and_a_selection_outlast_a_storm_that_touches_only_its_own_cards(window, board):
    calm, mine, *others = (board.extra(f"session {number}") for number in range(12))
    for each in (calm, mine, *others):
        each.report("working", "Starting out")
    window.inspect(mine.id)
    view, reply = window.session, window.session.get_by_role("textbox", name="Reply")
    expect(window.card(others[-1].id)).to_contain_text("Starting out")
    window.take_hands_off()
    window.card(calm.id).evaluate(WATCH)
    over = threading.Event()

    def storm():
        for number in itertools.count():
            for each in (mine, *others):
                each.report("working", f"Step {number}", progress=number % 100)
            if over.wait(0.1):
                return

    weather = threading.Thread(target=storm)
    weather.start()
    try:
        reply.click()
        window.keyboard.type("the quick fox jumps", delay=20)
        for key in ["ArrowLeft"] * 10:
            window.keyboard.press(key)
        window.keyboard.type(" brown", delay=20)
        window.keyboard.press("Shift+Home")
        expect(view.locator(".chip")).not_to_have_text(view.locator(".chip").inner_text())
    finally:
        over.set()
        weather.join()
    expect(reply).to_have_value("the quick brown fox jumps")
    expect(reply).to_be_focused()
    assert reply.evaluate("box => [box.selectionStart, box.selectionEnd]") == [0, 15]
    expect(window.card(others[0].id)).to_contain_text("Step")
    assert window.board.evaluate("() => touches") == []


def test_a_draft_is_dictated_and_outlives_a_refusal_a_tab_and_a_reload_and_so_does_the_badge(window, board):
    first, second = board.extra("first"), board.extra("second")
    first.report("blocked", "A dialog is open")
    window.inspect(first.id)
    view = window.session
    reply = view.get_by_role("textbox", name="Reply")
    # It takes no pastes, so two lines are refused.
    first.report("idle")
    expect(view.get_by_role("button", name="Send", exact=True)).to_be_visible()
    reply.fill("a\ndraft")
    reply.press("Enter")
    expect(view.get_by_role("alert")).to_contain_text("takes no pastes")
    expect(reply).to_have_value("a\ndraft")
    reply.fill("a draft")
    first.report("blocked", "A dialog is open")
    expect(window.card(first.id)).to_contain_text("A dialog is open")
    expect(view.get_by_role("button", name="Dictate")).to_have_count(0)

    programs = board.home / "bin"
    installed = dictation.install(programs, board.callboard_home, "said aloud")
    try:
        window.card(second.id).locator("header").click()
        expect(reply).to_have_value("")
        window.keyboard.press("ArrowUp")
        window.keyboard.press("ArrowUp")
        expect(reply).to_have_value("a draft")
        window.keyboard.press("End")
        expect(window.card(second.id)).to_be_focused()
        expect(reply).to_have_value("")
        reply.fill("typed and")
        view.get_by_role("button", name="Dictate").click()
        view.get_by_role("button", name="Finish Dictation").click()
        expect(reply).to_have_value("typed and said aloud")
        view.get_by_role("button", name="Dictate").click()
        expect(view.get_by_role("button", name="Finish Dictation")).to_be_visible()
        window.run("View: Toggle Secondary Side Bar Visibility")
        eventually(lambda: not is_running(dictation.recorder(programs)), "the microphone to be let go")
        in_new_page = window.session.get_by_role("textbox", name="Reply")
        expect(in_new_page).to_have_value("typed and said aloud said aloud")
        window.run("View: Toggle Secondary Side Bar Visibility")
    finally:
        for file in installed:
            file.unlink()

    window.card(first.id).locator("header").click()
    window.run("Callboard: Open Session View as a Tab")
    in_tab = reply_in_tab(window)
    expect(in_tab).to_have_value("a draft")
    in_tab.fill("a longer draft")

    window.run("View: Show Explorer")
    window.reload()
    badge = window.page.locator('.activitybar .action-item:has([aria-label^="Callboard"]) .badge')
    expect(badge).to_have_text("1")
    second.report("blocked", "And here")
    expect(badge).to_have_text("2")
    window.card(first.id).locator("header").click()
    in_tab = reply_in_tab(window)
    expect(in_tab).to_have_value("a longer draft")
    window.close_tab("Session")
    board.clear()
    expect(badge).to_be_hidden()
