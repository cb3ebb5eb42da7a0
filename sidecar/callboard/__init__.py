"""One board for all your coding agents. `docs/developing/architecture.md` is the map of this package."""

__version__ = "0.4.0"
