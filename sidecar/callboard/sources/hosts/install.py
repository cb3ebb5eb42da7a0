"""Putting this very install on a host, so that nothing need be published.

Where the host's Python can load our libraries they are copied too, and it needs no network and no pip.
"""

import asyncio
import contextlib
import importlib.metadata
import io
import json
import re
import shlex
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement

import callboard
from callboard.errors import Refusal
from callboard.sources.hosts.ssh import Ssh

TIMEOUT = 600
# Prints what decides whether a compiled library loads.
_BUILD = (
    "import platform, sys, sysconfig; sys.version_info >= (3, 11) or sys.exit(1);"
    "build = ' '.join((sys.platform, platform.machine(), sysconfig.get_config_var('SOABI') or ''))"
)
_FIND_PYTHON = f"""
PATH="$PATH:$HOME/.local/bin:/usr/local/bin:/opt/homebrew/bin:$HOME/.pyenv/shims"
for name in python3.{sys.version_info.minor} python3 python3.14 python3.13 python3.12 python3.11; do
  $name -I -c "{_BUILD}; print(); print('python:', build, '=', sys.executable)" </dev/null && break
done
exit 0
"""
_RUN_WHAT_FOLLOWS = "import sys; exec(sys.stdin.buffer.read(int(sys.argv[1])))"


async def install(ssh: Ssh) -> None:
    try:
        async with asyncio.timeout(TIMEOUT):
            build, python = await _find_python(ssh)
            if build == _our_build():
                # They may still not load, as on an older C library.
                with contextlib.suppress(_Failed):
                    return await _send(ssh, python, with_libraries=True)
            return await _send(ssh, python, with_libraries=False)
    except _Failed as failed:
        raise Refusal("install_failed", f"Callboard could not be installed on {ssh.host}. {failed}") from None
    except TimeoutError:
        raise Refusal("timeout", f"Installing on {ssh.host} took more than ten minutes.") from None


class _Failed(Exception):
    """The host was reached, and says why not."""


async def _find_python(ssh: Ssh) -> tuple[str, str]:
    said = await _run(ssh, "sh", _FIND_PYTHON.encode())
    if not (found := re.search(r"(?m)^python: (.*?) = (.+)$", said)):
        raise _Failed("It needs Python 3.11 or later there, and found none.")
    return found[1], found[2]


def _our_build() -> str:
    names: dict[str, str] = {}
    exec(_BUILD, names)
    return names["build"]


async def _send(ssh: Ssh, python: str, *, with_libraries: bool) -> None:
    script = await asyncio.to_thread(Path(__file__).with_name("host_installer.py").read_bytes)
    files = await asyncio.to_thread(bundle, with_libraries=with_libraries)
    await _run(ssh, shlex.join([python, "-I", "-c", _RUN_WHAT_FOLLOWS, str(len(script))]), script, files)


async def _run(ssh: Ssh, command: str, *inputs: bytes) -> str:
    child = await ssh.run(command)
    try:
        output = asyncio.ensure_future(child.reader.read())
        with contextlib.suppress(OSError):
            for data in inputs:
                for start in range(0, len(data), 1 << 20):
                    child.writer.write(data[start : start + (1 << 20)])
                    await child.writer.drain()
        child.writer.close()
        said, status = await output, await child.status(TIMEOUT)
        if status == 255:
            raise await child.fault()
        if status:
            raise _Failed(child.last_error())
        return said.decode(errors="replace")
    finally:
        child.end()


def bundle(*, with_libraries: bool) -> bytes:
    """What `host_installer.py` reads: a line of JSON, and an archive."""
    try:
        ours = importlib.metadata.distribution("callboard")
        files = dict(_own_files(ours))
        for library in _libraries(ours) if with_libraries else ():
            files |= _files_of(library)
        manifest = {"version": callboard.__version__, "requirements": [] if with_libraries else ours.requires}
        whole = io.BytesIO()
        whole.write(json.dumps(manifest).encode() + b"\n")
        with tarfile.open(fileobj=whole, mode="w:gz", compresslevel=1, dereference=True) as archive:
            for name, path in files.items():
                archive.add(path, name, recursive=False, filter=_without_owner)
    except (OSError, importlib.metadata.PackageNotFoundError) as error:
        raise _Failed(f"The install here is not whole: {error}.") from None
    return whole.getvalue()


def _without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def _own_files(ours: importlib.metadata.Distribution) -> Iterator[tuple[str, Path]]:
    package = Path(callboard.__file__).parent
    for path in package.rglob("*"):
        if path.is_file() and "__pycache__" not in path.parts:
            yield str(path.relative_to(package.parent)), path
    # A checkout keeps the schema outside the package.
    if not (package / "rpc" / "openrpc.json").exists():
        yield "callboard/rpc/openrpc.json", package.parents[1] / "shared-schema" / "openrpc.json"
    # So that the copy can install itself on hosts of its own.
    yield from (each for each in _files_of(ours).items() if each[0].endswith(("/METADATA", "/RECORD")))


def _files_of(library: importlib.metadata.Distribution) -> dict[str, Path]:
    files = (file for file in library.files or [] if ".." not in file.parts and file.suffix != ".pyc")
    paths = {str(file): Path(str(file.locate())) for file in files}
    return {name: path for name, path in paths.items() if path.is_file()}


def _libraries(root: importlib.metadata.Distribution) -> list[importlib.metadata.Distribution]:
    """All that it needs on this platform, directly or not."""
    found: dict[tuple[str, frozenset[str]], importlib.metadata.Distribution] = {}
    pending = [(root, {""})]
    while pending:
        library, extras = pending.pop()
        for each in map(Requirement, library.requires or []):
            applies = not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in extras)
            if applies and (key := (each.name, frozenset(each.extras))) not in found:
                with contextlib.suppress(importlib.metadata.PackageNotFoundError):
                    found[key] = importlib.metadata.distribution(each.name)
                    pending.append((found[key], {"", *each.extras}))
    return list(found.values())
