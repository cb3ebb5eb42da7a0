"""Reading a screen, saving it, and choosing its engine."""

import os
import subprocess
import sys

import msgspec
import pytest

from callboard.terminal.screen import Screen, Theme
from callboard.terminal.screen.checkpoint import decode
from screen.compare import ENGINES, attached, differences, new_screen

BUSY = (
    b"".join(b"\x1b[3%dmline %d\r\n" % (number % 8, number) for number in range(60))
    + b"\x1b]2;shell\x07\x1b[22t\x1b]2;agent\x07\x1b[?1049;2004;2031;1002h\x1b[>1u\x1b[5;5Hdialog"
)


def restore(checkpoint, engine):
    return Screen.restore(checkpoint, engine=engine, theme=Theme())


def test_lines_and_text(engine):
    screen = new_screen(engine, 10, 4)
    screen.feed("old\r\n\r\n\x1b[1ma\x1b[2C漢\x1b[44m\x1b[K\x1b[m\r\n\r\n  b  \r\n\r\n\x1b[A".encode())
    assert screen.lines() == ["", "  b", "", ""]
    assert [screen.lines(top) for top in (1, 3, 4)] == [["  b", "", ""], [""], []]
    assert screen.cursor == (2, 0)
    assert screen.text(history=False) == "\n  b"
    assert screen.text(history=True) == "old\n\na  漢\n\n  b"
    screen.feed(b"\x1b[?1049h\x1b[Hfull")
    assert screen.text(history=True) == "old\n\na  漢\nfull"


def test_styled_cells_show_a_selection(engine):
    screen = new_screen(engine, 6, 2)
    screen.feed("\x1b[48;2;1;2;3ma\x1b[1;44m漢\x1b[22m \x1b[mb".encode())
    texts, bold, backgrounds = zip(*screen.styled(0), strict=True)
    assert texts == ("a", "漢", "", " ", "b", " ")
    assert (bold[:2], bold[3:]) == ((False, True), (False, False, False))
    assert backgrounds[0] != backgrounds[1] == backgrounds[3] != backgrounds[4] == backgrounds[5]


def test_typed_leaves_out_dim_text(engine):
    screen = new_screen(engine)
    screen.feed("\r\n❯ \x1b[2mTry 漢\x1b[22;38;2;2;2;2m 字e\u0301\x1b[2m hint".encode())
    assert screen.typed(1) == "❯        字e\u0301"
    assert screen.typed(0) == ""


@pytest.mark.parametrize("cols", [40, 200])
def test_scrollback_keeps_about_as_many_lines_as_asked_in_order(engine, cols):
    screen = new_screen(engine, cols, 24, scrollback=2000)
    screen.feed(b"".join(b"\x1b[32m%d\x1b[m\r\n" % number for number in range(6000)))
    screen.pack()
    kept = [int(line) for line in screen.text(history=True).split("\n")]
    assert 1900 < len(kept) < 3500
    assert kept == list(range(6000 - len(kept), 6000))


def test_no_scrollback(engine):
    screen = new_screen(engine, 10, 2, scrollback=0)
    screen.feed(b"a\r\nb\r\nc")
    assert screen.text(history=True) == "b\nc"


@pytest.mark.parametrize("size", [(1, 1), (2, 1), (1000, 500)])
def test_extreme_sizes(engine, size):
    screen = new_screen(engine)
    screen.feed("漢字 text\r\n".encode() * 30)
    screen.resize(*size)
    screen.feed("漢e\u0301\r\nx".encode())
    assert len(screen.lines()) == size[1]
    assert restore(screen.checkpoint(), engine).text(history=False).endswith("x")


def test_an_impossible_size_is_refused(engine):
    screen = new_screen(engine)
    with pytest.raises(ValueError, match="0 columns"):
        screen.resize(0, 24)
    assert (screen.cols, screen.rows) == (80, 24)


def test_modes_outlast_a_flood_and_a_restore(engine, latecomer):
    screen = new_screen(engine)
    screen.feed(b"\x1b[>1u\x1b[?2004h\x1b[?1002h\x1b[?1006h")
    screen.feed((b"x" * 78 + b"\r\n") * (65_000 if engine == "ghostty" else 6000))
    modes = attached(latecomer, restore(screen.checkpoint(), engine)).modes
    assert (modes["kittyFlags"], modes["bracketedPasteMode"]) == (1, True)
    assert (modes["mouseTrackingMode"], modes["mouseEncoding"]) == ("drag", "SGR")


@pytest.mark.parametrize("lines_between", [1, 300])
def test_restores_wear_away_no_scrollback(lines_between):
    screen = Screen(120, 32, engine="ghostty", theme=Theme())
    lines = [f"line {number}" for number in range(5400 + 12 * lines_between)]
    screen.feed(b"\x1b[?25l" + "\r\n".join(lines[:5400]).encode())
    for at in range(5400, len(lines), lines_between):
        screen = restore(screen.checkpoint(), "ghostty")
        screen.feed("".join(f"\r\n{line}" for line in lines[at : at + lines_between]).encode())
        shown = screen.text(history=True).split("\n")
        assert 5000 <= len(shown) < 7000 and shown == lines[: at + lines_between][-len(shown) :]
    assert not screen.mode(25)


@pytest.mark.parametrize("other", ENGINES)
def test_a_portable_checkpoint_loads_in_any_engine_or_version(engine, other, watcher, latecomer):
    screen = new_screen(engine, 30, 10)
    screen.feed(BUSY)
    saved = msgspec.structs.replace(decode(screen.checkpoint(portable=True)), engine_version="older")
    restored = restore(saved.encode(), other)
    assert differences(attached(latecomer, restored), attached(watcher, screen)) == {}
    assert (restored.mode(2031), restored.title) == (True, "agent")
    assert restored.feed(b"\x1b[?u").replies == b"\x1b[?1u"
    restored.feed(b"\x1b[23t")
    assert restored.title == "shell"


@pytest.mark.parametrize(
    "change", [{"engine": "other"}, {"engine_version": "0"}, {"format": 99}, {"native": b"?"}]
)
def test_a_checkpoint_that_does_not_fit_is_refused_unless_portable(engine, change):
    screen = new_screen(engine)
    screen.feed(b"kept")
    with pytest.raises(ValueError, match=r"can't read"):
        restore(msgspec.structs.replace(decode(screen.checkpoint()), **change).encode(), engine)
    portable = msgspec.structs.replace(decode(screen.checkpoint(portable=True)), **change)
    assert restore(portable.encode(), engine).text(history=True) == "kept"


def test_a_portable_checkpoint_holds_the_snapshot_for_as_long_as_it_fits(engine):
    screen = new_screen(engine, 30, 10)
    screen.feed(BUSY)
    portable = screen.checkpoint(portable=True)
    assert screen.snapshot_in(portable) == screen.snapshot()
    with pytest.raises(ValueError, match="no snapshot"):
        screen.snapshot_in(screen.checkpoint())
    screen.resize(31, 10)
    with pytest.raises(ValueError, match="no snapshot"):
        screen.snapshot_in(portable)


def test_a_damaged_checkpoint_is_refused(engine):
    screen = new_screen(engine)
    screen.feed(BUSY)
    good = screen.checkpoint(portable=True)
    flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in range(0, len(good), 97)]
    for bad in (b"", good[:18], good[:-1], good + b"\0", *flipped):
        with pytest.raises(ValueError, match="saved screen"):
            restore(bad, engine)


def test_a_closed_screen_does_not_touch_freed_memory():
    screen = new_screen("ghostty")
    screen.close()
    screen.close()
    with pytest.raises(ValueError, match="closed"):
        screen.lines()


@pytest.mark.parametrize(
    ("setting", "prelude", "expected"),
    [
        ({}, "", "ghostty ['pyghostty']"),
        ({"CALLBOARD_SCREEN": "pyte"}, "", "pyte ['pyte']"),
        ({}, "sys.modules['pyghostty'] = None", "pyte ['pyte']"),
        ({"PYGHOSTTY_LIB": os.devnull}, "", "pyte ['pyte']"),
    ],
    ids=["by default", "by choice", "not installed", "won't load"],
)
def test_only_the_chosen_engine_is_imported(setting, prelude, expected):
    program = f"""
import sys
{prelude}
from callboard.terminal.screen import Screen, Theme, default_engine
Screen(80, 24, engine=default_engine(), theme=Theme()).snapshot()
print(default_engine(), [name for name in ("pyghostty", "pyte") if sys.modules.get(name)])
"""
    env = {name: value for name, value in os.environ.items() if name != "CALLBOARD_SCREEN"} | setting
    assert subprocess.check_output([sys.executable, "-c", program], env=env, text=True).strip() == expected
