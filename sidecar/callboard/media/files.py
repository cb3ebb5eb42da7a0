"""The files of a folder, found by a few letters of their names. This blocks, so call it in a thread."""

import heapq
import itertools
import os
import re
import time
from collections.abc import Iterator
from functools import lru_cache

from callboard.core.text import has_control, is_unicode, readable
from callboard.system import programs
from callboard.system.files import with_slashes

MOST_FILES = 100_000
# In seconds: how long one listing serves the keys that follow, and how long it may take.
CACHE_SECONDS = 10
TIMEOUT = 3
_NOT_WALKED = re.compile(r"\..*|node_modules|__pycache__")


def find(folder: str, query: str, limit: int) -> list[str]:
    """Best first: the start of a file's name, anywhere in it, in its path, and last its letters apart."""
    wanted = query.lower()
    # Each gap stops at the next letter, so no query makes this backtrack.
    letters = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, wanted)))

    def rank(path: str) -> tuple[bool, bool, bool, int, str]:
        name = (lowered := path.lower()).rpartition("/")[2]
        return not name.startswith(wanted), wanted not in name, wanted not in lowered, len(path), path

    paths = _listing(folder, int(time.monotonic() / CACHE_SECONDS))
    return heapq.nsmallest(limit, (path for path in paths if letters.match(path.lower())), key=rank)


def ending_in(folder: str, ending: str) -> list[str]:
    return [
        path
        for path in _listing(folder, int(time.monotonic() / CACHE_SECONDS))
        if f"/{path}".endswith(ending)
    ]


@lru_cache(maxsize=2)
def _listing(folder: str, period: int) -> list[str]:
    """A name that a prompt can't carry as it is, is left out."""
    paths = itertools.islice(_known_to_git(folder) or _walked(folder), MOST_FILES)
    return [path for path in paths if is_unicode(path) and not has_control(path) and path == readable(path)]


def _known_to_git(folder: str) -> list[str]:
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "-co", "--exclude-standard"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = programs.run(command, cwd=folder, env=env, timeout=TIMEOUT)
    except OSError:
        return []
    return list(dict.fromkeys(os.fsdecode(done.output).split("\0")[:-1]))


def _walked(folder: str) -> Iterator[str]:
    give_up_at = time.monotonic() + TIMEOUT
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _NOT_WALKED.fullmatch(name)]
        inside = with_slashes(parent[len(folder) :]).strip("/")
        yield from (f"{inside}/{name}" if inside else name for name in names)
        if time.monotonic() > give_up_at:
            return
