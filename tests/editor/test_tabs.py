"""An agent's tab behaves like the editor's own terminal, and closing it does what the person expects."""

import psutil
import pytest
from playwright.sync_api import expect

from support import agents_cli, sshd
from support.board import eventually

pytestmark = pytest.mark.editor


def test_keys_mouse_paste_and_stray_bytes_behave_as_in_a_native_terminal(window, programs):
    program = programs("keys")
    window.open_tab(program.id)
    program.start_saying(b"latin \xe9 wide \xe6\xbc\xa2\r\n")
    expect(window.terminal).to_contain_text("latin \ufffd wide 漢")
    window.focus_terminal()
    window.keyboard.press("Shift+Enter")
    window.keyboard.press("Control+c")
    window.keyboard.insert_text("é")
    assert program.hear("é".encode()) == "\r\x03é".encode()

    # The modes are set once, and have to outlive the tab that saw them.
    program.start_saying("\x1b[>1u\x1b[?2004h\x1b[?1000h\x1b[?1006hmodes set")
    expect(window.terminal).to_contain_text("modes set")
    window.reload()
    expect(window.terminal).to_contain_text("modes set")
    window.focus_terminal()
    window.keyboard.press("Shift+Enter")
    assert program.hear(b"u") == b"\x1b[13;2u"

    window.terminal.click(position={"x": 2, "y": 2}, force=True)
    assert program.hear(b"m") == b"\x1b[<0;1;1M\x1b[<0;1;1m"

    pasted = "".join(f"line {number} of a large paste, with ünïcödé\n" for number in range(25_000))
    window.page.evaluate("text => navigator.clipboard.writeText(text)", pasted)
    window.keyboard.press("Control+Shift+V")
    assert program.hear(b"\x1b[201~") == b"\x1b[200~" + pasted.replace("\n", "\r").encode() + b"\x1b[201~"


def test_a_new_shell_fits_its_tab_takes_ctrl_c_and_closes_on_exit(window, board):
    window.run("Callboard: New Shell")
    expect(window.terminal).to_contain_text(window.folder.name)
    window.enter("echo asleep$((1+1)); sleep 600")
    expect(window.terminal).to_contain_text("asleep2")
    [session] = board.sessions()
    assert (session["cwd"], session["rows"]) == (str(window.folder), window.terminal.locator("> div").count())

    eventually(
        lambda: "sleep" in [child.name() for child in psutil.Process(session["pid"]).children()], "sleep"
    )
    window.keyboard.press("Control+c")
    window.enter("echo status $?")
    expect(window.terminal).to_contain_text("status 130")
    window.keyboard.type("exit 0\n")
    expect(window.tabs).to_have_count(0)


def test_a_frozen_window_holds_back_a_flood_without_slowing_the_program(editor, window, board, programs):
    program = programs("flood")
    window.open_tab(program.id)
    expect(window.terminal).to_contain_text("ready")
    flood = b"".join(b"%079d\r\n" % number for number in range(300_000))

    debugger = editor.context.new_cdp_session(window.page)
    debugger.send("Debugger.enable")
    debugger.send("Debugger.pause")
    try:
        before = editor.bytes_read()
        program.start_saying(flood + b"the flood is over")
        eventually(lambda: "the flood is over" in board.text(program.id), "the flood to end")
        taken = editor.bytes_read() - before
    finally:
        debugger.detach()
    assert 0 < taken < len(flood) / 5

    expect(window.terminal).to_contain_text("299999the flood is over")
    window.focus_terminal()
    window.keyboard.press("x")
    assert program.hear(b"x") == b"x", "the tab's acknowledgements must not reach the program"


def test_closing_a_tab_stops_its_session_unless_that_is_undone(window, board, programs):
    program = programs("closable")
    program.report("idle")
    window.open_tab(program.id)
    expect(window.terminal).to_contain_text("ready")

    window.close_tab("closable")
    window.toast('Stopping "closable"').get_by_role("button", name="Undo").click()
    expect(window.terminal).to_contain_text("ready")
    kept = board.show(program.id)
    assert (kept["state"], kept["stopsAt"]) == ("idle", None)

    window.close_tab("closable")
    expect(window.card(program.id)).to_contain_text("Stopping in")
    board.wait(program.id, "ended")


def test_closing_the_tab_of_a_busy_session_leaves_it_running_and_offers_to_stop_it(window, board, programs):
    program = programs("toiling")
    program.report("working")
    board.wait(program.id, "working")
    window.open_tab(program.id)
    expect(window.terminal).to_contain_text("ready")
    expect(window.tab("toiling")).to_contain_text("toiling · Working")

    window.close_tab("toiling")
    offer = window.toast('"toiling" is busy, so it keeps running')
    expect(offer).to_be_visible()
    assert board.show(program.id)["stopsAt"] is None
    offer.get_by_role("button", name="Stop").click()
    expect(window.card(program.id)).to_contain_text("Stopping in")


def test_tabs_return_to_their_places_and_neither_a_reload_nor_detaching_stops_anything(
    editor, window, board, programs
):
    reloaded, detached, stopped = (programs(name) for name in ("reloaded", "detached", "stopped"))
    (window.folder / "plan.txt").write_text("a file among the tabs")
    for program in (stopped, detached, reloaded):
        program.report("idle")
        window.open_tab(program.id)
    expect(window.tab("reloaded")).to_be_visible()
    window.run("View: Move Editor Left")
    window.run("View: Move Editor Left")
    window.open_file("plan.txt")
    window.tab("plan.txt").dblclick()
    # Two of one name, in a group of their own.
    twins = [board.start("--", "sh", "-c", f"echo twin {number}; cat") for number in (1, 2)]
    board.json("open", twins[0], "--split", "down")
    board.json("open", twins[1])
    window.groups.nth(1).locator(".tab").first.click()
    expect(window.card(twins[0])).to_have_attribute("aria-current", "true")

    editor.configure({"callboard.closingTab": "detach"})
    window.close_tab("detached")
    window.tab("plan.txt").click()
    window.groups.nth(1).locator(".tab").first.click()
    places, boxes = window.layout(), [group.bounding_box() for group in window.groups.all()]
    assert [label.split()[-1] for label in places[0]] == ["reloaded", "plan.txt", "stopped"]
    window.reload()
    window.expect_layout(*places)
    expect(window.terminal).to_have_text("twin 1")
    expect(window.groups.first).to_contain_text("a file among the tabs")
    assert [group.bounding_box() for group in window.groups.all()] == boxes

    # Any stop from before this one would have reached the sidecar first.
    editor.configure({})
    window.close_tab("stopped")
    board.row(stopped.id, lambda row: row["stopsAt"] or row["state"] == "ended")
    for program in (reloaded, detached):
        row = board.show(program.id)
        assert (row["state"], row["stopsAt"]) == ("idle", None)


def test_a_session_on_an_ssh_host_has_a_tab_that_outlasts_a_lost_link(window, board, box):
    window.run("Callboard: Add SSH Host…")
    window.reply("The host", "box")
    expect(window.toast("box are now on the Board")).to_be_visible()
    window.run("Callboard: New Session on Host…")
    window.choose("Start on which machine", "box")
    window.choose("Start which agent", "Shell")
    expect(window.terminal).to_contain_text(f"{sshd.USER}@")
    [session] = board.sessions()
    assert session["id"].startswith("box:")

    box.cut()
    window.expect_layout(["$ Shell · Disconnected"])
    # A tab that is opened during the gap is refused, and has to try again by itself.
    window.close_tab("Shell")
    board.json("open", session["id"])
    expect(window.terminal).to_contain_text("The link to box is down")
    box.start()
    board.json("hosts", "enable", "box")
    window.expect_layout(["$ Shell"])
    expect(window.terminal).to_contain_text(f"{sshd.USER}@")
    window.enter("echo back $((6*7))")
    expect(window.terminal).to_contain_text("back 42")
    board.start("shell", "--host", "box", "--name", "beside", "--split", "right")
    window.expect_layout(["$ Shell"], ["$ beside"])
    expect(window.terminal).to_contain_text(f"{sshd.USER}@")
    window.keyboard.type("exit\n")
    window.expect_layout(["$ Shell"])
    window.focus_terminal()
    window.keyboard.type("exit\n")
    expect(window.tabs).to_have_count(0)


@pytest.fixture
def outsider(board, window):
    """The id of a session that agents-cli reports, and whose terminal is not ours."""
    env = dict(board.env)
    tool = agents_cli.AgentsCli(board, agents_cli.reset("box1", [agents_cli.row("a1")]))
    board.env = env
    (on_path := board.home / "bin" / "agents").symlink_to(tool.folder / "agents")
    board.json("restart")
    yield eventually(board.sessions, "its row")[0]["id"]
    tool.say(agents_cli.reset("box1", []))
    expect(window.board).to_contain_text("No sessions yet")
    on_path.unlink()
    board.json("restart")


def test_a_session_that_runs_elsewhere_is_offered_its_details_in_place_of_a_tab(window, board, outsider):
    assert board.refusal("open", outsider)["code"] == "no_terminal"
    expect(window.card(outsider)).to_be_visible()
    window.run("Callboard: Open Terminal")
    window.choose("Open which session", "Task a1")
    window.toast("has no terminal to open").get_by_role("button", name="Show Details").click()
    expect(window.page.locator(".part.auxiliarybar")).to_be_visible()
    expect(window.session).to_contain_text("Task a1")
    expect(window.session.get_by_role("textbox")).to_have_count(0)
    window.card(outsider).hover()
    expect(window.card(outsider).get_by_role("button", name="Show Details")).to_be_visible()
    expect(window.card(outsider).get_by_role("button", name="Open Terminal")).to_have_count(0)
    expect(window.tabs).to_have_count(0)


@pytest.mark.agents
def test_a_program_that_exits_at_once_leaves_its_code_and_last_lines(editor, window):
    editor.configure({"callboard.arguments": {"claude": ["--no-such-flag"]}})
    window.run("Callboard: New Claude Code")
    expect(window.terminal).to_contain_text("unknown option '--no-such-flag'")
    expect(window.terminal).to_contain_text("exited with code 1")
    expect(window.board).to_contain_text("Exited with code 1")
