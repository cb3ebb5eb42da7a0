"""Which version of a harness an executable is, found out once for each file."""

import asyncio
import contextlib
import functools
import json
import re
import subprocess
from pathlib import Path

from callboard.harnesses.spec import Spec


async def version_of(spec: Spec, executable: str, env: dict[str, str]) -> str | None:
    if spec.tested is None:
        return None
    # Only what it needs in order to run: the answer is shared by all callers.
    basics = tuple((name, env[name]) for name in ("PATH", "HOME") if name in env)
    return await asyncio.to_thread(_look_up, executable, spec.package, basics)


def _look_up(executable: str, package: str | None, env: tuple[tuple[str, str], ...]) -> str | None:
    path = Path(executable).resolve()
    # Its manifest answers at once, where the program may take seconds.
    for folder in path.parents[:3]:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            manifest = json.loads((folder / "package.json").read_bytes())
            if manifest["name"] == package:
                return str(manifest["version"])
    try:
        return _ask(executable, path.stat().st_mtime_ns, env)
    except (OSError, subprocess.SubprocessError):
        return None


@functools.lru_cache(maxsize=64)
def _ask(executable: str, _changed_at: int, env: tuple[tuple[str, str], ...]) -> str | None:
    run = subprocess.run(
        [executable, "--version"], env=dict(env), stdin=subprocess.DEVNULL, capture_output=True, timeout=20
    )
    found = re.search(rb"\d+\.\d+\.\d+", run.stdout)
    return found[0].decode() if found else None
