"""What was opened is whole, and is read again after a reload. What is gone is said to be."""

import shutil

import pytest
from playwright.sync_api import expect

from editor.test_session_view import page_with
from support.board import eventually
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


def test_a_hit_or_a_link_whose_file_or_folder_is_gone_says_so(window, board, transcript):
    transcript.write(
        transcript.prompt("Feed the quokka"), transcript.creates(f"{transcript.cwd}/menu.html", "x")
    )
    shutil.rmtree(transcript.cwd)
    find(window, "menu.html", "package").click()
    expect(window.toast("menu.html any more")).to_be_visible()
    find(window, "quokka", "history").click()
    expect(window.toast("is gone")).to_be_visible()
    window.run("Notifications: Clear All Notifications")
    window.follow(f"resume/{transcript.id}")
    expect(window.toast("is gone")).to_be_visible()
    assert board.sessions() == []
