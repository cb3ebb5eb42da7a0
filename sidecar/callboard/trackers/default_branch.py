"""Where a ticket's new branch starts. It runs git, so it is called in a thread."""

import re
from pathlib import Path
from typing import NamedTuple

from callboard.errors import Refusal
from callboard.projects import git
from callboard.projects.checkout import shown
from callboard.trackers.remotes import PREFERRED

# In seconds.
FETCH_TIMEOUT = 20

_USUAL = ("main", "master", "trunk")


class Start(NamedTuple):
    # None if there is nothing to choose: the branch exists, or the repository has no commit.
    base: str | None = None
    warning: str | None = None


def start_of(folder: Path, branch: str, remote: str | None, env: dict[str, str]) -> Start:
    """The newest copy of the default branch. `remote` is the tracker's own, if it has one."""
    refs = (
        git.ask(folder, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes") or ""
    ).split()
    if not refs or any(re.fullmatch(rf"refs/(heads|remotes/[^/]+)/{re.escape(branch)}", ref) for ref in refs):
        return Start()
    remotes = git.remotes(folder)
    remote = remote or next((each for each in (*PREFERRED, *remotes) if each in remotes), None)
    name, failure = _fetch(folder, remote, env) if remote else (None, None)
    name = name or _last_known(folder, remote, refs)
    ours, theirs = f"refs/heads/{name}", f"refs/remotes/{remote}/{name}"
    is_ours_newer = git.ask(folder, "merge-base", "--is-ancestor", theirs, ours) is not None
    base = ours if is_ours_newer or not git.commit_of(folder, theirs) else theirs
    warning = f"Its branch starts from your last copy of {name}, as {remote} could not be fetched. {failure}"
    return Start(base, shown(warning) if failure else None)


def _fetch(folder: Path, remote: str, env: dict[str, str]) -> tuple[str | None, Refusal | None]:
    """Its default branch, and why that was not fetched."""
    try:
        listed = git.git(
            folder, "ls-remote", "--symref", "--", remote, "HEAD", env=env, timeout=FETCH_TIMEOUT
        )
        if not (found := re.match(r"ref: refs/heads/(\S+)\tHEAD", listed.decode(errors="replace"))):
            return None, None
        fetch(folder, remote, found[1], env, FETCH_TIMEOUT)
    except Refusal as refusal:
        return None, refusal
    return found[1], None


def fetch(folder: Path, remote: str, branch: str, env: dict[str, str], timeout: float) -> None:
    """Only the remote's own record of the branch moves."""
    refspec = f"+refs/heads/{branch}:refs/remotes/{remote}/{branch}"
    git.git(folder, "fetch", "--quiet", "--no-tags", "--", remote, refspec, env=env, timeout=timeout)


def _last_known(folder: Path, remote: str | None, refs: list[str]) -> str:
    """As the clone has it on record, else by its usual names, else the only branch."""
    theirs = f"refs/remotes/{remote}/"
    recorded = (git.ask(folder, "symbolic-ref", "--quiet", f"{theirs}HEAD") or "").removeprefix(theirs)
    names = {
        ref.removeprefix(prefix)
        for ref in refs
        for prefix in ("refs/heads/", theirs)
        if ref.startswith(prefix)
    }
    likely = [
        recorded,
        git.ask(folder, "config", "init.defaultBranch"),
        *_USUAL,
        *(names if len(names) == 1 else []),
    ]
    if name := next((each for each in likely if each in names), None):
        return name
    cure = "Name the one to start from with `callboard tickets start --base BRANCH`."
    raise Refusal("unknown_base", f"Nothing says which is the default branch of {shown(folder)}. {cure}")
