import plistlib
import select
import subprocess
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from callboard.errors import Refusal
from callboard.system.home import Home
from callboard.upkeep.autostart.launchd import Launchd
from support.board import TIMEOUT, eventually, is_running, kill
from support.copies import copy_package
from support.programs import write_script
from support.sharing import SharesBoard, shared
from support.systemd import Manager

AWKWARD = """a b%h $HOME ${USER} "c" 'd' \\e;é"""
# A stand-in, since the real one would change this machine's own user.
LOGINCTL = """cd {folder}
case $1 in
  show-user) [ -e lingers ] && echo Linger=yes || echo Linger=no ;;
  enable-linger) [ -e allowed ] && touch lingers ;;
esac
"""
PAUSING_VERSION = """
import sys
__version__ = "99.0.0"
if "--hold" in sys.argv:
    input("Upgraded\\n")
"""


@pytest.fixture
def systemd(board):
    yield from systemd_for(board)


def systemd_for(board):
    manager = Manager(board.home)
    board.callboard_home = board.root / AWKWARD
    board.env |= manager.env | {"CALLBOARD_HOME": str(board.callboard_home)}
    write_script(board.root / "bin" / "loginctl", LOGINCTL.format(folder=board.root))
    board.env["PATH"] = f"{board.root / 'bin'}:{board.env['PATH']}"
    (board.root / "allowed").touch()
    yield manager
    manager.close()


@pytest.mark.slow
class TestTheSystemdService(SharesBoard):
    """Each fixture goes on from the one before it."""

    @shared
    def systemd(board):
        yield from systemd_for(board)

    @shared
    def logged_out(board, systemd):
        return SimpleNamespace(refusal=board.refusal("autostart", "on"), state=board.json("autostart"))

    @shared
    def on(board, systemd, logged_out):
        systemd.log_in()
        state = board.json("autostart", "on")
        unit = Path(state["path"])
        verify = subprocess.run(
            ["systemd-analyze", "--user", "verify", unit], env=board.env, capture_output=True
        )
        return SimpleNamespace(state=state, unit=unit, verify=verify)

    @shared
    def started(board, systemd, on):
        """A session that is started after a new log-in."""
        board.power_off()
        systemd.log_out()
        systemd.log_in()
        sidecar = eventually(board.pid, "the service's sidecar")
        row = board.json("start", "--", "cat")["session"]
        group = Path(f"/proc/{row['pid']}/cgroup").read_text()
        return SimpleNamespace(sidecar=sidecar, id=row["id"], pid=row["pid"], group=group)

    @shared
    def orders(board, systemd, on, started):
        """For each order: whether the service's process changed, and whether the session and sidecar run."""

        def main_pid():
            return int(systemd.control("show", "--value", "--property=MainPID", on.unit.name))

        orders = {}
        for order in ("restart", "stop", "start"):
            before = main_pid()
            systemd.control(order, on.unit.name)
            orders[order] = main_pid() != before, is_running(started.pid), is_running(started.sidecar)
        return orders

    @shared
    def sidecar_after_reload(board, systemd, on, orders):
        systemd.control("reload", on.unit.name)
        return board.pid()

    @shared
    def off(board, on, started, sidecar_after_reload):
        state, units = board.json("autostart", "off"), list(on.unit.parent.rglob("*.service"))
        board.json("type", started.id, "still here\n")
        return SimpleNamespace(state=state, units=units, screen=board.wait_for_text(started.id, "still here"))

    @shared
    def uninstalled(board, off):
        board.json("autostart", "on")
        return board.json("uninstall", "--force")

    def test_it_needs_a_running_service_manager(self, logged_out):
        assert (logged_out.refusal["code"], logged_out.state["enabled"]) == ("no_service_manager", False)

    def test_systemd_finds_no_fault_in_it(self, on):
        assert on.state["enabled"] and on.state["running"]
        # It may remark on the machine's own units too.
        assert on.verify.returncode == 0 and on.unit.name.encode() not in on.verify.stderr, on.verify.stderr

    def test_after_a_log_in_it_starts_the_sidecar_and_so_the_agents(self, on, started):
        assert on.unit.name in started.group

    @pytest.mark.parametrize("order", ["restart", "stop", "start"])
    def test_the_sidecar_and_its_agents_outlive_an_order_to_it(self, orders, order):
        assert orders[order] == (True, True, True)

    def test_a_reload_replaces_the_sidecar(self, started, sidecar_after_reload):
        assert sidecar_after_reload not in (None, started.sidecar)

    def test_turning_it_off_removes_it_and_ends_no_agent(self, on, off):
        assert off.state == on.state | {"enabled": False, "running": False, "warnings": []}
        assert off.units == [] and "still here" in off.screen

    def test_uninstall_removes_it_and_ends_everything(self, board, on, started, uninstalled):
        assert uninstalled["removed"] == [str(on.unit)]
        assert not is_running(started.pid) and not list(on.unit.parent.rglob("*.service"))
        eventually(lambda: not board.processes(), "all to end")


@pytest.mark.slow
def test_agents_that_a_window_started_outlive_the_desktop(board, systemd):
    systemd.log_in()
    # As a desktop runs an editor: in a unit of its own, which it stops at a log-out.
    unit = board.home / ".config" / "systemd" / "user" / "app-editor.service"
    write_script(
        editor := board.root / "editor", f"{board.command[0]} start --name agent -- cat; exec sleep 999"
    )
    unit.parent.mkdir(parents=True)
    home = str(board.callboard_home).encode().hex(" ").replace(" ", "\\x").replace("\\x25", "%%")
    unit.write_text(f'[Service]\nEnvironment="CALLBOARD_HOME=\\x{home}"\nExecStart={editor}\n')
    systemd.control("start", unit.name)
    eventually(board.pid, "the editor's sidecar")
    pids = [eventually(lambda: board.json("ls")["sessions"])[0]["pid"], board.pid()]
    assert all(unit.name in Path(f"/proc/{pid}/cgroup").read_text() for pid in pids)

    service = Path(board.json("autostart", "on")["path"]).name
    eventually(lambda: all(service in Path(f"/proc/{pid}/cgroup").read_text() for pid in pids))
    systemd.control("stop", unit.name)
    assert all(map(is_running, pids))
    board.json("type", "agent", "still here\n")
    board.wait_for_text("agent", "still here")


@pytest.mark.slow
def test_autostart_makes_the_user_linger_or_is_refused(board, systemd):
    systemd.log_in()
    (board.root / "allowed").unlink()
    assert "sudo loginctl enable-linger" in board.refusal("autostart", "on")["message"]
    assert not board.json("autostart")["enabled"]
    (board.root / "allowed").touch()
    assert board.json("autostart", "on")["warnings"] == []
    (board.root / "lingers").unlink()
    assert "log-out" in board.json("autostart")["warnings"][0]


@pytest.mark.slow
def test_the_service_keeps_any_sidecar_through_crash_and_upgrade_until_a_shutdown(board):
    sidecar = board.json("up")["sidecar"]["pid"]
    holder = board.popen("autostart", "--hold")
    eventually(lambda: psutil.Process(holder.pid).net_connections("unix"), "it to connect")
    assert board.run("autostart", "--hold").returncode == 0, "A second one leaves at once."
    assert board.pid() == sidecar

    # With no session there is no keeper to do this.
    kill(sidecar)
    eventually(board.pid, "another sidecar")

    newer = copy_package(board.root / "newer")
    (board.root / "newer" / "callboard" / "__init__.py").write_text(PAUSING_VERSION)
    subprocess.run([*newer, "up"], env=board.env, check=True, capture_output=True)
    assert select.select([holder.stdout], [], [], TIMEOUT)[0] and holder.stdout.readline() == b"Upgraded\n"

    # It is still starting, and hears nothing of this.
    board.json("shutdown")
    holder.communicate(b"\n", TIMEOUT)
    assert holder.returncode == 0
    eventually(lambda: not board.processes(), "all to end")


def test_a_launchd_agent_has_paths_as_they_are_and_replaces_no_file_of_the_users(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CALLBOARD_HOME", root := str(tmp_path / f"{AWKWARD}<&>"))
    agent = Launchd(Home())
    job = plistlib.loads(agent.content())
    assert job["ProgramArguments"] == [f"{root}/state/current", "autostart", "--hold"]
    assert job["EnvironmentVariables"] == {"CALLBOARD_HOME": root}
    assert agent.file.name == f"{job['Label']}.plist" and job["AbandonProcessGroup"]

    agent.file.parent.mkdir(parents=True)
    agent.file.write_text("Mine.")
    with pytest.raises(Refusal, match="not one that Callboard wrote"):
        agent.turn_on()
    agent.turn_off()
    assert agent.file.read_text() == "Mine."
