"""The Board: what it shows, how it is worked, and that it holds still."""

import re

import pytest
from playwright.sync_api import expect

from support.pages import choose, serious_findings, sticking_out

pytestmark = pytest.mark.editor

HOSTILE = "<img src=x><b>b</b> [run](command:workbench.action.quit) \u202egpj.exe"


def test_an_empty_board_offers_what_is_installed_and_says_how_to_get_the_rest(window, board):
    view = window.board
    expect(view).to_contain_text("@openai/codex")
    expect(view.get_by_role("button", name="New Codex")).to_have_count(0)
    assert serious_findings(view) == []
    view.evaluate("main => main.append(Object.assign(document.createElement('button'), {id: 'nameless'}))")
    assert [finding.split(":")[0] for finding in serious_findings(view)] == ["button-name"]
    view.locator("#nameless").evaluate("button => button.remove()")
    view.get_by_role("button", name="New Shell").click()
    expect(window.tab("Shell")).to_be_visible()
    expect(window.terminal).to_contain_text(re.compile(r"[$#]"))
    [shell] = board.sessions()
    expect(window.card(shell["id"])).to_have_attribute("aria-current", "true")


def focus_the_ask(window, session):
    expect(window.card(session, "move")).to_be_visible()
    window.run("Callboard: Next Ask")
    expect(window.card(session)).to_be_focused()
    return window.card(session)


def test_the_groups_and_the_status_bar_count_the_sessions_and_a_wait_ticks(window, board):
    first, second, finished, working = map(board.extra, ("first", "second", "finished", "working"))
    board.call("ask", session=first.id, text="Deploy now?", choice=["Yes", "Not yet"])
    board.call("ask", session=second.id, text="Which branch?")
    finished.report("done", "All tests pass")
    working.report("working")
    expect(window.board.locator(".header")).to_have_text(["Your move2", "Finished1", "project1"])
    expect(window.status).to_have_text("2 need you · 1 finished · 1 working")
    wait = window.card(first.id).locator("header time")
    expect(wait).not_to_have_text(wait.inner_text())
    assert serious_findings(window.board) == []


def test_a_digit_answers_and_escape_undoes_it(editor, window, board):
    editor.configure({"callboard.undoAnswers": True})
    session = board.extra("asker").id
    asker = board.declare(session, "Deploy now?", "Yes", "Not yet")
    card, press = focus_the_ask(window, session), window.keyboard.press
    expect(card.get_by_role("button", name="Yes")).to_be_enabled()
    press("1")
    expect(card).to_contain_text("Sending “Yes”")
    press("Escape")
    expect(card.get_by_role("button", name="Not yet")).to_be_enabled()
    press("2")
    expect(card).to_contain_text("Sending “Not yet”")
    assert not board.ask(session)["answering"]
    assert asker.communicate()[0] == "Not yet\n"


def test_an_answer_is_typed_by_keyboard_alone_while_another_card_changes(window, board):
    session, working = board.extra("asker").id, board.extra("working")
    asker = board.declare(session, "Which branch?")
    card = focus_the_ask(window, session)
    for _ in range(4):
        window.keyboard.press("Tab")
    expect(card.get_by_role("textbox")).to_be_focused()
    window.keyboard.type("release 1")
    working.report("working", "Something new")
    expect(window.board).to_contain_text("Something new")
    window.keyboard.type(".2")
    expect(card.get_by_role("button", name="Submit")).to_be_enabled()
    window.keyboard.press("Enter")
    assert asker.communicate()[0] == "release 1.2\n"
    # The box is gone, and the keyboard is still on its card.
    expect(card).to_be_focused()


def test_the_arrows_and_enter_open_a_cards_terminal(window, board):
    first, second = board.extra("first").id, board.extra("second").id
    expect(window.card(second)).to_be_visible()
    window.card(first).locator("header").click()
    for key in ("ArrowDown", "Enter"):
        window.keyboard.press(key)
    expect(window.tabs).to_have_text([re.compile("second")])
    board.call("type", session=second, text="its own terminal")
    expect(window.terminal).to_contain_text("its own terminal")


def test_picked_cards_are_starred_and_hidden_together(window, board):
    _, mole, zebra = (board.extra(name).id for name in ("ant", "mole", "zebra"))
    view = window.board
    titles = view.locator("article > header .name")
    window.card(zebra).locator("header").click()
    window.card(mole).locator("header").click(modifiers=["Control"])
    expect(view.locator(".picked")).to_contain_text("2 selected")
    view.get_by_role("button", name="Add to Favourites").click()
    expect(titles).to_have_text(["mole", "zebra", "ant"])
    assert serious_findings(view) == []
    window.use_menu(mole, "Hide")
    window.take_hands_off()
    expect(titles).to_have_text(["ant"])


def switch_parts(window, *, on):
    choose(window.board, "Cards and Hosts…")
    for part in ("Project, branch and host", "Last words", "The ask and its choices"):
        box = window.board.get_by_role("checkbox", name=part)
        box.evaluate("(box, on) => box.ariaChecked === String(on) || box.click()", on)
        expect(box).to_be_checked(checked=on)
    window.board.get_by_role("button", name="Back").click()


@pytest.fixture
def parts_restored(editor, board, window):
    """They are in the user's settings, which the next test's window has too."""
    yield
    switch_parts(editor.windows[0] if editor.windows else editor.open(board.project), on=True)


def test_a_card_is_pared_down_to_one_line_even_while_it_asks(window, board, parts_restored):
    calm, asking = board.extra("calm"), board.extra("asking")
    asking.report("blocked", "Still there?")
    switch_parts(window, on=False)
    window.card(calm.id).click(position={"x": 40, "y": 10})
    expect(window.board.locator("article > :not(header)")).to_have_count(0)
    window.take_hands_off()
    expect(window.card(asking.id, "move")).to_have_css("height", "26px")


def test_nothing_moves_under_the_pointer_and_a_new_button_ignores_it(window, board):
    above, under = board.extra("above"), board.extra("under")
    card = window.card(under.id)
    place = card.bounding_box()
    card.hover()
    expect(card.locator(".tools")).to_be_visible()
    assert card.bounding_box() == place

    above.report("blocked", "A question that is long enough to make its card a good deal taller than it was")
    newcomer = board.extra("newcomer")
    newcomer.report("blocked", "Me too?")
    expect(window.board.get_by_role("button", name="1 more needs you")).to_be_visible()
    assert card.bounding_box() == place
    window.take_hands_off()
    expect(window.card(above.id, "move")).to_contain_text("good deal taller")
    expect(window.card(newcomer.id, "move")).to_be_visible()
    assert card.bounding_box() != place

    # From inside the page, since only there can a click be sure to come in the very first moment.
    card.evaluate("""card => new MutationObserver((_, observer) => {
        const button = card.querySelector('[data-digit="1"]');
        if (!button) return;
        observer.disconnect();
        button.click();
        card.dispatchEvent(new KeyboardEvent("keydown", {key: "1", bubbles: true}));
        card.dataset.hurried = true;
    }).observe(card, {childList: true, subtree: true})""")
    answer = board.declare(under.id, "Ship it?", "Too soon", "In good time")
    expect(card).to_have_attribute("data-hurried", "true")
    card.get_by_role("button", name="In good time").click()
    assert "In good time" in answer.communicate()[0]


def test_hostile_and_huge_text_stays_text_and_inside_its_card(window, board):
    session = board.extra(HOSTILE[:50] + "W" * 30)
    huge = "W" * 1_000_000
    question = f"{HOSTILE} \x1b[2J {huge}"
    board.call(
        "ask", session=session.id, text=question, choice=[HOSTILE, huge], detail=f"{question}\nthe end"
    )
    card = window.card(session.id)
    expect(card).to_contain_text(
        "<img src=x><b>b</b> [run](command:workbench.action.quit) <U+202E>gpj.exe ␛[2J"
    )
    expect(card).not_to_contain_text("the end")
    assert len(card.locator(".ask-text").inner_text()) < 1100
    card.locator(".ask-text").get_by_role("button", name="Clipped").click()
    card.locator(".detail pre").click(position={"x": 9, "y": 9})
    expect(card.locator(".detail pre > :last-child")).to_contain_text("the end")
    expect(card.get_by_role("button", name="Clipped")).to_have_count(0)

    window.inspect(session.id)
    for view in (window.board, window.session):
        expect(view.locator("a, b, img")).to_have_count(0)
        assert sticking_out(view) == []
        assert not re.search("[\x1b\u202e]", view.text_content())

    # Were markup to get through, the page would still run none of it.
    refused = window.board.evaluate("""main => new Promise(resolve => {
        addEventListener("securitypolicyviolation", ({effectiveDirective}) => resolve(effectiveDirective));
        document.head.append(Object.assign(document.createElement("script"), {textContent: "ran = 1"}));
    })""")
    assert refused == "script-src-elem"


def test_a_hosts_cards_name_it_and_say_when_it_is_lost_and_the_list_switches_it(window, board, box):
    board.call("hosts/add", name="box")
    far = box.board.start("--name", "far", "--", "cat")
    box.board.json("ask", "Go on?", "--session", far, "--choice", "Yes")
    view, card = window.board, window.card(f"box:{far}")
    expect(card).to_contain_text("project · box")
    expect(card.get_by_role("button", name="Yes")).to_be_enabled()

    choose(view, "Cards and Hosts…")
    host = view.get_by_role("group", name="box")
    expect(host).to_contain_text(re.compile(r"Connected.*1 session · load \d+% · [\d.]+ GB free"))
    host.get_by_role("checkbox", name="Preferred").click()
    expect(host.get_by_role("checkbox", name="Preferred")).to_be_checked()
    assert [each["name"] for each in board.call("hosts/ls")["hosts"] if each["preferred"]] == ["box"]
    box.cut()
    expect(host).to_contain_text("Out of reach")
    assert serious_findings(view) == []

    window.keyboard.press("Escape")
    expect(view.get_by_role("status")).to_contain_text("box is out of reach")
    expect(card).to_contain_text("Out of date")
    expect(card.get_by_role("button", name="Yes")).to_be_disabled()
    expect(window.status).to_contain_text("1 out of reach")
    assert serious_findings(view) == []

    choose(view, "Cards and Hosts…")
    host.get_by_role("checkbox", name="Enabled").click()
    expect(host).to_contain_text("Disabled")
    window.keyboard.press("Escape")
    expect(view).to_contain_text("No sessions yet")
    expect(view).not_to_contain_text("out of reach")


def test_the_badge_counts_the_asks_in_a_window_that_has_never_shown_the_board(window, board):
    first, second = board.extra("first"), board.extra("second")
    first.report("blocked", "A dialog is open")
    window.run("View: Show Explorer")
    window.reload()
    badge = window.page.locator('.activitybar .action-item:has([aria-label^="Callboard"]) .badge')
    expect(badge).to_have_text("1")
    second.report("blocked", "And here")
    expect(badge).to_have_text("2")
    board.clear()
    expect(badge).to_be_hidden()
