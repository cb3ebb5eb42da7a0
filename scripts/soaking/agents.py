"""The soak of real agents: it starts them, gives each a user, and stages the faults."""

import contextlib
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from soaking.agent_user import Tally, User
from support import agents
from support.board import Board, kill, stalled
from support.model import Model

# In seconds, each as the least and the most. A long pause outlasts the time that an answer is given.
BETWEEN_FAULTS = (1, 6)
PAUSE = (1, 14)
# The share of the faults that kill the sidecar. The rest pause an agent.
KILLS = 0.2


class AgentSoak:
    def __init__(self, root: Path, seed: int) -> None:
        self._board, self._seed, self._tally = Board(root), seed, Tally()
        self._paused: set[str] = set()

    def run(self, harnesses: list[str], seconds: float, load: int) -> Tally:
        with contextlib.ExitStack() as stack:
            model = stack.enter_context(Model())
            pool = stack.enter_context(ThreadPoolExecutor(3 * len(harnesses)))
            stack.callback(self._board.close)
            users = self._start(harnesses, model)
            ends_at = time.monotonic() + seconds
            for _ in range(load):
                spin = f"import time\nwhile time.monotonic() < {ends_at}: pass"
                stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", spin])).kill)
            working = [pool.submit(user.work_until, ends_at) for user in users]
            working += self._stage_faults(users, ends_at, pool)
            for each in working:
                each.result()
            if "Traceback" in (log := self._board.log()):
                self._tally.fault(f"The sidecar logged an error:\n{log[log.index('Traceback') :][:3000]}")
        return self._tally

    def _start(self, harnesses: list[str], model: Model) -> list[User]:
        board, users = self._board, []
        folders = [board.root / f"{harness}{number}" for number, harness in enumerate(harnesses)]
        for folder in folders:
            folder.mkdir()
        # They share one home, as a person's agents do.
        prepared = [agents.prepare(h, board.home, f, model) for h, f in zip(harnesses, folders, strict=True)]
        for harness, folder, agent in zip(harnesses, folders, prepared, strict=True):
            # An OpenCode that is paused while it writes would make the others fail on their shared database.
            env = agent.env | ({"XDG_DATA_HOME": f"{folder}-data"} if harness == "opencode" else {})
            session = board.start(harness, "--cwd", folder, "--", *agent.args, env=env)
            pid = board.wait(session, "idle")["pid"]
            chance = random.Random(f"{self._seed} {folder.name}")
            users.append(User(board, model, session, pid, folder, chance, self._tally))
        return users

    def _stage_faults(self, users: list[User], ends_at: float, pool: ThreadPoolExecutor) -> list:
        chance, pauses = random.Random(self._seed), []
        while time.monotonic() < ends_at:
            time.sleep(chance.uniform(*BETWEEN_FAULTS))
            if chance.random() < KILLS:
                if pid := self._board.pid():
                    kill(pid)
                    self._tally.count("sidecars killed")
                continue
            # A pause matters most while keys are on their way.
            running = [user for user in users if user.session not in self._paused]
            if victims := [user for user in running if user.is_calling] or running:
                self._paused.add((user := chance.choice(victims)).session)
                pauses.append(pool.submit(self._pause, user, chance.uniform(*PAUSE)))
        return pauses

    def _pause(self, user: User, seconds: float) -> None:
        with stalled(user.pid):
            time.sleep(seconds)
        self._paused.remove(user.session)
        self._tally.count("agents paused")
