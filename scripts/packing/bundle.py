"""Lays out `dist/python`, which `callboard.install.unpack` reads: archives, and a list of them.

`shared.zip` has the files that are the same for all versions of Python, and `3.N.zip` has the rest of each.
"""

import contextlib
import hashlib
import json
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from packing import ROOT

CACHE = ROOT / ".tools" / "archives"
# Large, and never loaded: Pillow's AVIF and fonts, and pywin32's editor, manual, samples and COM.
LEFT_OUT = (
    *("PIL/_avif.", "PIL/_imagingft.", "PIL/.dylibs/libavif", "pillow.libs/libavif"),
    *("pythonwin/", "PyWin32.chm", "win32/Demos/", "win32/test/", "adodbapi/", "isapi/", "win32comext/"),
)


class Content(NamedTuple):
    name: str
    size: int
    checksum: int


def write(folder: Path, target: str, wheel: Path, libraries: dict[str, list[Path]]) -> None:
    archives = _archives(target, libraries)
    shutil.copytree(archives, folder)
    shutil.copy(wheel, folder / "callboard.zip")
    shutil.copy(ROOT / "extension" / "start.py", folder)
    manifest = {
        "target": target,
        "build": hashlib.sha256(archives.name.encode() + wheel.read_bytes()).hexdigest(),
        "pythons": {python: ["shared.zip", f"{python}.zip", "callboard.zip"] for python in libraries},
    }
    (folder / "bundle.json").write_text(json.dumps(manifest, indent=2))


def _archives(target: str, libraries: dict[str, list[Path]]) -> Path:
    """Compressing is most of a build's time, so the result is kept until a wheel or this file changes."""
    names = {python: [wheel.name for wheel in wheels] for python, wheels in libraries.items()}
    key = hashlib.sha256(json.dumps(names).encode() + Path(__file__).read_bytes()).hexdigest()[:16]
    if (place := CACHE / f"{target}-{key}").exists():
        return place
    CACHE.mkdir(parents=True, exist_ok=True)
    for stale in set(CACHE.glob(f"{target}-*")) - {place}:
        shutil.rmtree(stale, ignore_errors=True)
    files = {python: _contents(wheels) for python, wheels in libraries.items()}
    first = next(iter(files.values()))
    shared = {each: wheel for each, wheel in first.items() if all(each in other for other in files.values())}
    layers = {"shared": shared}
    for python, contents in files.items():
        layers[python] = {each: wheel for each, wheel in contents.items() if each not in shared}
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch, ThreadPoolExecutor() as pool:
        (draft := Path(scratch, "draft")).mkdir()
        list(pool.map(lambda name: _compress(layers[name], draft / f"{name}.zip"), layers))
        # Another build may have got there first.
        with contextlib.suppress(OSError):
            draft.rename(place)
    return place


def _contents(wheels: list[Path]) -> dict[Content, Path]:
    found = {}
    for wheel in wheels:
        with ZipFile(wheel) as archive:
            for entry in archive.infolist():
                if not entry.is_dir() and _installed_name(entry.filename):
                    found[Content(entry.filename, entry.file_size, entry.CRC)] = wheel
    return found


def _installed_name(name: str) -> str | None:
    """None for what is not needed, such as a wheel's scripts and headers."""
    top, _, inside = name.partition("/")
    if top.endswith(".data"):
        kind, _, inside = inside.partition("/")
        return inside if kind in ("purelib", "platlib") else None
    return None if name.startswith(LEFT_OUT) else name


def _compress(contents: dict[Content, Path], path: Path) -> None:
    with contextlib.ExitStack() as stack, ZipFile(path, "w") as archive:
        wheels = {wheel: stack.enter_context(ZipFile(wheel)) for wheel in set(contents.values())}
        for (name, _, _), wheel in sorted(contents.items()):
            archive.writestr(ZipInfo(_installed_name(name) or name), wheels[wheel].read(name), ZIP_DEFLATED)
