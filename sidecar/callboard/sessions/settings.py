"""The settings in effect, reloaded when `config.toml` is saved."""

import logging
from collections.abc import Callable
from pathlib import Path

import watchfiles

from callboard import config
from callboard.config import Config, ConfigError
from callboard.harnesses.catalogue import BadEntry, Catalogue

log = logging.getLogger(__name__)


class LiveSettings:
    def __init__(self, path: Path, on_change: Callable[[], None]) -> None:
        self.config, self.catalogue = Config(), Catalogue({})
        self.error: str | None = None
        self._path, self._on_change = path, on_change
        self._text: str | None = ""

    def refresh(self) -> None:
        """Verbs call this as well, so that one which follows a save at once still sees it."""
        try:
            known, self._text = self._text, None
            self._text = config.read_text(self._path)
            if self._text != known:
                self._load(self._text)
        except ConfigError as error:
            self.error = f"{error}. The last good settings stand."
            log.warning(self.error)

    def _load(self, text: str) -> None:
        loaded = config.parse(self._path, text)
        try:
            catalogue = Catalogue(loaded.harness)
        except BadEntry as bad:
            raise config.located(self._path, text, bad.cause, bad.table) from None
        self.config, self.catalogue, self.error = loaded, catalogue, None
        self._on_change()

    async def watch(self) -> None:
        # Folders, because editors save by replacing the file. It may be a link into someone's dotfiles.
        files = {self._path, self._path.resolve()}
        names = {file.name for file in files}
        try:
            async for _ in watchfiles.awatch(
                *{file.parent for file in files},
                watch_filter=lambda _, path: Path(path).name in names,
                recursive=False,
                step=200,
            ):
                self.refresh()
        except OSError as error:
            log.warning("%s is not watched (%s). It is read again at each start.", self._path, error)
