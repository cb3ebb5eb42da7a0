"""A systemd user unit."""

import contextlib
import getpass
import os
import re
from pathlib import Path

from callboard.errors import Refusal
from callboard.upkeep.autostart.service import HOLD, SIGNATURE, Service
from callboard.upkeep.timeouts import Attempt

UNIT = """\
# {signature} Put changes of your own in `systemctl --user edit {name}`.
[Unit]
Description=Callboard, kept running for your coding agents
StartLimitIntervalSec=300
StartLimitBurst=30

[Service]
Type=exec
ExecStart={hold}
ExecReload={reload}
{environment}Restart=on-failure
RestartSec=5
# Agents may be in this unit's control group. They outlive a stop, and one that runs out of memory dies alone.
KillMode=process
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=default.target
"""


class Systemd(Service):
    @property
    def file(self) -> Path:
        config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        return Path(config, "systemd", "user", f"{self.name}.service")

    def text(self) -> str:
        settings = (_quoted(f"{name}={value}") for name, value in self.home.variables().items())
        return UNIT.format(
            signature=SIGNATURE,
            name=self.name,
            hold=self._command(*HOLD),
            reload=self._command("restart"),
            environment="".join(f"Environment={each}\n" for each in settings),
        )

    def _command(self, *words: str) -> str:
        # Through sh, since systemd allows no quote or backslash in a program's own path.
        return " ".join(["/bin/sh", _quoted(str(self.home.launcher)).replace("$", "$$"), *words])

    def turn_on(self) -> None:
        if failure := self._systemctl("daemon-reload").failure:
            cure = "Log in directly, not by su or sudo. Without systemd, have your log-in run `callboard up`."
            raise Refusal("no_service_manager", f"`systemctl --user` {failure}. {cure}")
        try:
            content, was_on = self.text().encode(), self.is_written()
        except UnicodeError:
            raise Refusal("bad_text", "systemd takes only paths in UTF-8, and Callboard's is not.") from None
        self._outlast_log_outs()
        self.write(content)
        # By its path, as the manager may look in another XDG_CONFIG_HOME than this shell has.
        for words in (("enable", str(self.file)), ("start", self.file.name)):
            if failure := self._systemctl(*words).failure:
                if not was_on:
                    self.turn_off()
                raise Refusal("autostart_failed", f"`systemctl --user {words[0]}` {failure}.")

    def _outlast_log_outs(self) -> None:
        """Without lingering, the last log-out ends all of a user's services, and the agents under them."""
        if self._lingers() is False and (failure := self.run("loginctl", "enable-linger").failure):
            cure = f"Run `sudo loginctl enable-linger {getpass.getuser()}`, and try again."
            cause = f"Logging out would end the service's agents: `loginctl enable-linger` {failure}."
            raise Refusal("autostart_failed", f"{cause} {cure}")

    def _lingers(self) -> bool | None:
        """None where logind doesn't know the user, and so ends nothing of theirs."""
        outcome = self.run("loginctl", "show-user", getpass.getuser(), "--property=Linger")
        return None if outcome.failure else outcome.output == "Linger=yes"

    def adopt(self) -> None:
        """What a window started is in the control group of that app, which ends with the desktop."""
        from callboard.system import own_processes, trees

        with contextlib.suppress(OSError):
            group = Path("/proc/self/cgroup").read_text("utf-8").rpartition("0::")[2].strip()
            if Path(group).name != self.file.name:
                return
            daemons = own_processes.in_role(self.home, "sidecar") + own_processes.in_role(self.home, "keeper")
            roots = {*daemons, *own_processes.with_a_token(self.home)}
            # Parents go first, so that what they start meanwhile is born in the right place.
            for process in (*daemons, *trees.members(roots.__contains__)):
                with contextlib.suppress(OSError):
                    Path(f"/sys/fs/cgroup{group}/cgroup.procs").write_text(str(process.pid), "utf-8")

    def turn_off(self) -> None:
        if self.is_written():
            self._systemctl("stop", self.file.name)
            self._systemctl("disable", self.file.name)
            (self.file.parent / "default.target.wants" / self.file.name).unlink(missing_ok=True)
            self.file.unlink(missing_ok=True)
            self._systemctl("daemon-reload")
            self._systemctl("reset-failed", self.file.name)

    def is_on(self) -> bool:
        return self.is_written() and self._systemctl("is-enabled", self.file.name).output != "disabled"

    def warnings(self) -> list[str]:
        if self._lingers() is not False:
            return []
        return ["Your last log-out would end it and its agents. Run `callboard autostart on` again."]

    def _systemctl(self, *words: str) -> Attempt:
        return self.run("systemctl", "--user", *words)


def _quoted(text: str) -> str:
    escaped = re.sub(r"""[\x00-\x1f\x7f"'\\]""", lambda found: f"\\x{ord(found[0]):02x}", text)
    return f'"{escaped.replace("%", "%%")}"'
