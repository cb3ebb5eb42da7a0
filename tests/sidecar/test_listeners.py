"""A fault in one part of the sidecar keeps no news from the others."""

import asyncio

from callboard.core.listeners import Listeners
from callboard.sessions import loading
from callboard.sessions.board import Board
from callboard.sessions.launch import new_record
from callboard.sessions.session_list import Added, Published, Removed
from callboard.system.home import Home


def fail(*_):
    raise RuntimeError("broken")


def test_a_listener_that_removes_itself_skips_no_other():
    listeners, heard = Listeners(), []

    def once(word):
        listeners.remove(once)

    listeners += [once, heard.append]
    listeners.tell("news")
    assert heard == ["news"]


def test_a_session_is_published_and_removed_past_listeners_that_raise(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("CALLBOARD_HOME", str(tmp_path))
    (home := Home()).create()
    heard = {"step": [], "feed": [], "events": []}

    async def run():
        board = Board(home)
        board.record_steps += [fail, heard["step"].append]
        board.feed.listeners += [fail, heard["feed"].append]

        def note(event):
            heard["events"].append((type(event), board.feed.row("one") is not None))

        for kind in (Added, Published, Removed):
            board.sessions.listen(kind, fail)
            board.sessions.listen(kind, note)
        record = new_record("one", "/")
        record.state.exited = True
        board.store.save(record)
        # It ended in 1970, so it is pruned as soon as it is loaded.
        loading.load(board)
        board.store.close()

    asyncio.run(run())
    assert heard["step"] and heard["feed"]
    assert heard["events"] == [(Added, False), (Published, True), (Removed, False)]
    assert "RuntimeError: broken" in caplog.text
