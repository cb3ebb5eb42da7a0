import pytest

from screen.compare import ENGINES
from support.xterm import Xterm


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture(scope="session")
def watcher():
    """A viewer that is there from the start."""
    with Xterm() as xterm:
        yield xterm


@pytest.fixture(scope="session")
def latecomer():
    """A viewer that starts from a snapshot."""
    with Xterm() as xterm:
        yield xterm
