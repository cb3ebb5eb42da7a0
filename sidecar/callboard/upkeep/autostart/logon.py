"""A value under the user's Run key, on Windows."""

import contextlib
import subprocess
import sys
from pathlib import Path

from callboard.errors import Refusal
from callboard.install import launcher
from callboard.system import daemons
from callboard.upkeep.autostart.service import HOLD, SIGNATURE, Service

assert sys.platform == "win32"

import winreg  # noqa: E402

RUN = r"Software\Microsoft\Windows\CurrentVersion\Run"
LONGEST_COMMAND = 260
# The launcher is a batch file, which would keep a console window open. Its path goes in a variable, which
# cmd.exe expands only once, so that a % in it stays text.
SCRIPT = """\
# {signature}
import os
import subprocess

env = os.environ | {variables!a}
command = '"%CALLBOARD_LAUNCHER%" {hold}'
subprocess.Popen(command, shell=True, env=env, creationflags=subprocess.CREATE_NO_WINDOW)
"""


class Logon(Service):
    @property
    def file(self) -> Path:
        return self.home.state / "autostart.pyw"

    def turn_on(self) -> None:
        python = Path(getattr(sys, "_base_executable", sys.executable)).with_name("pythonw.exe")
        command = f'"{python}" -I "{self.file}"'
        if not python.exists():
            raise Refusal("autostart_failed", f"It needs {python}. Install Callboard with a full Python.")
        if len(command) > LONGEST_COMMAND or winreg.ExpandEnvironmentStrings(command) != command:
            cause = f"A log-on command may have {LONGEST_COMMAND} characters, and no %variable%"
            raise Refusal("autostart_failed", f"{cause}: {command}. Use a plainer CALLBOARD_HOME.")
        variables = self.home.variables() | {"CALLBOARD_LAUNCHER": str(self.home.launcher)}
        self.write(SCRIPT.format(signature=SIGNATURE, variables=variables, hold=" ".join(HOLD)).encode())
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, RUN) as key:
            winreg.SetValueEx(key, self.name, 0, winreg.REG_SZ, command)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        env = launcher.daemon_environment(self.home)
        daemons.start([str(python), "-I", str(self.file)], env, cwd=daemons.NEUTRAL_FOLDER, **streams).wait()

    def turn_off(self) -> None:
        if self._command():
            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, RUN, access=winreg.KEY_SET_VALUE) as key:
                winreg.DeleteValue(key, self.name)
        self.file.unlink(missing_ok=True)

    def is_on(self) -> bool:
        return bool(self._command()) and self.is_written()

    def warnings(self) -> list[str]:
        python = self._command().split('"')[1]
        return [] if Path(python).exists() else [f"{python} is gone. Run `callboard autostart on` again."]

    def _command(self) -> str:
        """Empty unless it is ours."""
        with contextlib.suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, RUN) as key:
            command = str(winreg.QueryValueEx(key, self.name)[0])
            return command if command.endswith(f'"{self.file}"') else ""
        return ""
