"""Lets the tests of one class share what is slow to start, such as a sidecar or an agent CLI.

A class that derives from `SharesBoard` has one `board` and one `model`, and runs on one worker. Each of its
tests must pass alone and in any order. There are two ways to make sure of that:

- The test leaves what is shared as it found it. `SharesBoard` does part of that after each test.
- A `@shared` fixture plays a scenario once and returns what it saw, and the tests only look at that.
"""

import pytest

from support.board import board_in
from support.model import Model


def shared(function):
    """Makes a fixture that is set up once for each class that uses it. In a class it takes no `self`."""
    fixture = pytest.fixture(scope="class")
    return fixture(staticmethod(function) if "." in function.__qualname__ else function)


class SharesBoard:
    @shared
    def board(tmp_path_factory):
        yield from board_in(tmp_path_factory.mktemp("shared"))

    @shared
    def model():
        with Model() as server:
            yield server

    @pytest.fixture(autouse=True)
    def _restore_the_board(self, board):
        with board.restored_afterwards():
            yield
