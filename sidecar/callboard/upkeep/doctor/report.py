"""A bug report. It names no session, and has no prompt, argument, screen or variable's value."""

import contextlib
import json
import os
import platform
import re
import sys
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from callboard import __version__
from callboard.errors import Refusal
from callboard.system.home import Home
from callboard.upkeep import stored
from callboard.upkeep.doctor.redaction import GONE, Redactor

TITLE = "# Callboard bug report"
OPENING = """
What I did, what I expected, and what happened instead:

...

Words that are not Callboard's own are replaced below, each by a number. Read it before you share it.
"""
LOG_LINES, LOG_BYTES = 200, 1 << 15
LONGEST_LINE = 2000


def destination(given: str) -> Path:
    """A file of the user's is never written over."""
    path = Path(os.path.expanduser(given)).absolute()  # noqa: PTH111  (never raises)
    if path.is_dir():
        path /= time.strftime("callboard-report-%Y%m%d-%H%M%S.md")
    if not path.parent.is_dir():
        raise Refusal("no_folder", f"There is no folder {path.parent} to write the report in.")
    with contextlib.suppress(FileNotFoundError):
        if path.stat().st_size and not _start_of(path).startswith(TITLE):
            raise Refusal("exists", f"{path} exists, and is no earlier report. Name another file.")
    return path


def write(path: Path, home: Home, result: dict[str, Any]) -> None:
    content = compose(home, result, dict(os.environ))
    try:
        with open(path, "w", encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
            if path.is_file() and sys.platform != "win32":
                # One that was there keeps its mode.
                os.fchmod(file.fileno(), 0o600)
            file.write(content)
    except OSError as error:
        raise Refusal("write_failed", f"Can't write {path}: {error.strerror}. Name another file.") from None


def compose(home: Home, result: dict[str, Any], env: dict[str, str]) -> str:
    saved, settings = stored.read(home), _start_of(home.config)
    redactor = Redactor([*_strings_in_toml(settings), *_texts_of_people(saved)], env, saved.hosts)
    probe = result.get("probe") or {}
    sections = {
        "System": _system(),
        "Checks": "\n".join(_check(check, redactor) for check in result["checks"]),
        "Settings": "\n".join(_settings(settings, redactor)),
        "Sessions": "\n".join(f"{count} {redactor.text(kind)}" for kind, count in _kinds(saved).items()),
        "Variables, by name": _names(list(env), redactor),
        "Variables that a session does not get": _names(probe.get("removed", []), redactor),
        "The end of the log": _log(home.log, redactor),
        "The end of the fault log": _log(home.fault_log, redactor),
    }
    shown = (f"## {title}\n\n````\n{text}\n````\n" for title, text in sections.items() if text)
    return "\n".join([TITLE, OPENING, *shown])


def _system() -> str:
    python = f"{platform.python_implementation()} {platform.python_version()}"
    return f"Callboard {__version__}\n{python}\n{platform.platform()}, {os.cpu_count()} cores"


def _check(check: dict[str, str], redactor: Redactor) -> str:
    kind, dot, name = check["name"].partition(".")
    name = GONE if kind == "host" else redactor.text(name)
    return f"{check['verdict']:8}{kind + dot + name:18} {redactor.text(check['text'])}"


def _settings(text: str, redactor: Redactor) -> Iterator[str]:
    """Names those that are set. Only switches and small numbers are shown, since any text may be a secret."""

    def flat(table: dict[str, Any], above: str) -> Iterator[str]:
        for key, value in table.items():
            name = above + redactor.text(key)
            if isinstance(value, dict):
                yield from flat(value, f"{name}.")
            else:
                is_plain = isinstance(value, int | float) and abs(value) <= 100_000
                yield redactor.text(f"{name} = {json.dumps(value)}") if is_plain else f"{name} = {GONE}"

    try:
        yield from flat(tomllib.loads(re.sub("\r\n?", "\n", text)), "")
    except (tomllib.TOMLDecodeError, RecursionError):
        yield "It is not valid TOML, so it is left out."


def _kinds(saved: stored.Stored) -> Counter[str]:
    def kind(record: stored.Json) -> str:
        return f"{record.get('harness') or 'program'}, {record.get('tracker', {}).get('state', 'unknown')}"

    return Counter(sorted(map(kind, saved.sessions)))


def _names(names: list[str], redactor: Redactor) -> str:
    return "\n".join(redactor.name(name) for name in sorted(names))


def _log(path: Path, redactor: Redactor) -> str:
    lines = redactor.text(_end_of(path)).splitlines()[-LOG_LINES:]
    return "\n".join(line[:LONGEST_LINE].replace("````", "```") for line in lines)


def _start_of(path: Path) -> str:
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                content = file.read(1 << 20)
            is_utf_16 = content[:2] in (b"\xff\xfe", b"\xfe\xff")
            return content.decode("utf-16" if is_utf_16 else "utf-8-sig", "replace")
    return ""


def _end_of(path: Path) -> str:
    """The last whole lines of a file."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.seek(max(0, path.stat().st_size - LOG_BYTES))
                content = file.read(LOG_BYTES)
            return (content.partition(b"\n")[2] if start else content).decode(errors="replace")
    return ""


def _strings_in_toml(text: str) -> list[str]:
    """Finds them by their quotes, since the file may be broken."""
    return [double or single for double, single in re.findall(r""""([^"\n]*)"|'([^'\n]*)'""", text)]


def _texts_of_people(saved: stored.Stored) -> Iterator[str]:
    for record in saved.sessions:
        yield from record.get("args", [])
        yield from (prompt["text"] for prompt in record.get("queue", []))
        yield from (record.get(field) or "" for field in ("name", "context", "pinned"))
