"""A launchd agent."""

import plistlib
from pathlib import Path

from callboard.errors import Refusal
from callboard.system import mac_desktop
from callboard.upkeep.autostart.service import HOLD, SIGNATURE, Service


class Launchd(Service):
    @property
    def file(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{self._label}.plist"

    @property
    def _label(self) -> str:
        return f"{self.name}.autostart"

    def content(self) -> bytes:
        job = mac_desktop.job(self._label, [str(self.home.launcher), *HOLD], self.home.variables())
        job["KeepAlive"] = {"SuccessfulExit": False}
        try:
            return plistlib.dumps(job).replace(b"<plist ", f"<!-- {SIGNATURE} -->\n<plist ".encode(), 1)
        except ValueError:
            raise Refusal("bad_text", "launchd takes no path that has a control character in it.") from None

    def turn_on(self) -> None:
        was_on, job = self.is_written(), f"{mac_desktop.domain()}/{self._label}"
        self.write(self.content())
        self.run("launchctl", "enable", job)
        is_loaded = not self.run("launchctl", "print", job).failure
        words = ("kickstart", job) if is_loaded else ("bootstrap", mac_desktop.domain(), str(self.file))
        if failure := self.run("launchctl", *words).failure:
            if not was_on:
                self.file.unlink()
            cure = "Run this while you are logged in at the Mac's own screen."
            raise Refusal("autostart_failed", f"`launchctl {words[0]}` {failure}. {cure}")

    def turn_off(self) -> None:
        if self.is_written():
            self.file.unlink()
            self.run("launchctl", "bootout", f"{mac_desktop.domain()}/{self._label}")
