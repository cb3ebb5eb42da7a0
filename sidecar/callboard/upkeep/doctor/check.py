"""One finding, and the running of many checks side by side."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypedDict

from callboard.errors import in_seconds
from callboard.upkeep.timeouts import in_thread

Verdict = Literal["ok", "warning", "failed"]


_TITLES = {
    "agents": "agents-cli",
    "autostart": "Start at log-in",
    "config": "config.toml",
    "gh": "GitHub CLI",
    "harnesses": "Coding agents",
    "limits.disk": "Disk space",
    "limits.files": "Open files",
    "limits.inotify": "Watching files",
    "limits.ptys": "Terminals",
    "screen": "Screen engine",
    "socket": "Sidecar",
    "ssh": "SSH",
}


class Button(TypedDict):
    label: str
    kind: Literal["callboard", "shell", "file", "url"]
    target: str


class Check(TypedDict):
    name: str
    title: str
    verdict: Verdict
    text: str
    cure: str
    button: Button | None


Cure = tuple[str, Button | None]
Examination = Callable[[], Check | list[Check]]


def ok(name: str, text: str, cure: str = "", button: Button | None = None) -> Check:
    return _check(name, "ok", text, cure, button)


def warning(name: str, text: str, cure: str, button: Button | None = None) -> Check:
    return _check(name, "warning", text, cure, button)


def failed(name: str, text: str, cure: str, button: Button | None = None) -> Check:
    """Only for what is in use: this is what makes `doctor` exit with 1."""
    return _check(name, "failed", text, cure, button)


def broken(name: str, text: str, cure: str, button: Button | None = None, *, use: str) -> Check:
    """`use` says what needs it, and is empty if nothing does."""
    return failed(name, f"{text} {use}", cure, button) if use else warning(name, text, cure, button)


def runs(label: str, words: str) -> Button:
    return Button(label=label, kind="callboard", target=words)


def types(label: str, command: str) -> Button:
    return Button(label=label, kind="shell", target=command)


def opens(label: str, path: Path) -> Button:
    return Button(label=label, kind="file", target=_for_json(str(path)))


def browses(label: str, url: str) -> Button:
    return Button(label=label, kind="url", target=url)


def _check(name: str, verdict: Verdict, text: str, cure: str, button: Button | None) -> Check:
    title = _TITLES.get(name) or name.partition(".")[2] or name.capitalize()
    return Check(
        name=name, title=title, verdict=verdict, text=_for_json(text), cure=_for_json(cure), button=button
    )


def _for_json(text: str) -> str:
    """A path may hold any bytes, and JSON takes only some."""
    return text.encode(errors="backslashreplace").decode()


def side_by_side(examinations: dict[str, Examination], timeout: float) -> list[Check]:
    """In their order. One that hangs or raises costs only its own findings."""
    give_up_at, checks = time.monotonic() + timeout, []
    for name, future in [(name, in_thread(each)) for name, each in examinations.items()]:
        try:
            found = future.result(max(0, give_up_at - time.monotonic()))
            checks += found if isinstance(found, list) else [found]
        except TimeoutError:
            text = f"The check did not finish in {in_seconds(timeout)}."
            checks.append(warning(name, text, "Look for a disk or a network folder that hangs."))
        except Exception as error:
            cure = "If that is not a fault of this machine, report it with `callboard doctor --report`."
            checks.append(
                warning(
                    name,
                    f"The check could not be made: {error!r}.",
                    cure,
                    types("Write a Report…", "callboard doctor --report"),
                )
            )
    return checks
