"""`stop` spares what the rest of the user's work relies on."""

import shlex
import subprocess
import tempfile

import psutil
import pytest

from callboard.system import shared_servers
from support import tools
from support.board import eventually, is_running


def read_pid(path):
    return int(eventually(lambda: path.exists() and path.read_text().strip(), path.name))


@pytest.mark.slow
def test_stop_spares_a_tmux_server_with_all_that_runs_in_it_and_still_ends_orphans(board):
    with tempfile.TemporaryDirectory() as folder:
        tmux = [str(tools.need("tmux")), "-S", f"{folder}/tmux"]
        script = f"{shlex.join(tmux)} new -d cat; (setsid sleep 999 & echo $! > orphan); exec cat"
        session = board.start("--", "sh", "-c", script)
        orphan = read_pid(board.project / "orphan")
        # These inherit the session's variables from the server.
        other = "(setsid sleep 999 & echo $! > detached); echo $$ > pane; exec cat"
        subprocess.run([*tmux, "new", "-d", "-c", board.project, other], env=board.env, check=True)
        others = [read_pid(board.project / name) for name in ("detached", "pane")]
        assert psutil.Process(others[0]).environ()["CALLBOARD_SESSION_ID"] == session
        board.json("stop", session)
        assert not is_running(orphan)
        assert all(map(is_running, others))


@pytest.mark.slow
def test_stop_spares_an_ssh_agent_but_not_one_that_is_the_session(board):
    agent = tools.need("ssh-agent")
    starter = board.start("--", "sh", "-c", f'eval "$({agent})"; echo $SSH_AGENT_PID > agent; exec cat')
    itself = board.json("start", "--", agent, "-D")["session"]
    pid = read_pid(board.project / "agent")
    for session in (starter, itself["id"]):
        board.json("stop", session)
    is_spared = is_running(pid)
    psutil.Process(pid).terminate()
    assert is_spared and not is_running(itself["pid"])


@pytest.mark.parametrize(
    "line",
    [
        "/opt/homebrew/bin/tmux new -s work",
        "SCREEN -S work",
        "/usr/bin/zellij --server /run/user/1000/zellij/work",
        "gpg-agent --homedir /home/me/.gnupg --daemon",
        "'ssh: /home/me/.ssh/control/github [mux]'",
        "/usr/lib/git-core/git credential-cache--daemon /home/me/.cache/git/socket",
        "/usr/share/code/code --new-window .",
        "/opt/google/chrome/chrome https://example.com/log-in",
        "'/Applications/Visual Studio Code.app/Contents/MacOS/Code' .",
        "node /usr/lib/agents/index.js __daemon-run",
        "/home/me/.codex/bin/codex app-server --listen unix:// --managed-daemon",
    ],
)
def test_these_are_shared(line):
    assert shared_servers.includes(shlex.split(line))


@pytest.mark.parametrize(
    "line",
    [
        "",
        "node server.js tmux",
        "ssh -L 8080:localhost:80 host",
        "tmuxinator start",
        "/usr/bin/chromedriver --port=9515",
        "/opt/google/chrome/chrome --headless --remote-debugging-pipe",
        "/web/node_modules/electron/dist/Electron.app/Contents/MacOS/Electron .",
        "/Applications/Xcode.app/Contents/Developer/Python.app/Contents/MacOS/Python -m http.server",
    ],
)
def test_these_are_not(line):
    assert not shared_servers.includes(shlex.split(line))
