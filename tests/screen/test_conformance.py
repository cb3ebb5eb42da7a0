"""Recordings of real programs: a viewer that attaches at any byte sees what one that never left does."""

import pytest

from callboard.terminal.screen import Screen, Theme
from screen import corpus
from screen.compare import attached, cut, differences, new_screen

CUTS = 40
RECORDINGS = ["claude", "claude-inline", "codex", "codex-inline", "gemini", "opencode", "vim", "less", "top"]

# docs/developing/screens.md explains each. Text, cursor and modes are never excused.
KNOWN = {
    ("ghostty", "gemini"): {"wraps"},
    ("ghostty", "less"): {"wraps"},
    ("ghostty", "top"): {"looks"},
}


def test_every_recording_is_played_and_has_resizes():
    assert corpus.names() == sorted(RECORDINGS)
    for name in RECORDINGS:
        assert sum(not isinstance(event, bytes) for event in corpus.load(name)) > 1


@pytest.mark.slow
@pytest.mark.parametrize("name", RECORDINGS)
def test_a_snapshot_equals_the_original_bytes(engine, name, watcher, latecomer):
    size, *events = corpus.load(name)
    screen = new_screen(engine, *size)
    watcher.open(*size)
    found = {}
    for event in cut(events, CUTS, seed=name):
        if isinstance(event, bytes):
            screen.feed(event)
            watcher.write(event)
        elif event:
            screen.resize(*event)
            watcher.resize(*event)
        else:
            expected, actual = watcher.view(), attached(latecomer, screen)
            assert (screen.lines(), screen.cursor) == (expected.lines, expected.cursor)
            assert actual.replies == ""
            found |= differences(actual, expected)
    known = KNOWN.get((engine, name), set())
    assert {aspect: where for aspect, where in found.items() if aspect not in known} == {}
    assert known <= set(found), (
        "a known difference is gone: take it out here and in docs/developing/screens.md"
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", RECORDINGS)
def test_a_viewer_stays_right_after_attaching(engine, name, watcher, latecomer):
    """From each cut to the next it gets live output, which relies on state that no cell shows."""
    size, *events = corpus.load(name)
    screen = new_screen(engine, *size)
    watcher.open(*size)
    latecomer.open(*size)
    for event in cut(events, CUTS // 2, seed=f"live {name}"):
        if isinstance(event, bytes):
            latecomer.write(screen.feed(event).shown)
            watcher.write(event)
        elif event:
            for terminal in (screen, watcher, latecomer):
                terminal.resize(*event)
        else:
            actual = latecomer.view()
            found = differences(actual, watcher.view())
            assert {aspect: found[aspect] for aspect in found.keys() - KNOWN.get((engine, name), set())} == {}
            assert actual.replies == ""
            latecomer.write(screen.snapshot())  # Over what it has, as for a viewer that fell behind.


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_checkpoint_and_the_held_bytes_resume_exactly(engine, name):
    size, *events = corpus.load(name)
    steady, restored = new_screen(engine, *size), new_screen(engine, *size)
    fed = b""
    for event in cut(events, 10, seed=f"checkpoint {name}"):
        if isinstance(event, bytes):
            assert restored.feed(event) == steady.feed(event)
            fed += event
        elif event:
            steady.resize(*event)
            restored.resize(*event)
        else:
            held = restored.unfinished
            restored = Screen.restore(restored.checkpoint(), engine=engine, theme=Theme())
            assert restored.feed(held) == (b"", b"", [])
            assert restored.text(history=True) == steady.text(history=True)
            assert (restored.cursor, restored.title) == (steady.cursor, steady.title)
