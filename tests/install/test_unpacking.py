"""What the extension runs at each start: `start.py`, in the folder that a VSIX leaves."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest

from callboard import __version__
from callboard.errors import Refusal
from callboard.install import command, launcher
from callboard.system.home import Home
from callboard.upkeep.uninstall import remove_copies
from support import extension
from support.board import eventually
from support.tools import need


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return extension.lay_out(tmp_path_factory.mktemp("extensions"))


def release(built, board, version, *edits):
    """The bundle of another version."""
    bundle = shutil.copytree(built, board.root / f"extension {version}")
    edits = [("callboard/__init__.py", __version__, version), *edits]
    with zipfile.ZipFile(built / "callboard.zip") as ours:
        files = {name: ours.read(name) for name in ours.namelist()}
    for name, old, new in edits:
        assert old.encode() in files[name]
        files[name] = files[name].replace(old.encode(), new.encode())
    with zipfile.ZipFile(bundle / "callboard.zip", "w") as other:
        for name, content in files.items():
            other.writestr(name, content)
    return bundle


def starting(board, bundle, python=sys.executable, first=None):
    """`first` is a line of Python that makes the machine a worse one."""
    worse = f"import resource, runpy, sys; {first}; runpy.run_path(sys.argv.pop(1))"
    argv = [python, "-I", "-S", *(["-c", worse] if first else []), bundle / "start.py", "start"]
    return subprocess.Popen(argv, env=board.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def start(board, bundle, python=sys.executable):
    """As a window does. The board then uses the command that it was given."""
    said, complaint = starting(board, bundle, python).communicate()
    assert not complaint
    board.command = json.loads(said)["command"]
    return json.loads(said)


def copies(board):
    return sorted(each.name.partition("+")[0] for each in (board.callboard_home / "versions").iterdir())


@pytest.mark.slow
def test_a_copy_outlives_its_extension_and_goes_once_nothing_uses_it(built, board):
    first = release(built, board, "7.0.0")
    (board.callboard_home / "versions" / ".scratch-of-a-crash").mkdir(parents=True)
    windows = [starting(board, first) for _ in range(3)]
    [(said, complaint)] = {window.communicate() for window in windows}
    assert (complaint, copies(board)) == ("", ["7.0.0"])
    board.command = json.loads(said)["command"]
    assert not board.command[0].startswith(sys.prefix)
    first = first.rename(board.root / "deleted by the update")
    session, keeper = board.start("--", "cat"), board.pid("keeper")

    # The next is for another Python. The keeper still runs from the first.
    second = release(built, board, "7.1.0")
    start(board, second, need("python"))
    assert board.json("up")["version"] == "7.1.0"
    assert Path(psutil.Process(board.pid()).exe()) == need("python").resolve()
    assert board.show(session)["state"] != "ended" and board.pid("keeper") == keeper
    assert "7.1.0+" in start(board, first)["command"][-1]
    start(board, second, need("python"))
    assert copies(board) == ["7.0.0", "7.1.0"]

    # The libraries that no start needs are there too.
    libraries = str(Path(board.command[-1]).parents[1])
    modules = "PIL.ImageOps, PIL._webp, yaml, pyghostty, callboard.frontends.mcp.server"
    imports = f"import sys; sys.path.insert(0, {libraries!r}); import {modules}"
    subprocess.run([need("python"), "-I", "-S", "-c", imports], check=True)

    board.json("shutdown", "--force")
    board.json("up")
    eventually(lambda: copies(board) == ["7.1.0"], "the sidecar to clear the first away")

    broken = release(built, board, "7.2.0", ("callboard/parts.py", "import Board", "import NoSuchThing"))
    refused = start(board, broken)
    assert "NoSuchThing" in refused["notice"] and "7.1.0+" in refused["command"][-1]


@pytest.mark.slow
def test_each_fault_is_named_and_leaves_nothing_half_unpacked(built, board):
    def fault(bundle, first=None):
        process = starting(board, bundle, need("python"), first)
        complaint = process.communicate()[1]
        assert not any(board.callboard_home.glob("versions/*"))
        return process.returncode, complaint

    status, complaint = fault(built, "sys.modules['_sqlite3'] = None")
    assert status == 3 and "lacks a part of the standard library" in complaint
    # As on a disk that fills up.
    status, complaint = fault(built, "resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))")
    assert status == 4 and complaint.startswith(f"Can't unpack Callboard in {board.callboard_home}")

    bundle = release(built, board, "7.0.0")
    shutil.copy(bundle / "3.12.zip", bundle / "3.13.zip")
    status, complaint = fault(bundle)
    assert status == 3 and "is Python 3.13, which can't load this package's libraries" in complaint
    for name in ("3.13.zip", "shared.zip"):
        (bundle / name).write_bytes(b"cut short")
        status, complaint = fault(bundle)
        assert status == 4 and complaint.endswith("Install the extension again.")

    # A copy with a file that a power cut left empty is replaced.
    entry = Path(start(board, built)["command"][-1])
    entry.write_text("")
    assert not start(board, built)["sidecarIsStale"]
    assert entry.read_text()


@pytest.mark.slow
def test_the_licences_go_with_the_libraries(built):
    notices = (built.parent / "THIRD-PARTY-LICENSES.txt").read_text()
    assert all(f"===== {name} " in notices for name in ("preact", "vscode-jsonrpc", "@vscode/codicons"))
    for archives in json.loads((built / "bundle.json").read_text())["pythons"].values():
        names = [name for archive in archives for name in zipfile.ZipFile(built / archive).namelist()]
        libraries = {name.partition("/")[0] for name in names if name.endswith(".dist-info/METADATA")}
        licensed = {name.partition("/")[0] for name in names if "licen" in name.lower()}
        assert len(libraries) > 1 and libraries - licensed == set()


def test_the_users_command_replaces_and_removes_only_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path), "PATH": str(tmp_path / ".local" / "bin")})
    home, path = Home(), tmp_path / ".local" / "bin" / "callboard"
    launcher.offer_this_install(home)
    assert command.is_missing(home)
    assert command.install(home) == command.install(home) == f"Installed {path}."
    assert not command.is_missing(home)
    assert __version__ in subprocess.check_output([path, "--version"], env={"HOME": tmp_path}, text=True)
    (copy := tmp_path / ".local" / "share" / "callboard" / "versions" / "0.1.0").mkdir(parents=True)
    assert remove_copies(home) == [path, copy.parent]

    path.write_text("pipx's")
    with pytest.raises(Refusal, match="from another install"):
        command.install(home)
    assert (remove_copies(home), path.read_text()) == ([], "pipx's")
