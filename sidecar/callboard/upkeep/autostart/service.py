"""What each platform's way of starting a program at log-in has in common."""

import os
from abc import ABC, abstractmethod
from pathlib import Path

from callboard.errors import Refusal
from callboard.system.files import write_whole
from callboard.system.home import Home
from callboard.upkeep.timeouts import Attempt, attempt

# What the service runs, after the launcher.
HOLD = ["autostart", "--hold"]
# Tells an entry of ours from one of the same name that the user wrote.
SIGNATURE = "Written by `callboard autostart on`."
TIMEOUT = 30


class Service(ABC):
    def __init__(self, home: Home, timeout: float = TIMEOUT) -> None:
        self.home, self._timeout = home, timeout
        # Each CALLBOARD_HOME has a service of its own.
        self.name = f"callboard-{home.tag}" if home.root else "callboard"

    @property
    @abstractmethod
    def file(self) -> Path: ...

    @abstractmethod
    def turn_on(self) -> None:
        """Starts it now and at each log-in. Refuses if it can't."""

    @abstractmethod
    def turn_off(self) -> None:
        """It works without the service manager too, as far as files go."""

    def adopt(self) -> None:  # noqa: B027
        """Called in the service, to take in a sidecar and agents that something else has started."""

    def is_on(self) -> bool:
        return self.is_written()

    def warnings(self) -> list[str]:
        """What is wrong with a service that is on."""
        return []

    def is_written(self) -> bool:
        return self.file.is_file() and SIGNATURE.encode() in self.file.read_bytes()

    def write(self, content: bytes) -> None:
        if os.path.lexists(self.file) and not self.is_written():
            raise Refusal("exists", f"{self.file} is not one that Callboard wrote. Move it away first.")
        self.file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(self.file, content, 0o644)

    def run(self, *argv: str) -> Attempt:
        return attempt(argv, self._timeout)
