"""Whose work each change in a checkout is. Git doesn't know, so it is told by who was at work at the time."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct, structs

from callboard.projects.comparing import Change
from callboard.projects.versions import ABSENT, Pairs, Version, Versions

# In a turn; in one that waits for an answer; at rest in a worktree that was made for it;
# running, with no word of what it does.
WorkState = Literal["turn", "asking", "owner", "unknown"]
IN_TURN: tuple[WorkState, ...] = ("turn", "asking")

# File times come from a coarser clock than ours, and we hear of a turn a moment after it starts.
SLACK = 0.05


@dataclass(frozen=True, slots=True)
class WorkPeriod:
    state: WorkState
    start: float
    end: float = math.inf


@dataclass(frozen=True, slots=True)
class Candidate:
    """A session that may have made the changes that one scan found."""

    periods: list[WorkPeriod]
    # When its transcript last says that it edited each file.
    edits: Mapping[bytes, float] = field(default_factory=dict)

    def was_in(self, state: WorkState, start: float, end: float) -> bool:
        return any(p.state == state and p.start - SLACK <= end and start <= p.end for p in self.periods)

    def claims(self, path: bytes, since: float) -> bool:
        return self.edits.get(path, -math.inf) >= since - SLACK


class FileEdit(Struct, frozen=True):
    """What one session did to one file."""

    before: Version
    after: Version
    reviewed: Version | None = None
    # It may have been someone else, in the scan that covers the time since then.
    doubted_since: float | None = None
    # Someone has put the file back as it was.
    undone: bool = False
    # If it began in a merge or a rebase, the version before that, which an abort puts back.
    found: Version | None = None

    @property
    def is_visible(self) -> bool:
        return not self.undone and self.before != self.after


Attribution = dict[bytes, FileEdit]


def whole(files: Attribution) -> Pairs:
    return {path: (edit.before, edit.after) for path, edit in files.items() if edit.is_visible}


def unreviewed(files: Attribution) -> Pairs:
    pairs = {
        path: (edit.before if edit.reviewed is None else edit.reviewed, edit.after)
        for path, edit in files.items()
        if not edit.undone
    }
    return {path: pair for path, pair in pairs.items() if pair[0] != pair[1]}


def record(
    attributions: dict[str, Attribution],
    changes: Iterable[Change],
    candidates: Mapping[str, Candidate],
    since: float,
    versions: Versions,
) -> None:
    """Record the changes of one scan, which covers the time `since`."""
    for change in changes:
        if change.is_hidden:
            for files in attributions.values():
                if change.path in files and files[change.path].before == ABSENT:
                    del files[change.path]
            continue
        authors, sure = _authors(change, candidates, since)
        authors = authors if change.is_written else set()
        for session_id in {*authors, *attributions}:
            edit = attributions.get(session_id, {}).get(change.path)
            if edit and change.replaces_old and edit.after == change.old and not edit.undone:
                followed = _extended(edit, change, edit.doubted_since, versions)
                edit = FileEdit(change.new, change.new) if change.new == edit.found else followed
            elif session_id in authors:
                edit = _extended(edit, change, None if sure else since, versions)
            elif edit and session_id in candidates and change.new in (edit.before, edit.after):
                edit = structs.replace(edit, undone=change.new != edit.after)
            # An edit that shows nothing is stored only to be followed further, as through a rebase.
            if edit and (edit.is_visible or change.path in attributions.get(session_id, {})):
                attributions.setdefault(session_id, {})[change.path] = edit
    _resolve_doubts(attributions, candidates)


def _authors(change: Change, candidates: Mapping[str, Candidate], since: float) -> tuple[set[str], bool]:
    """A file shows only when it was last written, so what was at work earlier may have written it too."""

    def on(state: WorkState, start: float) -> set[str]:
        return {name for name, each in candidates.items() if each.was_in(state, start, change.at)}

    if claimants := {name for name, candidate in candidates.items() if candidate.claims(change.path, since)}:
        return claimants, True
    if then := on("turn", change.at) or on("owner", change.at) or on("asking", change.at):
        return then, len(then) == 1
    return on("turn", min(since, change.at)) or on("unknown", change.at), False


def _extended(
    edit: FileEdit | None, change: Change, doubted_since: float | None, versions: Versions
) -> FileEdit:
    if edit is None or edit.undone:
        found = change.old if change.brought else None
        edit = FileEdit(change.old, change.old, doubted_since=doubted_since, found=found)

    def with_others_work(side: Version) -> Version:
        """Others' work goes on the diff's left side too, so it isn't shown as this session's."""
        side = versions.apply_change(side, edit.after, change.old)
        for old, new in change.brought:
            # Its own work may come back from another branch.
            if new != edit.after or edit.before == edit.after:
                side = versions.apply_change(side, old, new, force=True)
        return side

    return structs.replace(
        edit,
        before=with_others_work(edit.before),
        after=change.new,
        reviewed=None if edit.reviewed is None else with_others_work(edit.reviewed),
        doubted_since=None if doubted_since is None else edit.doubted_since,
    )


def _resolve_doubts(attributions: dict[str, Attribution], candidates: Mapping[str, Candidate]) -> None:
    """A transcript may tell of an edit after the scan that found it."""
    for session_id, files in attributions.items():
        for path, edit in list(files.items()):
            if (since := edit.doubted_since) is None:
                continue
            claimants = {name for name, candidate in candidates.items() if candidate.claims(path, since)}
            theirs = (attributions.get(name, {}).get(path) for name in claimants)
            if session_id in claimants:
                files[path] = structs.replace(edit, doubted_since=None)
            elif any(other and (other.before, other.after) == (edit.before, edit.after) for other in theirs):
                del files[path]


def clashing(attributions: Mapping[str, tuple[str, Attribution]]) -> dict[str, dict[str, list[bytes]]]:
    """Given each session's checkout and files: for each session, those that each other one has too."""
    by_path: dict[bytes, list[tuple[str, str, FileEdit]]] = {}
    for session_id, (checkout, files) in attributions.items():
        for path, edit in files.items():
            if edit.is_visible and edit.doubted_since is None:
                by_path.setdefault(path, []).append((session_id, checkout, edit))
    found: dict[str, dict[str, list[bytes]]] = {}
    for path, file_edits in by_path.items():
        for one, here, ours in file_edits:
            for other, there, theirs in file_edits:
                # In two worktrees, the same result merges, and so does one that builds on the other.
                agree = ours.after in (theirs.after, theirs.before) or theirs.after == ours.before
                if one != other and (here == there or not agree):
                    found.setdefault(one, {}).setdefault(other, []).append(path)
    return found
