"""No order of evidence and answers delivers an answer twice or to another ask, and no dialog goes unasked.

A model program shows dialogs, many of them twins. We hear of them late and out of order, by any mix of
sources. A person answers in the terminal, windows answer keys that they saw at any time before, and the
sidecar crashes.
"""

import itertools
import random

import msgspec
import pytest

from callboard.core import evidence as ev
from callboard.core.asks import Asks
from callboard.core.session_state import SessionState
from callboard.core.status_report import Report
from callboard.errors import Refusal


class World:
    def __init__(self, chance, reports, hooks):
        self.chance, self.reports, self.hooks = chance, reports, hooks
        self.state, self.now = SessionState(asks=Asks(key_prefix="k")), 1000.0
        self.numbers, self.prefixes = itertools.count(), (f"crash{n}-" for n in itertools.count())
        # Dialogs as (number, text); the first is on screen.
        self.dialogs, self.unread, self.hooks_on_the_way = [], [], []
        # The dialog that each key was opened for, and the keys that were delivered.
        self.meant, self.delivered = {}, []
        self.on_screen_as_read = None
        self.observe(ev.Replaced(has_rules=True))
        self.observe(ev.Signalled(channel="hooks", phase="working" if hooks else None))
        self.draw()

    def observe(self, evidence):
        self.state.observe(evidence, self.now)
        for key, ask in self.state.asks.open.items():
            self.meant.setdefault(
                key, int(ask.request_id) if ask.origin == "request" else self.on_screen_as_read
            )

    def draw(self):
        if self.reports:
            told = {"state": "blocked", "msg": self.dialogs[0][1]} if self.dialogs else {"state": "working"}
            self.unread.append(ev.Reported(report=Report(**told)))

    def dismiss(self, dialog):
        was_shown = dialog == self.dialogs[0]
        self.dialogs.remove(dialog)
        if was_shown:
            self.draw()

    # The program

    def program_asks(self):
        texts = self.chance.choices(["rm a", "rm b"], k=self.chance.randint(1, 2))
        dialogs = [(next(self.numbers), text) for text in texts]
        self.dialogs += dialogs
        self.hooks_on_the_way += dialogs if self.hooks else []
        if self.dialogs == dialogs:
            self.draw()

    def program_withdraws(self):
        # A twin that takes a dialog's place unprompted, with no frame between, is the same dialog to anyone.
        self.look()
        waiting, self.dialogs = self.dialogs[1:], self.dialogs[:1]
        self.dismiss(self.dialogs[0])
        self.look()
        self.dialogs = waiting
        self.draw()

    def person_answers_in_the_terminal(self):
        self.observe(ev.Typed())
        self.dismiss(self.dialogs[0])

    # The sidecar

    def look(self):
        self.on_screen_as_read = self.dialogs[0][0] if self.dialogs else None
        dialog = ev.AskContent(kind="permission", text=self.dialogs[0][1]) if self.dialogs else None
        while self.unread:
            self.observe(self.unread.pop(0))
        self.observe(ev.Looked(screen="blocked" if dialog else "working", dialog=dialog))

    def hook_arrives(self):
        number, text = dialog = self.chance.choice(self.hooks_on_the_way)
        self.hooks_on_the_way.remove(dialog)
        self.observe(
            ev.AskRequested(id=str(number), content=ev.AskContent(kind="permission", text=text), cue=text)
        )

    def finished_hooks_leave(self):
        for ask in self.state.asks.of("request"):
            if int(ask.request_id) not in dict(self.dialogs):
                self.observe(ev.AskWithdrawn(id=ask.request_id))

    def time_passes(self, seconds=None):
        self.look()
        self.now += seconds or self.chance.choice([0.05, 0.2, 1.1, 4])
        self.observe(ev.Tick())

    def deliveries_time_out(self):
        self.look()
        for ask in list(self.state.asks.open.values()):
            if ask.answering:
                self.observe(ev.Closed(key=ask.key, resolution="unconfirmed"))

    def sidecar_crashes(self):
        self.state = msgspec.json.decode(msgspec.json.encode(self.state), type=SessionState)
        self.state.asks.key_prefix = next(self.prefixes)
        self.deliveries_time_out()

    def window_answers(self):
        key = self.chance.choice(list(self.meant)[-3:])
        self.look()
        try:
            ask = self.state.asks.answerable(key)
        except Refusal:
            return
        self.observe(ev.Answering(key=key))
        assert key not in self.delivered, "An answer was delivered twice."
        self.delivered.append(key)
        if ask.origin == "request":
            # A reply reaches only the hook that asked, whose dialog may be gone.
            if (number := int(ask.request_id)) in dict(self.dialogs):
                self.dismiss((number, ask.content.text))
        else:
            assert self.dialogs and self.dialogs[0][0] == self.meant[key], "Keys went to another dialog."
            self.dismiss(self.dialogs[0])

    def possible_steps(self):
        steps = [self.program_asks, self.look, self.finished_hooks_leave, self.deliveries_time_out]
        steps += [self.sidecar_crashes, self.time_passes, self.time_passes]
        steps += [self.program_withdraws, self.person_answers_in_the_terminal] * bool(self.dialogs)
        steps += [self.hook_arrives] * len(self.hooks_on_the_way)
        return steps + [self.window_answers] * 3 * bool(self.meant)


@pytest.mark.parametrize("hooks", [False, True], ids=["no hooks", "hooks"])
@pytest.mark.parametrize("reports", [False, True], ids=["no reports", "reports"])
def test_in_any_order(reports, hooks):
    delivered = 0
    for seed in range(500):
        world = World(chance := random.Random(seed), reports, hooks)
        for _ in range(40):
            chance.choice(world.possible_steps())()
        delivered += len(world.delivered)
        world.finished_hooks_leave()
        world.deliveries_time_out()
        world.time_passes(4)
        assert (world.state.name == "asks") == bool(world.dialogs), f"seed {seed}"
    assert delivered > 300
