import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import string
import subprocess
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from callboard.harnesses.catalogue import Catalogue
from callboard.system.home import Home
from callboard.upkeep.autostart.systemd import Systemd
from callboard.upkeep.doctor import all_checks, cures, running, worker
from callboard.upkeep.doctor.redaction import Redactor
from support.board import TIMEOUT, eventually, is_running, stalled
from support.copies import copy_package
from support.sharing import SharesBoard, shared
from support.tools import unavailable

TESTED = Catalogue({}).get("claude").spec.tested


@pytest.fixture
def programs(board):
    return path_of_scripts(board)


def path_of_scripts(board):
    """Gives the means to put scripts on a PATH that has nothing else. The login shell adds nothing to it."""
    folder = board.root / "bin"
    folder.mkdir()
    board.env |= {"PATH": str(folder), "SHELL": str(folder / "shell")}

    def put(**scripts):
        for name, script in scripts.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)

    put(shell="exit")
    return put


def examine(board, *flags, status, **options):
    checks = {each["name"]: each for each in board.json("doctor", *flags, status=status, **options)["checks"]}
    assert all(each["cure"] for each in checks.values() if each["verdict"] != "ok")
    return checks


def having(verdict, checks):
    return {name for name, check in checks.items() if check["verdict"] == verdict}


@pytest.fixture
def faulty_programs(programs):
    """All but Claude Code have a fault."""
    programs(
        claude=f'[ "$1" = --version ] && echo "{TESTED} (Claude Code)" || (echo $CALLBOARD_TOKEN; read x)',
        codex="echo codex-cli 999.0.0",
        gemini="echo 0.0.1",
        opencode="echo 'Error: no such module' >&2; echo Node.js >&2; exit 3",
        gh='[ "$1" = --version ] && echo gh version 2.60.0',
        ssh="exit 1",
        agents="exit 1",
    )


@pytest.mark.slow
def test_a_fault_in_what_is_not_in_use_is_a_warning(board, faulty_programs):
    checks = examine(board, status=0)
    assert list(checks)[:3] == ["python", "screen", "config"]
    doubtful = {"harness.codex", "harness.gemini", "harness.opencode", "gh", "ssh", "agents"}
    assert having("warning", checks) - {"limits.disk", "limits.files", "limits.inotify"} == doubtful
    assert TESTED in checks["harness.claude"]["text"]
    assert "exit code 3 (Error: no such module)" in checks["harness.opencode"]["text"]
    assert "npm install" in checks["harness.gemini"]["cure"] and "gh auth login" in checks["gh"]["cure"]
    assert board.processes() == [] and not board.callboard_home.exists()


@pytest.mark.slow
def test_a_fault_in_what_is_in_use_is_a_failure(board, faulty_programs):
    token = board.json("wait", board.start("claude"), "--match", r"\w+\.\w+\.[\w-]{32}")["match"]
    board.json("projects", "add", "web", board.project)
    board.json("projects", "set", "web", "--tracker", "github")
    board.configure('[harness.opencode]\nlabel = "Mine"\n[agents_cli]\ncommand = "/no/agents"')
    (elsewhere := board.root / "elsewhere").mkdir()
    (board.root / "bin" / "claude").rename(elsewhere / "claude")
    with sqlite3.connect(board.callboard_home / "state" / "callboard.db") as database:
        database.execute("""REPLACE INTO preferences VALUES ('hosts', '{"hosts": {"lab": true}}')""")
    # An agent may ask the sidecar, but does not choose what it runs.
    agent = board.rpc()
    agent.call("initialize", token=token)
    answer = agent.call("doctor", env=board.env | {"PATH": str(elsewhere)})
    checks = {each["name"]: each for each in answer["checks"]}
    assert having("failed", checks) == {"harness.claude", "harness.opencode", "gh", "ssh", "agents"}
    assert f"pid {board.pid()}" in checks["socket"]["text"]


@pytest.mark.slow
def test_it_names_what_hangs_and_how_to_resume_it(board, programs):
    programs(claude="/bin/sleep 999 & wait")
    board.start("--", "/bin/cat")
    sidecar, keeper = board.pid(), board.pid("keeper")
    before = set(board.processes())
    for pid in (board.watchdog().pid, sidecar, keeper):
        os.kill(pid, signal.SIGSTOP)
    board.configure("[sessions]\nmax_live = 'many'\n")
    checks = examine(board, "--timeout", "1", "--probe", status=1)
    assert having("failed", checks) == {"config", "socket", "keeper", "probe"}
    assert f"`kill -CONT {sidecar}`" in checks["socket"]["cure"]
    assert f"`kill -CONT {keeper}`" in checks["keeper"]["cure"]
    assert "line 2: sessions.max_live" in checks["config"]["text"]
    assert "gave no answer in 1 second" in checks["harness.claude"]["text"]
    eventually(lambda: set(board.processes()) <= before, "the end of what hung")


@pytest.mark.slow
def test_no_cure_ends_the_only_holder_of_a_session(board, monkeypatch):
    board.start("--", "/bin/cat")
    sidecar, keeper = board.pid(), board.pid("keeper")
    monkeypatch.setenv("CALLBOARD_HOME", str(board.callboard_home))
    home = Home()
    assert f"`kill -9 {sidecar}`" in cures.for_process(home, "sidecar")[0]
    assert f"`kill -9 {keeper}`" in cures.for_process(home, "keeper", sidecar_answers=True)[0]
    assert cures.for_process(home, "keeper", sidecar_answers=False)[0].startswith("Don't end it")
    # As a keeper of 0.3.0 is after a deletion: alive, and out of the next sidecar's reach.
    with stalled(keeper):
        home.keeper_socket.unlink()
        assert cures.for_process(home, "sidecar")[0].startswith("Don't end it")


@pytest.mark.slow
def test_it_says_why_no_sidecar_can_start(board, programs):
    state = board.callboard_home / "state"
    state.mkdir(parents=True)
    (board.callboard_home / "logs").write_text("A file.")
    with sqlite3.connect(state / "callboard.db") as database:
        database.execute("PRAGMA user_version = 999")
    checks = examine(
        board, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
    )
    assert having("failed", checks) == {"socket", "database"}
    assert "logs can't be used" in checks["socket"]["text"] and "newer" in checks["database"]["text"]
    assert checks["limits.files"]["verdict"] == "warning" and "200" in checks["limits.files"]["text"]

    damaged = board.root / "damaged"
    board.command = copy_package(damaged)
    for library in ("msgspec", "psutil"):
        (damaged / f"{library}.py").write_text("raise ImportError('wrong ELF class')")
    (report := board.project / "report.md").touch(0o644)
    done = board.run("doctor", "--report", "report.md")
    assert done.returncode == 1 and "Install Callboard again" in done.stdout
    assert "ImportError: wrong" in report.read_text() and report.stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_what_breaks_quietly_is_not_called_ok(board, programs, monkeypatch):
    (board.callboard_home / "state" / "callboard.db").mkdir(parents=True)
    board.json("up")
    monkeypatch.setattr("os.environ", board.env)
    home = Home()
    (database,) = running.Sidecar(home, TIMEOUT).amended([])
    assert database["verdict"] == "failed" and "nothing is saved" in database["text"]

    # Our PATH has no systemctl.
    service = Systemd(home)
    service.write(service.text().encode())
    autostart = all_checks._autostart(home, TIMEOUT)
    assert autostart["verdict"] == "warning" and "not running" in autostart["text"]

    monkeypatch.setattr(worker, "Screen", None)
    assert worker._screen()["verdict"] == "failed"


def test_a_limit_of_the_system_has_a_button_that_raises_it(board, programs):
    # The limit is that of a user namespace of the doctor's own.
    script = 'echo 0 > /proc/sys/user/max_inotify_watches && exec "$0" doctor --json'
    command = [
        shutil.which("unshare") or "unshare",
        "--user",
        "--map-root-user",
        "/bin/sh",
        "-c",
        script,
        *board.command,
    ]
    try:
        printed = subprocess.run(command, env=board.env, capture_output=True).stdout
        checks = {each["name"]: each for each in json.loads(printed)["checks"]}
    except (OSError, ValueError):
        unavailable("this machine allows no user namespace")
    limit = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text())
    assert (
        checks["limits.inotify"]["button"]["target"]
        == f"sudo sysctl -w fs.inotify.max_user_watches={2 * limit}"
    )


def secrets_of_many_shapes():
    seeded = random.Random(11)

    def noise(length, alphabet=string.ascii_letters + string.digits):
        return "".join(seeded.choices(alphabet, k=length))

    return [
        *(prefix + noise(36) for prefix in ("sk-ant-api03-", "ghp_", "lin_api_", "xoxb-", "npm_", "")),
        "AKIA" + noise(16, string.ascii_uppercase + string.digits),
        f"{noise(13)}/{noise(7)}+{noise(18)}==",
        f"eyJ{noise(20)}.eyJ{noise(30)}.{noise(20)}",
        noise(32, "0123456789abcdef"),
        "-".join(noise(length, "0123456789abcdef") for length in (8, 4, 4, 4, 12)),
        noise(12, string.ascii_lowercase),
        noise(16, string.digits),
        "4929 1111 2222 3333",
        "hunter2",
        "Tr0ub4dor&3",
        "пароль-от-почты",
        "correct horse battery staple",
    ]


def leaks(secrets, text):
    """Any six characters in a row would be one, except of the plain words."""
    pieces = {each[at : at + 6] for each in secrets for at in range(len(each) - 5) if "horse" not in each}
    return [piece for piece in (*secrets, *pieces, "horse", "staple") if piece in text]


@pytest.fixture(scope="module")
def redactor():
    return Redactor(["open the last window"], {"DB_PASS": "sidecar1"}, ["windows"])


def test_no_secret_survives_in_free_text(redactor):
    secrets = secrets_of_many_shapes()
    frames = [
        "{}",
        "failed: {}.",
        "https://me:{}@host/x",
        "KeyError('{}')",
        "/tmp/{}/x",
        "--x={} -v",
        "a={}&b",
    ]
    assert leaks(secrets, redactor.text("\n".join(map(str.format, frames * 18, sorted(secrets * 7))))) == []


def test_no_run_of_random_letters_passes_for_a_word(redactor):
    seeded = random.Random(11)
    letters = ["".join(seeded.choices(string.ascii_letters, k=12)) for _ in range(2000)]
    assert not set(letters) & set(redactor.text(" ".join(letters)).split())


def test_a_secret_that_is_made_of_our_own_words_goes_too(redactor):
    for text in (
        "password = the first window",
        "Authorization: Bearer window",
        "--api-key window",
        "https://first:window@host",
        "-----BEGIN KEY-----\nwindow\n-----END KEY-----",
        "It said open the last window",
        "ValueError: 'close the window'",
        "The link to windows is down.",
    ):
        assert "window" not in redactor.text(text), text
    assert "sidecar1" not in redactor.text("as sidecar1")


def test_our_own_and_pythons_messages_survive(redactor):
    for ours in (
        "2026-01-02 03:04:05,678 INFO callboard.server.server: Callboard 0.2.0 is elected, as pid 12345.",
        "OSError: [Errno 28] No space left on device",
        "Traceback (most recent call last):",
        "sqlite3.OperationalError: attempt to write a readonly database",
        "TypeError: unsupported operand type(s) for +: 'int' and 'str'",
    ):
        assert redactor.text(ours) == ours
    assert 'json/decoder.py", line 353, in raw_decode' in redactor.text(
        f'  File "{Path(json.__file__).with_name("decoder.py")}", line 353, in raw_decode'
    )


@pytest.mark.slow
class TestAProbeAndAReport(SharesBoard):
    @shared
    def secrets():
        return secrets_of_many_shapes()

    @shared
    def env(secrets):
        env = {f"VALUE_{letter}": each for letter, each in zip(string.ascii_uppercase, secrets, strict=False)}
        return env | {"CLAUDECODE": "1", "TERM": "dumb", secrets[1]: "a name by mistake"}

    @shared
    def session(board, secrets, env):
        """It has ended. The secrets are all over it, and in the config, the logs and the errors of gh."""
        path_of_scripts(board)(gh='echo "Error: $VALUE_A $VALUE_B" >&2; exit 1')
        listed, text = json.dumps(secrets, ensure_ascii=False), " ".join(secrets)
        board.configure(f"# {secrets[0]}\n[notifications]\ncommand = {listed}\n[sessions]\nkeep_days = 3\n")
        session = board.start(
            "--prompt", text, "--name", secrets[2], "--", "/bin/sh", "-c", "read x", *secrets, env=env
        )
        board.wait(session, "ended")
        with (board.callboard_home / "logs" / "sidecar.log").open("a") as log:
            log.writelines(
                f"2026-01-02 03:04:05,678 WARNING callboard.x: It failed: {each}\n" for each in secrets
            )
        (board.callboard_home / "logs" / "faults.log").write_text(text)
        return session

    @shared
    def seen(board, env, session):
        feed, seen = board.feed, SimpleNamespace(timeline_before=board.json("timeline"))
        feed.catch_up()
        heard = len(feed.events)
        result = board.json("doctor", "--probe", "--report", env=env)
        feed.catch_up()
        seen.probe, seen.report, seen.events = result["probe"], Path(result["report"]), feed.events[heard:]
        seen.timeline = board.json("timeline")
        return seen

    def test_the_probe_names_the_variables_that_a_session_gets(self, seen):
        probe = seen.probe
        assert {"VALUE_A", "HOME"} <= set(probe["passed"]) and probe["removed"] == ["CLAUDECODE"]
        assert "TERM" in probe["changed"] and {"CALLBOARD_SESSION_ID", "CALLBOARD_TOKEN"} <= set(
            probe["added"]
        )

    def test_the_probe_gives_no_value(self, secrets, seen):
        assert [each for each in secrets if each in json.dumps(seen.probe, ensure_ascii=False)] == [
            secrets[1]
        ]

    def test_the_probe_leaves_no_trace(self, board, session, seen):
        assert {each.get("session", {}).get("id") for each in seen.events} <= {None, session}
        assert seen.timeline == seen.timeline_before
        assert [each.name for each in (board.callboard_home / "state" / "journals").iterdir()] == [session]
        assert not any(is_running(child.pid) for child in psutil.Process(board.pid("keeper")).children())

    def test_the_report_is_a_private_file_in_the_current_folder(self, board, seen):
        assert seen.report.parent == board.project and seen.report.stat().st_mode & 0o077 == 0

    def test_the_report_has_no_secret(self, secrets, seen):
        assert leaks(secrets, seen.report.read_text()) == []

    def test_the_report_still_says_what_happened(self, seen):
        for useful in ("VALUE_A", "is elected", "It failed", "sessions.keep_days = 3", "1 program, ended"):
            assert useful in seen.report.read_text()

    def test_a_report_overwrites_no_file(self, board, session):
        (board.project / "notes.md").write_text("Mine.")
        assert board.refusal("doctor", "--report", "notes.md")["code"] == "exists"


@pytest.mark.parametrize(("version", "verdict"), [("2.4.0", "ok"), ("2.17.0", "warning")])
def test_only_a_gh_that_can_tell_is_called_signed_out(board, programs, version, verdict):
    programs(gh=f'[ "$1" = --version ] && echo "gh version {version} (2022-03-23)"')
    assert examine(board, status=0)["gh"]["verdict"] == verdict
