"""Programs that whoever first needs one starts, and that then serve all of the user's other work too."""

import re
from pathlib import Path

# A multiplexer or an editor gives one of these to all that it runs, and a session starts with none of them.
VARIABLES = frozenset({"TMUX", "STY", "ZELLIJ", "VSCODE_PID"})

# Each is matched at the start of a command line, with the program's folder left out.
_SERVERS = [
    # Terminals.
    r"tmux:? |tmux$|SCREEN\b|zellij --server|wezterm-mux-server\b",
    # Keys, passwords and connections.
    r"(?:ssh-agent|gpg-agent|dirmngr|keyboxd|gnome-keyring-daemon|dbus-daemon|dbus-launch)\b",
    r"ssh: .*\[mux\]|git(?:-| )(?:credential-cache|fsmonitor)--daemon\b|op daemon\b",
    # What was copied lasts as long as these do.
    r"(?:xclip|xsel|wl-copy)\b",
    # Build servers, devices and virtual machines.
    r"watchman\b|sccache$|adb .*\bfork-server\b|java .*\.GradleDaemon\b|limactl hostagent\b",
    # agents-cli's daemon runs agents of its own.
    r".* __daemon-run\b",
    # Editors.
    r"emacs\S* .*--(?:bg-)?daemon",
    r"(?:code|code-insiders|codium|cursor|windsurf|zed-editor|sublime_text)(?: |$)",
]
# A harness lists its own in its folder. They are read at once, because an update may delete these files.
for _file in Path(__file__).parents[1].glob("harnesses/*/shared_servers.txt"):
    _SERVERS += re.findall(r"(?m)^[^#\n].*", _file.read_text("utf-8"))
_SERVER = re.compile("|".join(_SERVERS))
_BROWSER_OR_APP = re.compile(
    r"(?:^|/)(?:chrome|chromium|firefox|msedge|brave)(?:-browser|-bin|-esr)?$"
    r"|/Applications/.*\.app/Contents/MacOS/"
)
# One that a test drives is nobody's but the agent's. Xcode's Python is an app too.
_NOT_A_PERSONS = re.compile(r" --?(?:headless|remote-debugging-|marionette|juggler-pipe|type=)|/Python\.app/")


def includes(argv: list[str]) -> bool:
    if not argv:
        return False
    # Some write a title over their command line, which may have a path in it.
    program = argv[0].rpartition("/")[2] if argv[0].startswith(("/", ".")) else argv[0]
    if _SERVER.match(" ".join([program, *argv[1:]]).strip()):
        return True
    return bool(_BROWSER_OR_APP.search(argv[0])) and not _NOT_A_PERSONS.search(" ".join(argv))
