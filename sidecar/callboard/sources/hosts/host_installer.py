"""Runs on a host, alone, to install the Callboard whose archive follows it on standard input.

Its last line on standard error says why it failed. The sidecar there clears away the older copies.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path.home() / ".local" / "share" / "callboard"


def main() -> None:
    manifest = json.loads(sys.stdin.buffer.readline())
    versions = ROOT / "versions"
    versions.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT) as scratch:
        draft, place = Path(scratch, "draft"), versions / manifest["version"]
        with tarfile.open(fileobj=sys.stdin.buffer, mode="r|gz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(draft)
        if manifest["requirements"]:
            add_libraries(draft, manifest["requirements"], Path(scratch))
        run([*command(draft), "sidecar", "--self-test"], "It fails its self-test", CALLBOARD_HOME=scratch)
        if place.exists():
            place.rename(Path(scratch, "replaced"))
        draft.rename(place)
    write_command(place)


def command(place: Path) -> list[str]:
    return [sys.executable, "-I", "-Xutf8", str(place / "callboard" / "__main__.py")]


def add_libraries(draft: Path, requirements: list[str], scratch: Path) -> None:
    installer = [sys.executable, "-m", "pip", "install"]
    if subprocess.run([*installer, "--help"], capture_output=True).returncode:
        if uv := shutil.which("uv"):
            installer = [uv, "pip", "install", "--python", sys.executable]
        else:
            run([sys.executable, "-m", "venv", str(scratch / "venv")], "It needs pip, uv or venv there")
            installer[0] = str(scratch / "venv" / "bin" / "python")
    run([*installer, "--target", str(draft), *requirements], "Its libraries can't be installed")


def write_command(place: Path) -> None:
    script, draft = ROOT / "bin" / "callboard", ROOT / "bin" / f".callboard.{os.getpid()}"
    script.parent.mkdir(exist_ok=True)
    # In the form that `system.scripts.read` reads.
    draft.write_text(f'#!/bin/sh\n# callboard {place.name}\nexec {shlex.join(command(place))} "$@"\n')
    draft.chmod(0o755)
    draft.replace(script)
    usual = Path.home() / ".local" / "bin" / "callboard"
    if not os.path.lexists(usual):
        usual.parent.mkdir(exist_ok=True)
        usual.symlink_to(script)


def run(argv: list[str], failure: str, **env: str) -> None:
    done = subprocess.run(
        argv, env=os.environ | env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        lines = (done.stderr or done.stdout).strip().splitlines() or [f"exit code {done.returncode}"]
        sys.exit(
            f"{failure}: {next((line for line in reversed(lines) if 'rror' in line.lower()), lines[-1])}"
        )


if __name__ == "__main__":
    try:
        main()
    except (OSError, tarfile.TarError) as error:
        sys.exit(str(error))
