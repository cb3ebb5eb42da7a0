"""An image in the reply box stays an image: dropped, sent, or taken back."""

import base64
import io

import pytest
from PIL import Image
from playwright.sync_api import expect

pytestmark = pytest.mark.editor


def drop(view, *files):
    browser, data = view.page.context.new_cdp_session(view.page), {"items": [], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        event = {"type": step, "x": 100, "y": 300, "data": data | {"files": [str(file) for file in files]}}
        browser.send("Input.dispatchDragEvent", event)


def pasted(board, session):
    Image.new("RGB", (40, 30), "teal").save(image := io.BytesIO(), "PNG")
    return board.call("prompt/image", session=session, data=base64.b64encode(image.getvalue()).decode())[
        "path"
    ]


def test_a_dropped_image_joins_the_reply_and_another_file_is_refused(board, show, tmp_path):
    Image.new("RGB", (40, 30), "teal").save(tmp_path / "shot.png")
    (tmp_path / "notes.txt").write_text("words")
    session = board.extra("reader").id
    view = show("session", selected=session)
    expect(view.main.get_by_role("textbox", name="Reply")).to_be_visible()
    drop(view, tmp_path / "notes.txt", tmp_path / "shot.png")
    expect(view.main.locator(".pasted img")).to_be_visible()
    expect(view.main.get_by_role("alert")).to_contain_text("“notes.txt” is not an image")
    view.keyboard.type("look\n")
    assert view.requested("send")[2] == f"look\n{pasted(board, session)}"


def test_the_request_shows_a_pasted_image_in_place_of_its_path(board, show):
    session = board.extra("reader").id
    view = show("session", selected=session)
    request = f"look at\n/srv/logo.png\n{pasted(board, session)}"
    view.sessions[session] = {"request": request}
    expect(view.main.locator(".request")).to_have_text("look at /srv/logo.png")
    expect(view.main.get_by_role("group", name="Attachments").locator("img")).to_have_count(1)


def test_a_prompt_that_is_taken_back_has_its_image_again(board, show):
    session = board.extra("busy")
    session.report("working")
    board.wait(session.id, "working")
    board.call("send", session=session.id, text=pasted(board, session.id), queue=True)
    view = show("session", selected=session.id)
    view.main.get_by_role("button", name="Take back prompt 1").click()
    expect(view.main.locator(".pasted img")).to_be_visible()
    expect(view.main.get_by_role("textbox", name="Reply")).to_have_value("")
