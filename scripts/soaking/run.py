"""Rounds of work, each with one fault in the middle of it, and then the checks."""

import random
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any

import psutil

from soaking.cast import ACTOR, MOST_LINES, Actor
from soaking.faults import Clock, Disk
from support.board import Board, eventually, kill
from support.clients import Feed, Rpc, RpcError, Viewer

HOUR = 3600


class Soak:
    def __init__(self, root: Path, seed: int, sessions: int) -> None:
        self.board, self.chance, self.size = Board(root), random.Random(seed), sessions
        self.disk, self.clock = Disk(self.board.callboard_home, 100 + 5 * sessions), Clock(root / "clock")
        self._plain_env = dict(self.board.env)
        self.board.env |= self.clock.environment
        self.board.configure("[sessions]\nkeep_ended = 40\nstow_minutes = 0.01")
        self.actors: list[Actor] = []
        self.counts: Counter[str] = Counter()
        self.spares_sidecar = self.spares_keeper = False
        self._watchers: list[Feed] = []
        self._stalled: list[Feed] = []
        self._viewers: list[tuple[Actor, Viewer]] = []
        self._faults: list[Callable[[], None]] = []
        self._disk_is_full = self._has_restarted = False
        self.board.json("up")
        self._pids: dict[str, int] = {}

    def round(self) -> None:
        self._start_sessions()
        self._pids = self._pids or {name: self.board.pid(name) for name in ("sidecar", "keeper")}
        self._change_clients()
        asks = self._open_asks()
        with ThreadPoolExecutor(8) as pool:
            self._give_orders()
            races = [[pool.submit(self._answer, *each, side) for side in "ab"] for each in asks]
            time.sleep(self.chance.uniform(0, 0.15))
            self._strike()
            for race in races:
                assert {side.result() for side in race} != {"stale_ask"}, "An open ask took neither answer."
        self._check()
        self.counts["rounds"] += 1

    def close(self) -> None:
        self.board.close()
        self.disk.close()

    # Work

    def _start_sessions(self) -> None:
        with self.board.rpc() as rpc:
            while len(self.actors) < self.size:
                self.counts["sessions"] += 1
                actor = Actor(self.board.project / str(self.counts["sessions"]))
                row = rpc.call("start", args=ACTOR, cwd=str(actor.folder), env=self._plain_env)["session"]
                actor.id, actor.pid = row["id"], row["pid"]
                self.actors.append(actor)

    def _some(self, share: float, most: int) -> list[Actor]:
        return self.chance.sample(self.actors, min(most, 1 + int(share * len(self.actors))))

    def _give_orders(self) -> None:
        flooding = self._some(0.2, 20)
        self._viewers += [(actor, Viewer(self.board.socket_path, actor.id)) for actor in flooding[:3]]
        for actor in flooding:
            actor.flood(lines := self.chance.randint(1, MOST_LINES))
            self.counts["lines"] += lines
        for actor in self._some(0.2, 20):
            if not actor.asked:
                self.counts["asks"] += 1
                actor.ask(f"ask{self.counts['asks']}")
        for actor in self._some(0.05, 10):
            if not actor.asked:
                actor.exit(self.chance.randint(0, 100))

    def _open_asks(self) -> list[tuple[Actor, dict[str, Any]]]:
        asks = {ask["sessionId"]: ask for ask in self.board.json("asks")["asks"]}
        return [
            (actor, asks[actor.id]) for actor in self.actors if actor.asked and self.chance.random() < 0.7
        ]

    def _answer(self, actor: Actor, ask: dict[str, Any], side: str) -> str:
        """Returns the delivery, or the code of the refusal."""
        text = f"{ask['text']}/{side}{self.counts['rounds']}"
        try:
            with Rpc(self.board.socket_path) as rpc:
                outcome = delivery = rpc.call("answer", key=ask["key"], text=text)["delivery"]
        except RpcError as error:
            assert error.code in ("stale_ask", "store_failed"), error
            outcome, delivery = error.code, "refused"
        except OSError:
            outcome = delivery = "unconfirmed"
        self.counts[f"answers {delivery}"] += 1
        {"confirmed": actor.answers, "unconfirmed": actor.doubtful, "refused": []}[delivery].append(text)
        return str(outcome)

    def _change_clients(self) -> None:
        """Some come, some stop reading, and some vanish."""
        for clients in (self._watchers, self._stalled):
            for client in [each for each in clients if self.chance.random() < 0.3]:
                clients.remove(client)
                client.close()
        while len(self._watchers) < 5:
            self._watchers.append(Feed(self.board.socket_path))
        self._stalled.append(Feed(self.board.socket_path))

    # Faults

    def _strike(self) -> None:
        """Each kind comes once in five rounds."""
        if not self._faults:
            self._faults = [self._fill_disk, self._move_clock, self._move_clock]
            if not self.spares_keeper:
                self._faults.append(self._kill_keeper)
            if not self.spares_sidecar:
                self._faults.append(self._kill_sidecar)
            self.chance.shuffle(self._faults)
        self._faults.pop()()

    def _kill_sidecar(self) -> None:
        self.counts["sidecars killed"] += 1
        self._pids["sidecar"], self._has_restarted = self.board.kill_sidecar(), True
        for client in (*self._watchers, *self._stalled, *(viewer for _, viewer in self._viewers)):
            client.close()
        self._watchers, self._stalled, self._viewers = [], [], []

    def _kill_keeper(self) -> None:
        self.counts["keepers killed"] += 1
        kill(old := self.board.pid("keeper"))
        self._pids["keeper"] = eventually(
            lambda: (new := self.board.pid("keeper")) != old and new, "a keeper"
        )
        for actor in self.actors:
            actor.is_orphan = True

    def _fill_disk(self) -> None:
        self.counts["disks filled"] += 1
        self.disk.fill()
        self._disk_is_full = True
        for actor in self._some(0.1, 5):
            if actor.exit_code is None and actor.unchecked > actor.printed:
                actor.flood(MOST_LINES)
                self.counts["lines"] += MOST_LINES

    def _move_clock(self) -> None:
        self.counts["clock jumps"] += 1
        self.clock.set(offset := self.chance.randint(-48, 48) * HOUR)
        eventually(lambda: abs(self._sidecars_time() - time.time() - offset) < HOUR / 2, "the clock to jump")

    def _sidecars_time(self) -> float:
        with Rpc(self.board.socket_path) as rpc:
            return datetime.fromisoformat(rpc.call("mute", minutes=0.001)["until"]).timestamp()

    # Checks

    def _check(self) -> None:
        with Feed(self.board.socket_path) as feed:
            for actor in self.actors:
                if actor.exit_code is not None:
                    feed.wait(
                        lambda actor=actor: feed.sessions[actor.id]["state"] == "ended", lambda: "No end."
                    )
                actor.check_row(feed.sessions.get(actor.id))
                actor.check_lines(feed, old_ones_too=self._has_restarted)
                actor.check_answers()
                self._check_ask(feed, actor)
            if self._disk_is_full:
                self.disk.free()
                self._disk_is_full = False
            feed.wait(lambda: not any(_unsaved(feed)), lambda: f" Still not saved: {list(_unsaved(feed))}")
        self._has_restarted = False
        self._check_views()
        self._check_viewers()
        for name, pid in self._pids.items():
            assert self.board.pid(name) == pid, f"The {name} died by itself."
        for actor in [each for each in self.actors if each.exit_code is not None]:
            self.actors.remove(actor)
            actor.close()
            shutil.rmtree(actor.folder)
        assert "Traceback" not in (log := self.board.log()), log[log.find("Traceback") - 200 :][:3000]

    def _check_ask(self, feed: Feed, actor: Actor) -> None:
        def shown() -> list[str]:
            return [ask["text"] for ask in feed.asks.values() if ask["sessionId"] == actor.id]

        def agrees() -> bool:
            if actor.asked and any(answer.startswith(f"{actor.asked}/") for answer in actor.heard()):
                actor.asked = None
            return shown() == ([actor.asked] if actor.asked else [])

        feed.wait(agrees, lambda: f" Session {actor.id} asks {actor.asked}, and the feed has {shown()}.")

    def _check_views(self) -> None:
        def is_like_a_reset(watcher: Feed) -> bool:
            with Feed(self.board.socket_path) as fresh:
                watcher.catch_up()
                return (watcher.sessions, watcher.asks) == (fresh.sessions, fresh.asks)

        # The one that has stalled the longest may wake.
        woken = self._stalled[:1] if self.chance.random() < 0.5 else []
        for watcher in (*self._watchers, *woken):
            eventually(lambda watcher=watcher: is_like_a_reset(watcher), "a view to equal a fresh reset")
            del watcher.events[:-1]
            self.counts["views compared"] += 1

    def _check_viewers(self) -> None:
        """The one that has stalled the longest wakes, and some of the others vanish."""
        for at, (actor, viewer) in enumerate(list(self._viewers)):
            if at == 0:
                actor.check_viewer(viewer)
                self.counts["terminals compared"] += 1
            if at == 0 or actor.exit_code is not None or self.chance.random() < 0.3:
                self._viewers.remove((actor, viewer))
                viewer.close()

    def measure(self) -> dict[str, float]:
        ours = [psutil.Process(self.board.pid(name)) for name in ("sidecar", "keeper")]
        return {
            "MB of memory": sum(process.memory_info().rss for process in ours) / 1e6,
            "descriptors": sum(process.num_fds() for process in ours),
            # One that was never reaped has no environment to be known by.
            "processes": len({*self.board.processes(), *ours[0].children(), *ours[1].children()}),
            "MB of disk": self.disk.used_megabytes(),
        }


def _unsaved(feed: Feed) -> Iterator[str]:
    return (key for key, row in feed.sessions.items() if "not being saved" in str(row["card"]["warnings"]))
