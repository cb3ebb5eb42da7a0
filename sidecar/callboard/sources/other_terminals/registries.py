"""Reads the registries in which harnesses say that they run. No process is ever searched for."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from callboard.core.feed import Feed
from callboard.harnesses.presence import Registry, Sighting
from callboard.sessions.accounts import Account, Accounts
from callboard.sessions.folder_watch import FolderWatch
from callboard.sessions.settings import LiveSettings
from callboard.terminal import processes


@dataclass(frozen=True, slots=True)
class RegistryEntry:
    account: Account
    sighting: Sighting
    # The session that its process was started in, which may be another Callboard's.
    inside: str | None


class Registries:
    def __init__(
        self, settings: LiveSettings, accounts: Accounts, feed: Feed, on_change: Callable[[], None]
    ) -> None:
        self._settings, self._accounts, self._feed, self._on_change = settings, accounts, feed, on_change
        self._folders: set[Path] = set()
        warning = "Agents in other terminals are followed by their transcripts alone"
        self._watch = FolderWatch(lambda _: on_change(), warning, step=100)
        feed.on_wanted.append(lambda _: self._follow())
        self._awaited: set[tuple[Path, int | None]] = set()

    async def look(self) -> dict[str, RegistryEntry]:
        """What all the registries list, by conversation."""
        catalogue, accounts = self._settings.catalogue, self._accounts
        places = [
            (account, accounts.files_of(account) / registry.folder, registry)
            for account in accounts.all()
            if (registry := catalogue.get(account.harness).driver.registry)
        ]
        self._folders, found = await asyncio.to_thread(_read_all, places)
        self._follow()
        return {entry.sighting.conversation: entry for entry in found}

    def _follow(self) -> None:
        """Folders are watched only while a client follows the feed. Any other call looks for itself."""
        self._watch.follow(self._folders if self._feed.is_wanted else set())

    def await_end(self, entry: RegistryEntry) -> None:
        """Waits for the agent's process too, since one that is killed changes no file."""
        sighting, loop = entry.sighting, asyncio.get_running_loop()
        registry = self._settings.catalogue.get(entry.account.harness).driver.registry
        if (key := (sighting.file, sighting.pid)) in self._awaited:
            return
        self._awaited.add(key)

        def ended() -> None:
            self._awaited.discard(key)
            self._on_change()

        def outwait(wait: Callable[[Sighting], None]) -> None:
            wait(sighting)
            loop.call_soon_threadsafe(ended)

        if sighting.pid:
            with contextlib.suppress(OSError):
                processes.on_exit(sighting.pid, ended)
        elif registry and registry.outwait:
            threading.Thread(target=outwait, args=(registry.outwait,), daemon=True).start()


def _read_all(places: list[tuple[Account, Path, Registry]]) -> tuple[set[Path], list[RegistryEntry]]:
    folders, found = set(), []
    for account, folder, registry in places:
        with contextlib.suppress(OSError):
            if folder.is_dir():
                folders.add(folder)
                found += [RegistryEntry(account, each, _inside(each)) for each in registry.read(folder)]
    return folders, found


def _inside(sighting: Sighting) -> str | None:
    return processes.environment(sighting.pid).get("CALLBOARD_SESSION_ID") if sighting.pid else None
