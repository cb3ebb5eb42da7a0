"""Real git repositories, and sessions whose turns a test plays."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

from support.programs import report

GIT_ENV = {
    "PATH": "/usr/bin:/bin",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{who}_NAME": "Ada" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "ada@example.com" for who in ("AUTHOR", "COMMITTER")},
}


def numbered(count, **changed):
    """Lines `1` to `count`, but for those given as `l3="text"`."""
    return "".join(f"{changed.get(f'l{number}', number)}\n" for number in range(1, count + 1))


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, files=None, *options):
        """On the branch `main`, with no commit unless it has files."""
        repo = cls(path)
        repo.path.mkdir(parents=True, exist_ok=True)
        repo.git("init", "--quiet", "--initial-branch=main", *options)
        if files:
            repo.commit(files)
        return repo

    def git(self, *args, stdin=None):
        done = subprocess.run(["git", *args], cwd=self.path, env=GIT_ENV, input=stdin, capture_output=True)
        assert done.returncode == 0, done.stderr
        return os.fsdecode(done.stdout).strip()

    def write(self, files):
        """None deletes a file."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files):
        self.write(files)
        self.git("--literal-pathspecs", "add", "--", *files)
        self.git("commit", "--quiet", "--message=Change")

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")

    def contents_of_git_dir(self):
        return {file: file.read_bytes() for file in (self.path / ".git").rglob("*") if file.is_file()}


class ScriptedAgent:
    """A session that echoes what it is typed, so it reports the states that the test gives it."""

    def __init__(self, board, cwd, **params):
        board.feed.catch_up()
        self.board, self.rpc = board, board.rpc()
        args = ["sh", "-c", 'stty raw -echo; printf %s "$0"; exec cat', report("idle")]
        row = self.rpc.call("start", args=args, cwd=str(cwd), env=board.env, **params)["session"]
        self.id, self.cwd = row["id"], Path(row["cwd"])
        board.row(self.id, lambda row: row["state"] == "idle")

    def report(self, state):
        self.rpc.call("type", session=self.id, text=report(state))
        shown = {"done": "idle", "blocked": "asks"}.get(state, state)
        self.board.row(self.id, lambda row: row["state"] == shown)

    @contextlib.contextmanager
    def turn(self):
        # File times tell whose a change is, and they are only so fine.
        time.sleep(0.08)
        self.report("working")
        # While a model thinks, the turn's first scan is done.
        self.diff()
        yield
        self.report("done")
        self.diff()

    def diff(self, **params):
        return self.rpc.call("diff", session=self.id, **params)

    def counts(self, **params):
        return {file["path"]: (file["added"], file["removed"]) for file in self.diff(**params)["files"]}

    def place(self, condition=lambda place: True):
        return self.board.row(self.id, lambda row: condition(row["place"]))["place"]
