"""The Board: what it shows, how it is worked, and that it holds still."""

import re

import pytest
from playwright.sync_api import expect

from support.pages import choose, serious_findings, sticking_out

pytestmark = pytest.mark.editor

HOSTILE = "<img src=x><b>b</b> [run](command:workbench.action.quit) \u202egpj.exe"


def folder(board, name):
    (board.root / name).mkdir(exist_ok=True)
    return board.root / name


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


def test_the_keyboard_alone_walks_folds_answers_and_undoes(editor, window, board):
    first, second, finished, working = (
        board.extra(name) for name in ("first", "second", "finished", "working")
    )
    by_digit = board.declare(first.id, "Deploy now?", "Yes", "Not yet")
    board.ask(first.id)
    by_text = board.declare(second.id, "Which branch?")
    finished.report("done", "All tests pass")
    working.report("working")
    editor.configure({"callboard.undoAnswers": True})
    view, press = window.board, window.keyboard.press
    headers, card, other = view.locator(".header"), window.card(first.id), window.card(second.id)
    expect(headers).to_have_text(["Your move2", "Finished1", "project1"])
    expect(window.status).to_have_text("2 need you · 1 finished · 1 working")
    expect(card.locator("header time")).not_to_have_text(card.locator("header time").inner_text())
    assert serious_findings(view) == []

    window.run("Callboard: Next Ask")
    expect(card).to_be_focused()
    press("ArrowLeft")
    press("ArrowLeft")
    expect(card).to_have_count(0)
    expect(headers.first.locator(".dot.red")).to_have_count(2)
    press("ArrowRight")
    expect(card.get_by_role("button", name="Yes")).to_be_enabled()
    press("ArrowDown")
    press("1")
    expect(card).to_contain_text("Sending “Yes”")
    press("Escape")
    expect(card.get_by_role("button", name="Not yet")).to_be_enabled()
    press("2")
    expect(card).to_contain_text("Sending “Not yet”")
    assert not board.ask(first.id)["answering"]

    editor.configure({})
    press("ArrowDown")
    expect(other).to_be_focused()
    for _ in range(4):
        press("Tab")
    expect(other.get_by_role("textbox")).to_be_focused()
    window.keyboard.type("release 1")
    working.report("working", "Something new")
    expect(view).to_contain_text("Something new")
    window.keyboard.type(".2\n")
    assert by_text.communicate()[0] == "release 1.2\n"
    assert by_digit.communicate()[0] == "Not yet\n"

    # The box is gone, and the keyboard is still on its card.
    expect(other).to_be_focused()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        press(key)
    expect(window.tabs).to_have_text([re.compile("finished")])
    board.call("type", session=finished.id, text="its own terminal")
    expect(window.terminal).to_contain_text("its own terminal")


PARTS = ("Project, branch and host", "Last words", "The ask and its choices")


@pytest.fixture
def choices_undone(editor, board, window):
    """The Board remembers them, also into the next test's window."""
    yield
    view = (editor.windows[0] if editor.windows else editor.open(board.project)).board
    choose(view, "All projects", menu="Project:")
    for item in ("Project", "Oldest first", "Hidden sessions", "Cards and Hosts…"):
        choose(view, item)
    for part in PARTS:
        view.get_by_role("checkbox", name=part).evaluate("box => box.ariaChecked === 'true' || box.click()")
        expect(view.get_by_role("checkbox", name=part)).to_be_checked()
    view.get_by_role("button", name="Back").click()


def test_cards_are_grouped_sorted_filtered_picked_and_pared_down(window, board, choices_undone):
    api, web = folder(board, "api"), folder(board, "web")
    zebra, cafe, mole = board.extra("zebra", api), board.extra("Café", api), board.extra("mole", web)
    board.call("stop", session=board.extra("gone", web).id)
    zebra.report("working")
    view = window.board
    headers, titles = view.locator(".header .name"), view.locator("article > header .name")
    expect(headers).to_have_text(["api", "web", "Ended"])
    expect(titles).to_have_text(["zebra", "Café", "mole", "gone"])
    choose(view, "State")
    expect(headers).to_have_text(["Working", "Running", "Ended"])
    for item in ("Nothing", "Title", "Ended sessions"):
        choose(view, item)
    expect(titles).to_have_text(["Café", "mole", "zebra"])

    window.card(zebra.id).locator("header").click()
    window.keyboard.press("/")
    expect(view.get_by_role("searchbox")).to_be_focused()
    window.keyboard.type("API cafe")
    expect(titles).to_have_text(["Café"])
    window.keyboard.type("x")
    expect(view).to_contain_text("No session fits")
    window.keyboard.press("Escape")

    window.card(mole.id).locator("header").click(modifiers=["Control"])
    expect(view.locator(".picked")).to_contain_text("2 selected")
    view.get_by_role("button", name="Add to Favourites").click()
    expect(titles).to_have_text(["mole", "zebra", "Café"])
    assert serious_findings(view) == []
    window.use_menu(mole.id, "Hide")
    window.take_hands_off()
    expect(titles).to_have_text(["Café"])

    # Neither hiding nor another project keeps an ask out of sight.
    choose(view, "api", menu="Project:")
    mole.report("blocked", "Still there?")
    window.take_hands_off()
    expect(titles).to_have_text(["mole", "Café"])
    view.get_by_role("button", name="Show all").click()
    expect(titles).to_have_text(["mole", "zebra", "Café"])

    choose(view, "Cards and Hosts…")
    for part in PARTS:
        view.get_by_role("checkbox", name=part).click()
        expect(view.get_by_role("checkbox", name=part)).not_to_be_checked()
    window.keyboard.press("Escape")
    window.card(cafe.id).click(position={"x": 40, "y": 10})
    expect(view.locator("article > :not(header)")).to_have_count(0)
    window.take_hands_off()
    expect(window.card(mole.id)).to_have_css("height", "26px")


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
