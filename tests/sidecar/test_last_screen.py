"""An ended session's last screen is in sight in whatever shows it."""

from callboard.terminal.screen import Screen, Theme, default_engine


def test_a_shorter_viewer_shows_the_text_and_not_the_empty_rows_below_it(board):
    session = board.start("--rows", "40", "--", "sh", "-c", "echo no network; exit 3")
    board.wait(session, "ended")
    viewer = board.viewer(session, cols=80, rows=10)
    shown = Screen(80, 10, engine=default_engine(), theme=Theme())
    shown.feed(bytes(viewer.output))
    assert shown.lines()[0] == "no network"
