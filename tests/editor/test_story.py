"""With the real Claude Code, beyond the main story, which `install/test_vsix.py` tells."""

import re

import pytest
from playwright.sync_api import expect

from support.model import HELLO, Call

pytestmark = [pytest.mark.editor, pytest.mark.agents]


def test_one_queued_prompt_goes_back_to_the_reply_box_and_a_digit_keeps_its_meaning(window, board, claude):
    board.call("send", session=claude, text="do edit digits.txt")
    board.ask(claude, "permission")
    for text in ("do say first", "do say second"):
        board.call("send", session=claude, text=text, queue=True)
    window.inspect(claude)
    view = window.session
    expect(view.locator(".choice kbd")).to_have_text(["1", "2", "3"])
    view.get_by_role("button", name="Take back prompt 2").click()
    expect(view.get_by_role("textbox", name="Reply")).to_have_value("do say second")
    expect(view.get_by_role("region", name="Queued").get_by_role("listitem")).to_have_text(["do say first"])
    view.get_by_role("textbox", name="Reply").clear()
    view.locator('[data-digit="3"]').click()
    board.row(claude, lambda row: (row["state"], row["lastWords"]) == ("idle", "first"))

    board.call("send", session=claude, text="do shell digits.txt")
    expect(view.locator('[data-digit="4"]')).to_have_attribute("data-choice", "allow-auto")
    expect(view.locator('[data-digit="3"]')).to_have_attribute("data-choice", "deny")
    view.locator('[data-digit="3"]').click()
    board.wait(claude, "idle")
    assert not (board.project / "digits.txt").exists()

    board.call("send", session=claude, text="/model")
    expect(window.card(claude).locator(".choice").first).to_contain_text("Default")
    view.locator('[data-digit="1"]').click()
    board.wait(claude, "idle")


def test_the_session_view_takes_a_form_a_reason_and_a_queued_reply(window, board, model, claude):
    window.inspect(claude)
    view = window.session
    reply = view.get_by_role("textbox", name="Reply")

    def send(prompt: str) -> None:
        reply.fill(prompt)
        reply.press("Enter")
        expect(reply).to_have_value("")

    send("do form")
    submit = view.get_by_role("button", name="Submit")
    view.get_by_role("radio", name="Postgres").click()
    expect(submit).to_be_disabled()
    window.keyboard.type("13")
    expect(view.get_by_role("checkbox", checked=True)).to_have_text([re.compile("Auth"), re.compile("Logs")])
    submit.click()
    assert "Postgres" in model.wait_for("Auth, Logs").text

    board.wait(claude, "idle")
    send("do edit refused.txt")
    expect(view.locator(".diff .added")).to_have_text("+hello")
    view.get_by_role("textbox", name="Reason").fill("use another name")
    view.locator('[data-choice="deny"]').click()
    model.wait_for("use another name")
    assert not (window.folder / "refused.txt").exists()

    board.wait(claude, "idle")
    send("do todo")
    expect(view.get_by_role("region", name="Checklist").get_by_role("listitem")).to_have_count(2)

    board.wait(claude, "idle")
    send("do hold turn")
    expect(view.get_by_role("button", name="Queue")).to_be_visible()
    send("do say the **queued** prompt ran")
    expect(view.get_by_role("region", name="Queued")).to_contain_text("prompt ran")
    model.release("turn")
    expect(view.get_by_role("region", name="Since you last looked").locator("strong")).to_have_text("queued")


def test_hostile_text_stays_text(window, board, model, claude):
    html = '<img src=x onerror="document.title=1"><b>bold</b>'
    link = "[run](command:workbench.action.quit)"
    options = [{"label": f"$(bug) {link}", "description": html}, {"label": html, "description": ""}]
    question = {"question": f"{link} {html}?", "header": "<i>x</i>", "options": options, "multiSelect": False}
    words = f"{html} {link} [js](javascript:alert(1)) ![image](https://example.invalid/x.png) **safe**"
    board.json(
        "send", claude, model.script("hostile", Call("AskUserQuestion", {"questions": [question]}), words)
    )

    # Read at one moment: waiting for a link to be absent would succeed as soon as the toast fades.
    message = window.toast("onerror").locator(".notification-list-item-message")
    shown, marked_up = message.evaluate("it => [it.textContent, it.querySelectorAll('a, b, img').length]")
    assert f"{link} {html}?" in shown.replace("\N{ZERO WIDTH SPACE}", "")
    assert marked_up == 0
    card = window.card(claude, "move")
    expect(card).to_contain_text(f"{link} {html}?")
    expect(card.locator("a, b, i, img")).to_have_count(0)

    card.locator('[data-choice="1"]').click()
    last_words = window.session.get_by_role("region", name="Since you last looked")
    expect(last_words.locator("strong")).to_have_text("safe")
    expect(last_words).to_contain_text(f"{html} {link}")
    expect(last_words.locator('b, img, a:not([href^="https:"])')).to_have_count(0)


def test_one_button_restores_what_a_reboot_ended(window, board, claude):
    board.json("send", claude, "do text", "--wait")
    before = board.show(claude)
    window.open_tab(claude)
    expect(window.terminal).to_contain_text(HELLO)

    board.power_off()
    expect(window.card(claude)).to_contain_text("Interrupted")
    expect(window.terminal).to_contain_text("The program has ended")
    window.board.get_by_role("button", name="Restore Session").click()

    expect(window.board.get_by_role("button", name="Restore Session")).to_have_count(0)
    after = board.wait(claude, "idle")
    assert after["pid"] != before["pid"]
    assert after["conversationId"] == before["conversationId"]
    expect(window.terminal).not_to_contain_text("The program has ended")
    window.enter("do say back again")
    expect(window.card(claude).locator(".lines")).to_have_text("back again")
