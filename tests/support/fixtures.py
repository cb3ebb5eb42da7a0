"""The fixtures that give a test its own Callboard."""

import pytest

from support.board import Board


@pytest.fixture
def board(tmp_path):
    board = Board(tmp_path)
    yield board
    board.close()
    log = board.log()
    print(log[-5000:])
    assert "Traceback" not in log
