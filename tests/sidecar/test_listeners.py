"""A fault in one part of the sidecar keeps no news from the others."""

import asyncio

from callboard.core.asks import Asks
from callboard.core.listeners import Listeners
from callboard.core.record import Record
from callboard.core.session_state import SessionState
from callboard.sessions.board import Board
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
    heard = {name: [] for name in ("before_publish", "on_publish", "on_remove", "feed")}

    async def run():
        board = Board(home)
        for name, news in heard.items():
            (board.feed.listeners if name == "feed" else getattr(board, name)).extend([fail, news.append])
        state = SessionState(asks=Asks(key_prefix="one-"), exited=True)
        board.store.save(Record(id="one", cwd="/", started_at=1, cols=80, rows=24, state=state))
        # It ended in 1970, so it is pruned as soon as it is loaded.
        board.load()
        board.store.close()

    asyncio.run(run())
    assert all(heard.values()), heard
    assert "RuntimeError: broken" in caplog.text
