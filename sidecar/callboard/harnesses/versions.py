"""Which version of a harness an executable is, found out once for each file."""

import asyncio
import functools
import re
from pathlib import Path

from callboard.harnesses.js_json import bytes_at, object_in
from callboard.harnesses.spec import Spec
from callboard.system import programs
from callboard.system.shells import BASICS


async def version_of(spec: Spec, executable: str, env: dict[str, str]) -> str | None:
    if spec.tested is None:
        return None
    # Only what it needs in order to run: the answer is shared by all callers.
    basics = tuple((name, env[name]) for name in BASICS if name in env)
    return await asyncio.to_thread(_look_up, executable, spec.package, basics)


def _look_up(executable: str, package: str | None, env: tuple[tuple[str, str], ...]) -> str | None:
    path = Path(executable).resolve()
    # Its manifest answers at once, where the program may take seconds.
    # On Windows, npm's shim is no link, and stands beside node_modules.
    for folder in (*path.parents[:3], path.parent / "node_modules" / (package or "")):
        match object_in(bytes_at(folder / "package.json")):
            case {"name": name, "version": version} if name == package:
                return str(version)
    try:
        return _ask(executable, path.stat().st_mtime_ns, env)
    except OSError:
        return None


@functools.lru_cache(maxsize=64)
def _ask(executable: str, _changed_at: int, env: tuple[tuple[str, str], ...]) -> str | None:
    outcome = programs.run([executable, "--version"], env=dict(env), timeout=20)
    found = re.search(rb"\d+\.\d+\.\d+(-[a-z]+(\.?\w+)*+)?", outcome.output)
    return found[0].decode() if found else None
