"""`scripts/start` in a fresh copy of the checkout. With no network, pip gets wheels and npm is spared."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from support.board import eventually
from support.tools import ROOT, need

pytestmark = [pytest.mark.editor, pytest.mark.slow]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory) -> Path:
    copy = tmp_path_factory.mktemp("start") / "callboard"
    built = shutil.ignore_patterns(
        ".git", ".venv", ".tools", "node_modules", "dist", "test-results", ".*_cache"
    )
    shutil.copytree(ROOT, copy, ignore=built)
    modules = copy / "node_modules"
    modules.mkdir()
    for package in (ROOT / "node_modules").iterdir():
        if package.name != ".installed":
            (modules / package.name).symlink_to(package)
    (modules / ".installed").write_bytes(subprocess.check_output(["cksum", "package-lock.json"], cwd=copy))
    return copy


@pytest.fixture
def env(tmp_path) -> dict[str, str]:
    tools = tmp_path / "bin"
    tools.mkdir()
    (tools / "python3").symlink_to(Path(sys.executable).resolve())
    (tools / "node").symlink_to(need("node"))
    return {
        "HOME": str(tmp_path),
        "CALLBOARD_HOME": str(tmp_path / "callboard"),
        "PATH": f"{tools}:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(need("wheels")),
    }


def test_with_no_editor_it_starts_a_shell_and_says_what_to_type(checkout, env, tmp_path):
    def run(*command) -> str:
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    callboard = checkout / ".venv" / "bin" / "callboard"
    # On a machine that has an editor, the script must not open it.
    headless = (
        ["--no-editor"] if shutil.which("code-server", path=env["PATH"]) or sys.platform != "linux" else []
    )
    try:
        said = run(checkout / "scripts" / "start", *headless)
        [session] = json.loads(run(callboard, "ls", "--json"))["sessions"]
    finally:
        subprocess.run([callboard, "shutdown", "--force"], env=env, check=False)
    assert (session["harness"], session["cwd"]) == ("shell", str(tmp_path))
    assert session["id"] in said
    assert "callboard attach" in said


def test_it_installs_the_extension_into_the_editor_that_it_finds_and_opens_that(checkout, env, tmp_path):
    # The conda build keeps extensions in its own folder unless it is told of another.
    real = need("code-server")
    on_path = tmp_path / "bin" / "code-server"
    options = (
        f"--extensions-dir {tmp_path}/extensions --bind-addr 127.0.0.1:0 --auth none --disable-update-check"
    )
    on_path.write_text(f'#!/bin/sh\nPATH={real.parent}:$PATH exec {real} {options} "$@"\n')
    on_path.chmod(0o755)
    project = tmp_path / "project"
    project.mkdir()
    log = tmp_path / "start.log"

    with log.open("w") as output:
        command = [checkout / "scripts" / "start", project]
        start = subprocess.Popen(command, env=env, stdout=output, stderr=output, start_new_session=True)
    try:

        def address() -> re.Match[str] | None:
            assert start.poll() is None, log.read_text()
            return re.search(r"http://127\.0\.0\.1:\d+", log.read_text())

        with urllib.request.urlopen(eventually(address, "the editor to open", timeout=240)[0]) as page:
            assert page.url.endswith(f"folder={project}")
    finally:
        if start.poll() is None:
            os.killpg(start.pid, signal.SIGKILL)
            start.wait()

    [installed] = (tmp_path / "extensions").glob("callboard.callboard-*")
    bundled = [Path(sys.executable).resolve(), "-I", "-S", installed / "dist/python/callboard/__main__.py"]
    version = json.loads((checkout / "package.json").read_text())["version"]
    assert version in subprocess.check_output([*bundled, "version"], env=env, text=True)


def test_a_wrong_argument_is_named(checkout, env):
    for arguments in (["--editor", "no-such-editor"], ["no-such-folder"], ["--no-such-option"]):
        refused = subprocess.run([checkout / "scripts" / "start", *arguments], env=env, capture_output=True)
        assert refused.returncode == 2
        assert arguments[-1] in refused.stderr.decode()
