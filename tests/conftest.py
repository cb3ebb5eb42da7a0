"""What holds for every test: no network, repeatable property tests, and a scripted model."""

from collections.abc import Iterator

import pytest
from hypothesis import HealthCheck, settings

from support import network
from support.model import Model
from support.sharing import SharesBoard

pytest_plugins = ["support.fixtures", "support.toy_board"]

# On import, because no thread has started yet. Each xdist worker imports this file again, and so
# gets a loopback of its own.
ISOLATED = network.isolate()
NOT_ISOLATED = "NETWORK NOT ISOLATED: this machine allows no network namespace, so tests can go online"

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=100,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Tests that share a costly fixture go to one worker, or each worker would make its own."""
    for item in items:
        if (folder := item.path.parent.name) in ("editor", "install", "views"):
            item.add_marker(pytest.mark.xdist_group(folder))
        elif item.cls and issubclass(item.cls, SharesBoard):
            item.add_marker(pytest.mark.xdist_group(f"{item.path.stem}.{item.cls.__name__}"))


def pytest_report_header() -> str:
    return "network: loopback alone" if ISOLATED else NOT_ISOLATED


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if not ISOLATED:
        terminalreporter.write_sep("!", NOT_ISOLATED, red=True, bold=True)


@pytest.fixture
def model() -> Iterator[Model]:
    """The model server for real agent CLIs. `support.model.script` lists what a prompt can ask of it."""
    with Model() as server:
        yield server
