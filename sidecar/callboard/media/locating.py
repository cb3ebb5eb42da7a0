"""Which file a program meant by a path that it printed. This blocks, so call it in a thread."""

# Unlike pathlib's, these functions never raise for a name that no file could have.
# ruff: noqa: PTH110, PTH111, PTH112, PTH117, PTH118

import os
import re
from pathlib import Path
from urllib.parse import unquote

from callboard.errors import Refusal
from callboard.media import files
from callboard.system.files import with_slashes

_SIDE_OF_A_DIFF = re.compile(r"[abciow]/")
# What is before this was cut to fit the screen, or is only "here".
_UP_TO_A_GAP = re.compile(r"^(?:.*(?:\.\.\.|…)/|\./)")
_FILE_ADDRESS = re.compile(r"file://[^/]*(?:/(?=[A-Za-z]:))?")


class Folder:
    def __init__(self, path: str) -> None:
        self.path = path
        # Git, and many a build tool, give paths from the top of the checkout.
        # Above a worktree that is gone, there may be the main checkout.
        above = map(str, (path, *Path(path).parents)) if os.path.isdir(path) else []
        self.top = next((each for each in above if os.path.exists(os.path.join(each, ".git"))), path)

    def file(self, printed: str) -> str | None:
        readings = [os.path.join(self.path, name := _plain(printed))]
        if not name.startswith(("./", "../")):
            readings.append(os.path.join(self.top, name))
        if _SIDE_OF_A_DIFF.match(name):
            readings.append(os.path.join(self.top, name[2:]))
        return next(map(os.path.normpath, filter(os.path.exists, readings)), None)


def locate(printed: str, own: Folder, others: list[Folder], addresses: list[str]) -> list[str]:
    """All that it could mean. A file that is only in `others` is named in the refusal, and never given.

    `addresses` are the `file:` links that the program made, whose text may be only the end of their path.
    """
    name = _plain(printed)
    ending = "/" + _UP_TO_A_GAP.sub("", with_slashes(name), count=1)
    linked = [path for path in map(_plain, addresses) if path.endswith(ending) and os.path.exists(path)]
    if found := [*linked, *filter(None, [own.file(printed)])]:
        return list({os.path.realpath(path): path for path in found}.values())
    if os.path.isabs(name) and not _UP_TO_A_GAP.match(name):
        raise Refusal("no_file", f"There is no file {name}.")
    if not os.path.isdir(own.path):
        raise Refusal(
            "no_folder", f"The session's folder is gone, so {name} can't be opened. It was {own.path}."
        )
    missing = f"There is no {name} where this session works, in {own.path}."
    if other := next((folder for folder in others if folder.file(printed)), None):
        raise Refusal("no_file", f"{missing} The one in {other.path} is another file, so it was not opened.")
    # An agent often gives only a file's name, and a tool's paths begin where the tool ran.
    below = (os.path.normpath(os.path.join(own.top, path)) for path in files.ending_in(own.top, ending))
    if not (found := list(filter(os.path.exists, below))):
        raise Refusal("no_file", missing)
    return found


def _plain(printed: str) -> str:
    if address := _FILE_ADDRESS.match(printed):
        return unquote(printed[address.end() :].partition("#")[0])
    return os.path.expanduser(printed.replace("\\ ", " "))
