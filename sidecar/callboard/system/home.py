"""Where things are. Clients import this too, so it stays light."""

import os
import sys
import zlib
from pathlib import Path

from callboard.errors import Refusal
from callboard.system import files, scripts

# macOS allows 104 bytes for a socket's path.
_LONGEST_SOCKET_FOLDER = 85


class Home:
    """One user's Callboard: under CALLBOARD_HOME, or in the platform's usual folders."""

    def __init__(self) -> None:
        if given := os.environ.get("CALLBOARD_HOME"):
            self.root: Path | None = Path(given).expanduser().resolve()
            config, self.state, self.logs = self.root, self.root / "state", self.root / "logs"
            self.data, self.worktrees = self.root, self.root / "worktrees"
        else:
            import platformdirs

            self.root = None
            config = platformdirs.user_config_path("callboard", appauthor=False)
            self.state = platformdirs.user_state_path("callboard", appauthor=False) / "state"
            self.logs = platformdirs.user_log_path("callboard", appauthor=False)
            # They hold people's work, so they are not among what is safe to delete.
            self.data = platformdirs.user_data_path("callboard", appauthor=False)
            self.worktrees = self.data / "worktrees"
            # A space in the path, as in macOS's "Application Support", breaks builds such as node-gyp's.
            if " " in str(self.data) and " " not in str(Path.home()):
                self.worktrees = Path.home() / ".local" / "share" / "callboard" / "worktrees"
        self.config = config / "config.toml"
        self.log = self.logs / "sidecar.log"
        # What the interpreter itself says: a failed start, a crash in native code.
        self.fault_log = self.logs / "faults.log"
        self.database = self.state / "callboard.db"
        self.journals = self.state / "journals"
        self.launcher = self.state / f"current{scripts.SUFFIX}"
        self.hook = self.state / f"hook{scripts.SUFFIX}"
        self.sidecar_lock, self.keeper_lock = self.state / "sidecar.lock", self.state / "keeper.lock"
        self._run = self.state / "run"

    @property
    def socket(self) -> Path:
        """On Windows it is a file that names a pipe."""
        return self._run.resolve() / "sidecar.sock"

    @property
    def keeper_socket(self) -> Path:
        return self._run.resolve() / "keeper.sock"

    @property
    def tag(self) -> str:
        """Marks the tokens that this home's sidecar issues."""
        return f"{zlib.crc32(os.fsencode(self.state)):08x}"

    def variables(self) -> dict[str, str]:
        """The variables that lead to this home, for a service, which gets none of the shell's."""
        if self.root:
            return {"CALLBOARD_HOME": str(self.root)}
        names = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
        return {name: os.environ[name] for name in names if os.environ.get(name)}

    def create(self) -> None:
        try:
            self.config.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            # Its owner could put a command in the settings, or swap the state folder for their own.
            if self.root and sys.platform != "win32" and self.root.stat().st_uid not in (0, os.getuid()):
                raise PermissionError(0, "it belongs to another user", str(self.root))
            for folder in (self.state, self.logs, self.journals):
                folder.mkdir(parents=True, exist_ok=True, mode=0o700)
                files.make_private(folder)
        except OSError as error:
            cure = "Set CALLBOARD_HOME to a folder that you can write to."
            raise Refusal("bad_home", f"Can't use {error.filename}: {error.strerror}. {cure}") from None

    def has_socket_folder(self) -> bool:
        """Whether it exists and is ours alone. After a reboot, anyone can take a name in /tmp."""
        return files.is_private(self._run)

    def create_socket_folder(self) -> None:
        """Only the elected sidecar calls this. A path that is too long becomes a link to a short one."""
        import tempfile

        if self.has_socket_folder() and _is_short(self._run.resolve()):
            return
        if self._run.is_symlink():
            self._run.unlink()
        elif self._run.exists():
            for stale in self._run.iterdir():
                stale.unlink()
            self._run.rmdir()
        if _is_short(self._run.resolve()):
            self._run.mkdir(mode=0o700)
        else:
            self._run.symlink_to(tempfile.mkdtemp(prefix="callboard-", dir="/tmp"))

    def restore_socket_folder(self, folder: Path) -> None:
        """A deleted folder gets the path that it had, because hooks that are running know no other."""
        if self.has_socket_folder():
            return
        folder.mkdir(mode=0o700, exist_ok=True)
        files.make_private(folder)
        if not self._run.exists():
            self._run.unlink(missing_ok=True)
            self._run.symlink_to(folder)


def _is_short(folder: Path) -> bool:
    return sys.platform == "win32" or len(os.fsencode(folder)) <= _LONGEST_SOCKET_FOLDER
