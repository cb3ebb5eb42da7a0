"""Each query is answered once, by us, and no viewer ever sees one."""

import pytest

from callboard import __version__
from callboard.terminal.screen import Theme
from screen.compare import new_screen

ANSWERS = {
    "\x1b[c": "\x1b[?1;2c",
    "\x1b[0c": "\x1b[?1;2c",
    "\x1bZ": "\x1b[?1;2c",
    "\x1b[>c": "\x1b[>0;276;0c",
    "\x1b[>0q": f"\x1bP>|Callboard({__version__})\x1b\\",
    "\x1b[5n": "\x1b[0n",
    "\x1b[6n": "\x1b[1;1R",
    "\x1b[006n": "\x1b[1;1R",
    "\x1b[6\x00n": "\x1b[1;1R",
    "\x1b[?6n": "\x1b[?1;1R",
    "\x1b[?996n": "\x1b[?997;1n",
    "\x1b[?u": "\x1b[?0u",
    "\x1b[?4m": "\x1b[>4;0m",
    "\x1b[18t": "\x1b[8;24;80t",
    "\x1b[?2026$p": "\x1b[?2026;2$y",
    "\x1b[?25$p": "\x1b[?25;1$y",
    "\x1b[4$p": "\x1b[4;2$y",
    "\x1bP$qm\x1b\\": "\x1bP1$r0m\x1b\\",
    "\x1bP$qr\x1b\\": "\x1bP1$r1;24r\x1b\\",
    "\x1bP$q q\x1b\\": "\x1bP1$r2 q\x1b\\",
    "\x1bP$qs\x1b\\": "\x1bP0$r\x1b\\",
    "\x1bP+q4d73\x1b\\": "\x1bP0+r\x1b\\",
    "\x1b]10;?\x1b\\": "\x1b]10;rgb:cccc/cccc/cccc\x1b\\",
    "\x1b]11;?\x07": "\x1b]11;rgb:1f1f/1f1f/1f1f\x07",
    "\x1b]11;?;?\x07": "\x1b]11;rgb:1f1f/1f1f/1f1f\x07\x1b]12;rgb:cccc/cccc/cccc\x07",
    "\x1b]4;196;?;255;?\x07": "\x1b]4;196;rgb:ffff/0000/0000\x07\x1b]4;255;rgb:eeee/eeee/eeee\x07",
    "\x1b]7501;?\x07": "\x1b]7501;?\x07",
    "\x1b]7501;?\x1b\\": "\x1b]7501;?\x1b\\",
}
UNANSWERED = [
    *("\x05", "\x1b[=c", "\x1b[14t", "\x1b[16t", "\x1b[21t", "\x1b[?15n", "\x1b[?1;1;0S", "\x1b[1x"),
    *("\x1b[1;1;1;1;1;1*y", "\x1b[?2048h", "\x1b[?2031h", "\x1b]52;c;?\x07", "\x1b]17;?\x07"),
    *("\x1b]4;256;?\x07", "\x1b]21;foreground=?\x07", "\x1b]22;?pointer\x07", "\x1b]99;i=1:p=?;\x1b\\"),
    *("\x1b]1337;Capabilities\x07", "\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\", "\x1bPq#0;2;0;0;0~\x1b\\"),
]


@pytest.mark.parametrize(("query", "answer"), [*ANSWERS.items(), *((query, "") for query in UNANSWERED)])
def test_a_query_gets_its_answer_and_is_not_shown(engine, query, answer):
    output = new_screen(engine).feed(f"{query}text".encode())
    assert (output.shown.replace(b"\0", b""), output.replies, output.reports) == (
        b"text",
        answer.encode(),
        [],
    )


def test_answers_come_in_the_order_asked_even_byte_by_byte(engine):
    screen = new_screen(engine)
    replies = [screen.feed(bytes([byte])).replies for byte in "".join(ANSWERS).encode()]
    assert b"".join(replies) == "".join(ANSWERS.values()).encode()


def test_a_query_spelled_with_a_c1_control_does_not_reach_xterm_js(engine, watcher):
    query = "\x9b6n".encode()
    watcher.open(80, 24)
    watcher.write(new_screen(engine).feed(query).shown)
    assert watcher.view().replies == ""
    watcher.write(query)
    assert watcher.view().replies != ""


def test_an_answer_describes_the_moment_of_its_query(engine):
    output = new_screen(engine).feed(
        b"ab\x1b[6n\r\n\x1b[6n\x1b[5;9r\x1b[?6h\n\x1b[6n\x1b[>5u\x1b[?u\x1b[<u\x1b[?u"
    )
    assert output.replies == b"\x1b[1;3R\x1b[2;1R\x1b[2;1R\x1b[?5u\x1b[?0u"


@pytest.mark.parametrize("mode", [3, 5, 69, 1005, 1007, 1015, 2027, 2048, 9001])
def test_a_mode_that_xterm_js_lacks_is_neither_claimed_nor_set(engine, mode):
    screen = new_screen(engine)
    output = screen.feed(b"\x1b[?%d;2004h\x1b[?%d$p" % (mode, mode))
    assert (output.shown, output.replies) == (b"\x1b[?2004h", b"\x1b[?%d;0$y" % mode)
    assert screen.mode(2004)
    assert not screen.mode(mode)


def test_colours_follow_the_theme_until_the_program_sets_its_own(engine):
    screen = new_screen(engine)
    light = Theme("#000000", "#fffefd", ("#010203",) * 16)
    assert screen.set_theme(light) == b""
    replies = screen.feed(b"\x1b]11;?\x07\x1b]4;9;?\x07\x1b[?996n").replies
    assert replies == b"\x1b]11;rgb:ffff/fefe/fdfd\x07\x1b]4;9;rgb:0101/0202/0303\x07\x1b[?997;2n"

    mixed = screen.feed(b"\x1b]4;1;rgb:f/80/000;1;?\x07")
    assert mixed.shown == b"\x1b]4;1;rgb:ffff/8080/0000\x1b\\"
    assert mixed.replies == b"\x1b]4;1;rgb:ffff/8080/0000\x07"
    assert screen.feed(b"\x1b]104\x07\x1b]4;1;?\x07").replies == b"\x1b]4;1;rgb:0101/0202/0303\x07"


def test_a_program_that_asked_hears_once_of_a_new_theme(engine):
    screen = new_screen(engine)
    screen.feed(b"\x1b[?2031h")
    assert screen.set_theme(Theme()) == b""
    assert screen.set_theme(Theme("#000000", "#ffffff")) == b"\x1b[?997;2n"
    assert b"2031" not in screen.snapshot()


@pytest.mark.parametrize("bad", [{"background": "red"}, {"foreground": "#12345"}, {"palette": ("#000000",)}])
def test_a_bad_theme_is_refused(bad):
    with pytest.raises(ValueError, match="colours"):
        Theme(**bad)


def test_status_reports_are_taken_out(engine):
    output = new_screen(engine).feed(b"a\x1b]7501;state=working\x07b\x1b]7501;state=done:id=x\x1b\\c")
    assert output == (b"abc", b"", [b"state=working", b"state=done:id=x"])


@pytest.mark.parametrize(
    "body", [b"52;c;aGk=", b"9;Done", b"9;4;1;50", b"7;file:///tmp", b"133;A", b"633;E;ls"]
)
def test_what_is_meant_for_the_terminal_around_the_screen_is_passed_on(engine, body):
    screen = new_screen(engine)
    assert screen.feed(b"x\x1b]%b\x07" % body).shown == b"x\x1b]%b\x07" % body
    assert screen.cursor == (0, 1)
