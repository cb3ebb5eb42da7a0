"""A patch, with what it leaves out: all that is in a file that it deletes or writes over."""

import functools
import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePath

from callboard.harnesses import diffs

_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)(?:\n\*\*\* Move to: (.+))?", re.MULTILINE)
_MOST_NAMED = 3


@functools.lru_cache(maxsize=32)
def described(patch: str, destinations: tuple[str, ...], cwd: str, _shown_at: float) -> diffs.Change:
    """The files are read once for each dialog, or the edit itself would change the ask that allowed it."""
    summaries: dict[str, str] = {}

    def with_losses(header: re.Match[str]) -> str:
        action, path = header[1].lower(), _whole(header[2], destinations, cwd)
        target = _whole(header[3], destinations, cwd) if header[3] else None
        summaries[diffs.of_patched(action, path, target)] = path.name
        lost = diffs.removed_lines(target or path) if target or action != "update" else []
        return "\n".join([header[0], *lost])

    detail = _HEADER.sub(with_losses, patch)
    plain = [name for summary, name in summaries.items() if summary == f"Edit {name}"]
    others = [summary for summary, name in summaries.items() if summary != f"Edit {name}"]
    # What loses something comes first, where a short card still has it.
    summary = " · ".join([*others, edits(plain)] if plain or not others else others)
    return diffs.Change(summary, diffs.with_endings_shown(detail))


def edits(paths: Iterable[str]) -> str:
    names = list(dict.fromkeys(PurePath(path).name for path in paths))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return f"Edit {', '.join(names[:_MOST_NAMED]) or 'files'}{more}"


def _whole(path: str, destinations: tuple[str, ...], cwd: str) -> Path:
    """A patch may be applied in another folder than the session's, and only its dialog says so."""
    usual = diffs.in_folder(cwd, path.strip())
    listed = [diffs.in_folder(cwd, each) for each in destinations]
    fitting = [each for each in listed if str(each).endswith(os.sep + os.path.normpath(path.strip()))]
    return fitting[0] if fitting and usual not in fitting else usual
