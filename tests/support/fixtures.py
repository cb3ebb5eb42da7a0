"""The fixtures that give a test its own Callboard."""

import pytest

from support.board import board_in


@pytest.fixture
def board(tmp_path):
    yield from board_in(tmp_path)
