"""No order of evidence and answers delivers an answer twice or to another ask, and no dialog goes unasked.

A model program shows dialogs, many of them twins. We hear of them late and out of order, by any mix of
sources. A person answers in the terminal, windows answer keys that they saw at any time before, and the
sidecar crashes.
"""

import itertools

import msgspec
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from callboard.core import evidence as ev
from callboard.core.asks import Asks
from callboard.core.status_report import Report
from callboard.core.tracker import Tracker
from callboard.errors import Refusal


class World(RuleBasedStateMachine):
    @initialize(reports=st.booleans(), hooks=st.booleans())
    def start(self, reports, hooks):
        self.reports, self.hooks = reports, hooks
        self.tracker, self.now = Tracker(asks=Asks(key_prefix="k")), 1000.0
        self.numbers, self.prefixes = itertools.count(), (f"crash{n}-" for n in itertools.count())
        # Dialogs as (number, text); the first is on screen.
        self.dialogs, self.unread, self.hooks_on_the_way = [], [], []
        # The dialog that each key was opened for, and the keys that were delivered.
        self.meant, self.delivered = {}, []
        self.on_screen_as_read = None
        self.observe(ev.Replaced(has_rules=True))
        self.observe(ev.Signalled(source="hooks", phase="working" if hooks else None))
        self.draw()

    def observe(self, evidence):
        self.tracker.observe(evidence, self.now)
        for key, ask in self.tracker.asks.open.items():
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

    @rule(text=st.sampled_from(["rm a", "rm b"]))
    def program_asks(self, text):
        self.dialogs.append(dialog := (next(self.numbers), text))
        self.hooks_on_the_way += [dialog] if self.hooks else []
        if len(self.dialogs) == 1:
            self.draw()

    @precondition(lambda self: self.dialogs)
    @rule()
    def program_withdraws(self):
        # A twin that takes a dialog's place unprompted, with no frame between, is the same dialog to anyone.
        self.look()
        waiting, self.dialogs = self.dialogs[1:], self.dialogs[:1]
        self.dismiss(self.dialogs[0])
        self.look()
        self.dialogs = waiting
        self.draw()

    @precondition(lambda self: self.dialogs)
    @rule()
    def person_answers_in_the_terminal(self):
        self.observe(ev.Typed())
        self.dismiss(self.dialogs[0])

    # The sidecar

    @rule()
    def look(self):
        self.on_screen_as_read = self.dialogs[0][0] if self.dialogs else None
        dialog = ev.Need(kind="permission", text=self.dialogs[0][1]) if self.dialogs else None
        while self.unread:
            self.observe(self.unread.pop(0))
        self.observe(ev.Looked(screen="blocked" if dialog else "working", dialog=dialog))

    @precondition(lambda self: self.hooks_on_the_way)
    @rule(data=st.data())
    def hook_arrives(self, data):
        number, text = dialog = data.draw(st.sampled_from(self.hooks_on_the_way))
        self.hooks_on_the_way.remove(dialog)
        self.observe(ev.Requested(id=str(number), need=ev.Need(kind="permission", text=text), cue=text))

    @rule()
    def finished_hooks_leave(self):
        for ask in self.tracker.asks.of("request"):
            if int(ask.request_id) not in dict(self.dialogs):
                self.observe(ev.Withdrawn(id=ask.request_id))

    @rule(seconds=st.sampled_from([0.05, 0.2, 1.1, 4]))
    def time_passes(self, seconds):
        self.look()
        self.now += seconds
        self.observe(ev.Tick())

    @rule()
    def deliveries_time_out(self):
        self.look()
        for ask in list(self.tracker.asks.open.values()):
            if ask.answering:
                self.observe(ev.Closed(key=ask.key, resolution="unconfirmed"))

    @rule()
    def sidecar_crashes(self):
        self.tracker = msgspec.json.decode(msgspec.json.encode(self.tracker), type=Tracker)
        self.tracker.asks.key_prefix = next(self.prefixes)
        self.deliveries_time_out()

    @precondition(lambda self: self.meant)
    @rule(data=st.data())
    def window_answers(self, data):
        key = data.draw(st.sampled_from(list(self.meant)[-3:]))
        self.look()
        try:
            ask = self.tracker.asks.answerable(key)
        except Refusal:
            return
        self.observe(ev.Answering(key=key))
        self.delivered.append(key)
        if ask.origin == "request":
            # A reply reaches only the hook that asked, whose dialog may be gone.
            if (number := int(ask.request_id)) in dict(self.dialogs):
                self.dismiss((number, ask.need.text))
        else:
            assert self.dialogs and self.dialogs[0][0] == self.meant[key], "Keys went to another dialog."
            self.dismiss(self.dialogs[0])

    @invariant()
    def nothing_is_delivered_twice(self):
        assert len(self.delivered) == len(set(self.delivered))

    def teardown(self):
        if not hasattr(self, "tracker"):
            return
        self.finished_hooks_leave()
        self.deliveries_time_out()
        self.time_passes(4)
        assert (self.tracker.state == "asks") == bool(self.dialogs)


TestWorld = World.TestCase
TestWorld.settings = settings(max_examples=400, stateful_step_count=40)
