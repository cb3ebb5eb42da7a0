"""Starts the toy harness on a board, stalls it, and tells what it got."""

import os
import signal

import psutil
import pytest

from support import toy
from support.board import eventually


@pytest.fixture
def start_toy(board):
    def start(*flags, args=(), config="", ready=True):
        board.configure(f"{config}\n{toy.CONFIG}")
        session = board.start("toy", *flags, "--", *args)
        if ready:
            board.wait(session, "idle")
        return session

    return start


def acts(board):
    return (board.project / "acts.log").read_text().splitlines()


def keys(board):
    return (board.project / "keys.log").read_bytes()


def stall_at(board, read, when):
    """It will stop itself `before` or `after` this read of its keys, counted from 1."""
    (board.project / "stall").write_text(f"{read} {when}")


def wait_until_stalled(pid):
    eventually(lambda: psutil.Process(pid).status() == psutil.STATUS_STOPPED, "the toy to stall")


def unstall(pid):
    os.kill(pid, signal.SIGCONT)
