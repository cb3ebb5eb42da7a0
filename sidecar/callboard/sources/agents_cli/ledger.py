"""A short list that outlasts the sidecar."""

from callboard.store.database import Store

MOST = 500


class Ledger:
    """Notes by key, of which only the newest are kept."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, f"agents_cli.{name}"
        self._notes = store.load_json(self._name, dict[str, str], {})

    def get(self, key: str) -> str | None:
        return self._notes.get(key)

    def set(self, key: str, note: str | None) -> None:
        self._notes.pop(key, None)
        if note is not None:
            self._notes[key] = note
        if len(self._notes) > MOST:
            del self._notes[next(iter(self._notes))]
        self._store.save_json(self._name, self._notes)
