"""On Windows, output goes through the keeper. Both ends of that, with no pipe between them."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

from callboard.terminal.windows import backlog
from callboard.terminal.windows.backlog import Backlog
from callboard.terminal.windows.relayed_pty import RelayedPty

# The program prints, the sidecar reads so many bytes, the keeper hears of that, or the sidecar dies.
STEPS = st.lists(st.text("aé😀", min_size=1) | st.integers(1, 9) | st.sampled_from([True, None]))


class Relay:
    def __init__(self):
        self.backlog, self.journal = Backlog(), bytearray()
        self.adopt()

    def adopt(self):
        offsets = self.taken = []
        known = len(self.journal) - self.backlog.offset
        self.pty = RelayedPty(
            lambda op, offset: offsets.append(offset), self.backlog.offset, known, lambda: None
        )
        self.pty.on_output(self.backlog.untaken.encode())

    def read(self, most):
        room = bytearray(most)
        self.journal += room[: self.pty.read_into(memoryview(room)) or 0]

    def step(self, step):
        match step:
            case str():
                self.backlog.add(step)
            case True:
                while self.taken:
                    self.backlog.take(self.taken.pop(0))
            case int():
                self.read(step)
            case None:
                self.adopt()
        self.pty.on_output(self.backlog.send().encode())


@given(STEPS)
def test_no_byte_is_lost_or_repeated_whenever_the_sidecar_dies(steps):
    async def run():
        relay = Relay()
        for step in [*steps, 1 << 16]:
            relay.step(step)
        assert relay.journal.decode() == "".join(step for step in steps if isinstance(step, str))

    asyncio.run(run())


def test_an_exit_is_told_after_the_last_output():
    async def run():
        relay, exited = Relay(), asyncio.Future()
        relay.step("last words")
        relay.pty.when_all_is_read(lambda: exited.set_result(bytes(relay.journal)))
        relay.pty.watch(lambda: relay.read(3))
        assert await exited == b"last words"

    asyncio.run(run())


def test_a_flood_that_outruns_the_sidecar_loses_its_middle_and_says_so():
    kept, piece, shown = Backlog(), "x" * backlog.WINDOW, ""
    for text in ["first", *[piece] * 40, "last"]:
        kept.add(text)
        shown += kept.send()
    assert len(shown) < 2 * backlog.WINDOW
    while not kept.is_all_sent:
        kept.take(len(shown))
        shown += kept.send()
    assert shown.replace("x", "") == f"first{backlog.GAP}last"
    assert len(shown) < backlog.MOST_WAITING + 2 * backlog.WINDOW
