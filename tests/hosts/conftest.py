import pytest

from support import sshd


@pytest.fixture
def ssh(board):
    return sshd.Client(board)


@pytest.fixture
def machines(board):
    yield from sshd.machines_beside(board)


@pytest.fixture
def box(board, ssh, machines):
    return sshd.add_host(board, ssh, machines("box"), "box")
