"""The filter, on any bytes cut anywhere."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callboard.terminal.screen import Screen, Theme
from callboard.terminal.screen.stream import MAX_CSI, MAX_STRING, Splitter
from screen.compare import ENGINES, attached, new_screen

FRAGMENTS = [
    *(
        b"\x1b",
        b"\x1b[",
        b"\x1b]",
        b"\x1bP",
        b"\x1b_",
        b"\x1b(",
        b"\x1b\\",
        b"\x07",
        b"\x18",
        b"\x05",
        b"\x7f",
    ),
    *(bytes([byte]) for byte in b"?>;:$ 0126cmnbhpquHJK\r\n"),
    *(b"\x1b]8;;http://a", b"\x1b]0;", b"\x1b]7501;", b"\x1b]11;?", b"\x1b[6n", b"\x1b[?1049h", b"\x1b[3b"),
    *("漢".encode(), b"\xe6", b"\xbc", b"\xc2", b"\x9b", b"\xff", b"\xed\xa0\x80", b"1" * 130, b"text"),
]
streams = st.lists(st.sampled_from(FRAGMENTS), min_size=8, max_size=60).map(b"".join)
seeds = st.integers(0, 1000)


def chunks(data, seed, longest=5):
    rng, at = random.Random(seed), 0
    while at < len(data):
        size = rng.randint(1, longest)
        yield data[at : at + size]
        at += size


def total(outputs):
    shown, replies, reports = zip(*outputs, strict=True)
    return b"".join(shown), b"".join(replies), [report for some in reports for report in some]


@pytest.mark.parametrize("name", ENGINES)
@given(data=streams, seed=seeds)
def test_cuts_change_nothing(name, data, seed):
    whole, pieces = new_screen(name, 20, 5), new_screen(name, 20, 5)
    assert total(pieces.feed(chunk) for chunk in chunks(data, seed)) == whole.feed(data)
    assert (pieces.snapshot(), pieces.unfinished) == (whole.snapshot(), whole.unfinished)


@given(data=streams, seed=seeds)
def test_what_is_shown_is_whole_and_asks_nothing(data, seed):
    screen = new_screen("ghostty")
    for chunk in chunks(data, seed):
        shown = screen.feed(chunk).shown
        shown.decode()
        viewer = new_screen("ghostty")
        assert viewer.feed(shown)[1:] == (b"", [])
        assert viewer.feed(b"!").shown == b"!"


@pytest.mark.parametrize("name", ENGINES)
@given(data=streams, seed=seeds)
def test_a_checkpoint_at_any_byte_resumes_exactly(name, data, seed):
    at = seed % len(data)
    screen = new_screen(name, 20, 5)
    screen.feed(data[:at])
    restored = Screen.restore(screen.checkpoint(), engine=name, theme=Theme())
    assert restored.feed(data[at - len(screen.unfinished) :]) == screen.feed(data[at:])
    assert (restored.text(history=True), restored.cursor) == (screen.text(history=True), screen.cursor)


def test_ordinary_output_is_passed_on_in_one_piece():
    frame = "\x1b[?2026h\x1b[?25l\x1b[2;3H\x1b[38;2;1;2;3m漢\x1b[K\x1b]8;;http://a\x1b\\a\x1b]8;;\x1b\\\r\n".encode()
    assert Splitter().split(frame * 500) == [frame * 500]


def test_invalid_utf_8_looks_the_same_to_the_engine_and_a_viewer(engine, watcher):
    screen = new_screen(engine)
    watcher.open(80, 24)
    watcher.write(screen.feed(b"caf\xe9 \xe6\xbc\x1b[1mx\xff\xc0\xaf\x7f\xc2\x85.").shown)
    assert screen.text(history=False) == watcher.view().text == "caf\ufffd \ufffdx\ufffd\ufffd\ufffd."


def test_a_control_inside_a_sequence_acts_and_the_sequence_goes_on(engine):
    assert new_screen(engine).feed(b"\x1b[3\r\n1mx").shown == b"\r\n\x1b[31mx"


@pytest.mark.parametrize(
    ("start", "end", "limit"),
    [
        (b"\x1b]0;", b"\x07", MAX_STRING),
        (b"\x1b]7501;", b"\x1b\\", MAX_STRING),
        (b"\x1bP$q", b"\x1b\\", MAX_STRING),
        (b"\x1b_G", b"\x18", MAX_STRING),
        (b"\x1b[", b"m", MAX_CSI),
    ],
)
def test_an_over_long_sequence_is_dropped_whole_and_never_held(engine, start, end, limit):
    screen = new_screen(engine)
    outputs = [screen.feed(b"a" + start)]
    for chunk in chunks(b"1" * 3 * limit, seed=0, longest=limit // 8):
        outputs.append(screen.feed(chunk))
        assert len(screen.unfinished) <= limit + 2
    screen = Screen.restore(screen.checkpoint(), engine=engine, theme=Theme())
    outputs.append(screen.feed(b"111" + end + b"b"))
    assert total(outputs) == (b"ab", b"", [])


def test_a_long_copy_arrives_whole(engine):
    copy = b"\x1b]52;c;" + b"aGk9" * 50_000 + b"\x1b\\"
    screen = new_screen(engine)
    assert total(screen.feed(chunk) for chunk in chunks(copy, seed=0, longest=200))[0] == copy


@pytest.mark.parametrize(
    ("costly", "bounded"),
    [
        (b"x\x1b[65535b", b"xx\x1b[79b"),
        (b"\x1b[1m\x1b[65535b", b"\x1b[1m"),
        *((b"\x1b[2147483647%c" % final, b"\x1b[24%c" % final) for final in b"STLM"),
        *((b"\x1b[65535%c" % final, b"\x1b[80%c" % final) for final in b"@PXIZ"),
    ],
)
def test_a_count_is_cut_to_the_size_of_the_screen(engine, costly, bounded):
    assert new_screen(engine).feed(costly).shown == bounded


def test_erasing_up_to_the_last_cell_does_not_break_xterm_js(engine, watcher):
    watcher.open(80, 24)
    watcher.write(new_screen(engine).feed(b"gone\x1b[24;80H\x1b[1J\x1b[Halive").shown)
    assert watcher.view().text == "alive"


def test_marks_on_one_cell_are_bounded(engine):
    screen = new_screen(engine)
    screen.feed(("a" + "\u0301" * 20_000).encode())
    assert 1 < len(screen.lines()[0]) < 100
    assert screen.typed(0) == screen.lines()[0]


@pytest.mark.slow
def test_random_bytes_ask_a_viewer_nothing_and_leave_a_working_screen(engine, watcher, latecomer):
    screen = new_screen(engine)
    watcher.open(80, 24)
    for chunk in chunks(random.Random(0).randbytes(300_000), seed=0, longest=4096):
        watcher.write(screen.feed(chunk).shown)
    screen.resize(33, 10)
    assert watcher.view().replies == attached(latecomer, screen).replies == ""
    screen.feed(b"\x18\x1bcalive")
    assert screen.text(history=True) == "alive"
