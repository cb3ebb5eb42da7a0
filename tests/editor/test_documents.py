"""What was opened is whole, and is read again after a reload. What is gone is said to be."""

import shutil

import pytest
from playwright.sync_api import expect

from editor.test_session_view import page_with
from support import work
from support.board import eventually
from support.model import Call
from support.transcripts import Transcript

pytestmark = pytest.mark.editor


def find(window, query, icon):
    window.take_hands_off()
    window.run("Callboard: Search Sessions and Conversations…")
    window.picker.wait_until_it_asks("Search sessions")
    window.picker.fill(query)
    # The hits of the last query stay until these come, and only these have the query marked.
    hits = window.choices.filter(has=window.page.locator(".highlight", has_text=query))
    return hits.filter(has=window.page.locator(f".codicon-{icon}")).first


@pytest.fixture
def transcript(board, window):
    (folder := board.root / "written").mkdir()
    transcript = Transcript(board.home, folder)
    yield transcript
    transcript.path.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)


def test_a_long_conversation_a_plan_and_a_page_come_back_after_a_reload(window, board, transcript):
    (page := board.root / "written/report.html").write_text('<p id="report">as written</p>')
    turns = [transcript.prompt(f"Step {n}") + transcript.reply(f"Did {n}.") for n in range(1200)]
    transcript.write(
        transcript.prompt("Count the okapis"),
        transcript.call("ExitPlanMode", {"plan": "# Tapir plan\n\nFirst look."}),
        transcript.creates(str(page), page.read_text()),
        *turns,
        transcript.reply("word " * 14_000 + "\nThe very end."),
    )
    find(window, "Tapir plan", "package").click()
    eventually(lambda: page_with(window, "h1#tapir-plan"), "the plan")
    find(window, "report.html", "package").click()
    eventually(lambda: page_with(window, "#report"), "the page")
    find(window, "okapis", "history").get_by_label("Show Conversation").click()
    expect(window.tab("Callboard Conversation")).to_be_visible()
    expect(window.text).to_contain_text("The very end.")

    window.reload()
    expect(window.text).to_contain_text("The very end.")
    window.text.click()
    window.keyboard.press("Control+Home")
    expect(window.text).to_contain_text("Count the okapis")
    window.tab("Tapir plan").click()
    eventually(lambda: page_with(window, "h1#tapir-plan"), "the plan")
    window.tab("report.html").click()
    eventually(lambda: page_with(window, "#report"), "the page")


@pytest.mark.agents
def test_a_fresh_fork_shows_its_origin_and_a_transcripts_diff_outlasts_its_session(
    window, board, model, claude
):
    write = Call("Write", {"file_path": "origin.txt", "content": "from the origin\n"})
    board.call("send", session=claude, text=model.script("origin", write, "It is written."))
    work.allow_all(board, claude)
    fork = board.json("fork", claude)["session"]["id"]
    window.inspect(fork)
    timeline = window.session.get_by_role("region", name="Timeline")
    expect(timeline).to_contain_text("Forked from")
    expect(timeline).to_contain_text("It is written.")

    window.inspect(claude)
    window.session.get_by_role("region", name="Since you").get_by_role("button", name="origin.txt").click()
    expect(window.text).to_contain_text("+from the origin")
    board.clear()
    window.reload()
    expect(window.text).to_contain_text("+from the origin")


def test_a_hit_or_a_link_whose_file_or_folder_is_gone_says_so(window, board, transcript):
    transcript.write(
        transcript.prompt("Feed the quokka"), transcript.creates(f"{transcript.cwd}/menu.html", "x")
    )
    shutil.rmtree(transcript.cwd)
    find(window, "menu.html", "package").click()
    expect(window.toast("menu.html any more")).to_be_visible()
    find(window, "quokka", "history").click()
    expect(window.dialog).to_contain_text("Its folder is gone")
    expect(window.dialog.get_by_role("button", name="Choose a Folder…")).to_be_visible()
    window.dialog.get_by_role("button", name="Cancel").click()
    window.run("Notifications: Clear All Notifications")
    window.follow(f"resume/{transcript.id}")
    expect(window.toast("is gone")).to_be_visible()
    assert board.sessions() == []
