"""The settings in effect, reloaded when `config.toml` is saved."""

import contextlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from callboard import config
from callboard.config import Config, ConfigError
from callboard.core.wire import Wire
from callboard.harnesses.catalogue import BadEntry, Catalogue
from callboard.sessions.folder_watch import FolderWatch

log = logging.getLogger(__name__)


class Retention(NamedTuple):
    """How many ended sessions are kept, and for how long."""

    sessions: int
    days: float


class LastGood(Wire, kw_only=True):
    """What one sidecar leaves for the next, which may find the file broken or gone."""

    # The text of the last file without an error.
    text: str | None = None
    # The limits in the last such file that was not empty.
    retention: Retention = Retention(0, 0)


class LiveSettings:
    def __init__(self, path: Path, on_change: Callable[[], None], last_good: LastGood | None = None) -> None:
        self.config, self.catalogue = Config(), Catalogue({})
        self.error: str | None = None
        self.last_good = LastGood(retention=last_good.retention) if last_good else LastGood()
        self._path, self._on_change = path, on_change
        self._text: str | None = None
        if last_good and last_good.text is not None:
            # Another version may have accepted what this one doesn't.
            with contextlib.suppress(ConfigError):
                self._load(last_good.text)
                self._text = last_good.text

    @property
    def retention(self) -> Retention | None:
        """None while the file has an error, since it may have been meant to keep more.

        A file that is gone or empty may only be moved aside or half saved, so it lowers no limit.
        """
        sessions, earlier = self.config.sessions, self.last_good.retention
        limits = Retention(max(sessions.keep_ended, earlier.sessions), max(sessions.keep_days, earlier.days))
        return None if self.error else limits

    def refresh(self) -> None:
        """Verbs call this as well, so that one which follows a save at once still sees it."""
        try:
            known, self._text = self._text, None
            self._text = config.read_text(self._path)
            if self._text != known:
                self._load(self._text)
                self._on_change()
        except ConfigError as error:
            standing = "defaults" if self.last_good.text is None else "last good settings"
            self.error = f"{error}. The {standing} stand."
            log.warning(self.error)

    def _load(self, text: str) -> None:
        loaded = config.parse(self._path, text)
        try:
            catalogue = Catalogue(loaded.harness)
        except BadEntry as bad:
            raise config.located(self._path, text, bad.cause, bad.table) from None
        self.config, self.catalogue, self.error = loaded, catalogue, None
        self.last_good.text = text
        if text.strip():
            self.last_good.retention = Retention(loaded.sessions.keep_ended, loaded.sessions.keep_days)

    def watch(self) -> None:
        # Folders, because editors save by replacing the file. It may be a link into someone's dotfiles.
        files = {self._path, self._path.resolve()}
        warning = f"{self._path} is not watched, but it is read again at each start"
        watch = FolderWatch(lambda _: self.refresh(), warning, step=200, names={file.name for file in files})
        watch.follow({file.parent for file in files})
