"""Gemini draws its input box before it loads a conversation, and loses what is typed then."""

import pytest

from callboard.core.role import Role
from callboard.harnesses import gemini
from callboard.harnesses.base import Launch
from callboard.harnesses.catalogue import Catalogue
from callboard.harnesses.rules import View
from callboard.sessions.launch import new_record
from support.session_handle import SessionHandle

BOX = ["─" * 40, " Shift+Tab to accept edits", "▄" * 40, " >   Type your message or @path/to/file", "▀" * 40]


@pytest.mark.parametrize("flag", ["--resume", "--session-file"])
@pytest.mark.parametrize("sign", ["⠋ Resuming session...", "✦ An earlier reply"])
def test_the_box_takes_no_prompt_until_the_conversation_is_loaded(monkeypatch, flag, sign):
    monkeypatch.setattr(gemini, "START_PAUSE", 0)
    record = new_record("a", "/")
    harness = Catalogue({}).get("gemini").drive(SessionHandle(record))
    harness.launch(Launch(None, [flag, "saved"], {}, None, Role()))
    record.state.starting = harness._has_started = True

    def draft(lines):
        return harness.read(View("◇  Ready", lines, lines.__getitem__)).draft

    assert [draft(BOX), draft([sign]), draft(BOX)] == [None, None, ""]
