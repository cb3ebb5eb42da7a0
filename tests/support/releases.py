"""Earlier releases, taken from git."""

import io
import subprocess
import sys
import tarfile

import pytest

from support.tools import ROOT

RELEASES = {
    "0.1.0": "e319d854db9b80aabcd8a429c4c636b71a760ab0",
    "0.2.0": "f85491f552c7ac0e7307016a8fcc94bcbe6514c9",
    "0.3.0": "1a9ea592d47a8e2f16ba2905a6bd55ecdfda5db1",
}


def unpack(version, folder):
    files = ["sidecar", "shared-schema", "package.json"]
    archive = subprocess.run(["git", "archive", RELEASES[version], *files], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"NOT TESTED: this checkout's history lacks release {version}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder, filter="data")
    return folder


def command(folder):
    return [sys.executable, "-I", str(folder / "sidecar" / "callboard" / "__main__.py")]
