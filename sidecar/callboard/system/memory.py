"""Giving freed memory back to the system."""

import contextlib
import sys


def give_back() -> None:
    """glibc keeps what is freed in the middle of its heap, as stowed screens are. musl has no such call."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, AttributeError, OSError):
            import ctypes

            ctypes.CDLL(None).malloc_trim(0)
