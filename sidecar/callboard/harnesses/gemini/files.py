"""Finds a session's transcripts. Gemini holds none open, and all agents in a folder write side by side.

Everything here blocks.
"""

import os
from collections.abc import Collection
from pathlib import Path

import psutil

from callboard.core.text import squeezed
from callboard.harnesses import settings
from callboard.harnesses.gemini.chat import Chat
from callboard.harnesses.js_json import bytes_at, object_in
from callboard.harnesses.reading import first_line
from callboard.harnesses.tail import Tail
from callboard.system.files import modified_at
from callboard.system.shells import home_in

# How much of its id a transcript has in its name.
SHORT_ID = 8


def home_folder(pid: int) -> Path | None:
    """Where this Gemini has its settings."""
    found = settings.surroundings(pid)
    return Path(found.env.get("GEMINI_CLI_HOME") or home_in(found.env), ".gemini") if found else None


def in_sandbox(home: Path) -> Path:
    """Where it writes instead under macOS's sandbox."""
    return home.parent / ".cache" / home.name


def project_folder(home: Path, pid: int) -> Path | None:
    """Where this Gemini keeps its files for the folder that it runs in."""
    if not (found := settings.surroundings(pid)):
        return None
    # It enters the sandbox by starting itself again.
    tree = [found, *filter(None, map(settings.surroundings, descendants(pid)))]
    root = in_sandbox(home) if any(each.env.get("SANDBOX") == "sandbox-exec" for each in tree) else home
    name = projects(root).get(os.path.normcase(found.cwd))
    return root / "tmp" / str(name) if name else None


def projects(home: Path) -> dict[str, object]:
    """For each folder that Gemini has run in, the name under which it has that folder's files."""
    found = settings.at(object_in(bytes_at(home / "projects.json")) or {}, "projects")
    return found if isinstance(found, dict) else {}


def by_id(project: Path, conversation: str) -> Path | None:
    """A resumed conversation can have several files."""
    paths = project.glob(f"chats/session-*-{conversation[:SHORT_ID]}.jsonl")
    return max(filter(modified_at, paths), key=modified_at, default=None)


def has_started(project: Path, conversation: str | None, pid: int) -> bool:
    """Writing its transcript is among the last things that it does at its start."""
    paths = project.glob(f"chats/session-*{(conversation or '')[:SHORT_ID]}.jsonl")
    try:
        return max(map(modified_at, paths), default=0) > psutil.Process(pid).create_time()
    except psutil.Error:
        return False


def by_prompt(project: Path, prompts: Collection[str], since: float, taken: Collection[str]) -> list[Chat]:
    """The conversations that have just been given a prompt that starts with one of these."""
    starts = tuple(squeezed(prompt) for prompt in prompts if prompt.strip())
    fitting = []
    for path in project.glob("chats/session-*.jsonl"):
        if modified_at(path) > since and not any(each[:SHORT_ID] == path.stem[-SHORT_ID:] for each in taken):
            chat = Chat(_id(path), Tail(path))
            chat.take(chat.tail.read())
            if chat.requested_at > since and squeezed(chat.request).startswith(starts):
                fitting.append(chat)
    return fitting


def of_subagents(project: Path, chat: Chat) -> list[Path]:
    """Those of the latest turn."""
    paths = project.glob(f"chats/{chat.id}/*.jsonl")
    return [path for path in paths if modified_at(path) >= chat.requested_at]


def descendants(pid: int) -> set[int]:
    try:
        return {child.pid for child in psutil.Process(pid).children(recursive=True)}
    except psutil.Error:
        return set()


def _id(path: Path) -> str:
    """Another Gemini's start deletes a transcript that is still empty. It comes back without its header."""
    match object_in(first_line(str(path))):
        case {"sessionId": str(conversation)} if conversation.replace("-", "").isalnum():
            return conversation
    return path.stem[-SHORT_ID:]
