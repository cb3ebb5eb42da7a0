"""Small values that outlast the sidecar, as JSON."""

import logging
from typing import TypeVar

import msgspec

from callboard.store.database import Store

log = logging.getLogger(__name__)

T = TypeVar("T")


def recall(store: Store, name: str, shape: type[T], otherwise: T) -> T:
    """A value that can't be read must not keep the sidecar from starting."""
    try:
        return msgspec.json.decode(stored, type=shape) if (stored := store.preference(name)) else otherwise
    except (msgspec.DecodeError, TypeError, UnicodeError) as error:
        log.warning("The stored value %r can't be read: %s", name, error)
        return otherwise


def remember(store: Store, name: str, value: object) -> None:
    store.prefer(name, msgspec.json.encode(value))
