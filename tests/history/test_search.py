"""What a query finds, and how a timeline is paged."""

from datetime import UTC, datetime

import pytest

from callboard.errors import Refusal
from callboard.history import paging
from callboard.history.selection import time_of
from support.transcripts import Transcript

# Something said, the queries that must find it, and those that must not.
SAID = [
    (
        "请把数据库迁移到Postgres上",
        ["库", "迁移", "数据库迁移", "postgres", "迁移 POSTGRES"],
        ["移迁", "数库"],
    ),
    ("ログイン画面を直して", ["画面", "ログイン", "ﾛｸﾞｲﾝ", "直", "＂画面"], ["ロクイン"]),
    ("로그인을 고쳐주세요", ["로그인", "고쳐"], ["인로"]),
    ("แก้ไขฐานข้อมูล", ["ข้อมูล"], ["มูลข้อ"]),
    ("Почини МИГРАЦИЮ", ["миграцию", "мигр*"], ["мигр"]),
    ("डेटाबेस ठीक करो", ["डेटाबेस"], ["टाब"]),
    ("أَصْلِح قاعدة البيانات", ["أصلح", "قاعدة"], []),
    ("Cafe\u0301 in der Straße, ＡＰＩ", ["café", "cafe", "STRASSE", "api"], ["caf"]),
    ("⚠️warning ship it🚀", ["🚀", "warning", "⚠"], ["🎉"]),
    ("see user_id in src/auth.py", ["user_id", "auth.py", '"in src"', "src see", "see ++"], ['"src see"']),
    ("NOT this AND (that) col:x", ["NOT", "AND (that", "col:x", '"this', "-this ^that"], ["this OR zebra"]),
]


def test_words_in_any_script(library):
    talks = [Transcript(library.home) for _ in SAID]
    for talk, (text, _, _) in zip(talks, SAID, strict=True):
        talk.write(talk.prompt("Hello"), talk.reply(text))
    for talk, (_, found, missed) in zip(talks, SAID, strict=True):
        assert [query for query in found if library.ids(query) != [talk.id]] == []
        assert [query for query in missed if library.ids(query)] == []
    assert [library.find(query)[0].snippet for query in ("迁移", "cafe")] == [SAID[0][0], SAID[7][0]]
    assert [library.ids(query) for query in ("*", "++", "\0hello\0zebra")] == [[], [], []]


def test_words_may_be_in_different_messages_and_in_the_title_but_not_in_tools(library):
    talk = Transcript(library.home)
    talk.write(
        talk.prompt("apple"), talk.command("cat secrets", "hunter2"), b'{"type":"ai-title","aiTitle":"Old"}\n'
    )
    assert library.ids("old apple") == [talk.id]
    talk.write(b'{"type":"custom-title","customTitle":"Fruit"}\n{"type":"ai-title","aiTitle":"Old"}\n')
    for word in ("banana", "cherry", "damson", "elder"):
        talk.write(talk.reply(f"{'so ' * 99}{word} here"))
        assert library.ids(f"fruit apple {word}") == [talk.id]
    assert library.find("damson")[0].snippet.endswith("so damson here")
    assert (library.ids("old"), library.ids("hunter2"), library.ids("apple fig")) == ([], [], [])


def test_a_cursor_holds_as_the_conversation_grows(library):
    talk = Transcript(library.home)
    for number in range(5):
        talk.write(
            talk.prompt(f"p{number}"), talk.command(f"c{number}", code=number % 2), talk.reply(f"r{number}")
        )

    def page(**wanted):
        found = library.of(talk.id, paging.page, paging.Wanted(**wanted))
        return " ".join(entry.text for entry in found.entries), found.earlier, found.later

    cursors = {entry.text: entry.cursor for entry in library.entries(talk.id)}
    talk.write(talk.prompt("p5"))
    assert page(limit=2) == ("r4 p5", True, False)
    assert page(limit=2, after="") == ("p0 c0", False, True)
    assert page(after=cursors["r4"]) == ("p5", True, False)
    assert page(before=cursors["r2"], roles=["user"], limit=2) == ("p1 p2", True, True)
    assert (
        page(after=cursors["p1"], before=cursors["p4"], filters=["failures", "messages"])[0]
        == "c1 r1 r2 c3 r3"
    )
    assert library.of(talk.id, paging.last_reply, cursors["r3"]).text == "r4"
    assert library.of(talk.id, paging.last_reply, cursors["r4"]) is None


def test_times():
    assert time_of("2026-03-01T12:00Z") == datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()
    assert time_of("2026-03-01", is_end=True) == time_of("2026-03-02") == datetime(2026, 3, 2).timestamp()
    assert time_of("1d") - time_of("1w") == pytest.approx(6 * 86400, abs=60)
    for text in ("01/02/2026", "soon", "7", "2026-13-01", "9999-12-31"):
        with pytest.raises(Refusal, match="is not a time"):
            time_of(text, is_end=True)
