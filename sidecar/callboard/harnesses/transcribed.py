"""For a harness without hooks: its screen says that it asks, and its transcript says what in full."""

import asyncio
import time
from collections.abc import Callable, Iterable

from msgspec import UNSET, structs

from callboard.core.evidence import AskContent, Learned, Looked
from callboard.core.text import squeezed
from callboard.harnesses import rules
from callboard.harnesses.base import Driver
from callboard.harnesses.session_handle import SessionHandle
from callboard.harnesses.spec import Spec
from callboard.harnesses.tail import LAG, prints_within

# Seconds that a dialog has in which to show the effect of a key.
STEP_TIMEOUT = 8
PAGE_PAUSE = 0.4
# Seconds between two looks at a dialog that is being answered.
LOOK_PAUSE = 0.06
# Seconds that a stalled program has in which to erase a dialog that its transcript says is over.
ERASE_TIMEOUT = 20
# Seconds for which the end of a turn waits for the transcript to say how it ended.
ENDING_TIMEOUT = 2
NOT_WHOLE = "[This is not all of it. See the rest in the terminal.]"


class Transcribed(Driver):
    def __init__(self, spec: Spec, session: SessionHandle) -> None:
        super().__init__(spec, session)
        # The screen at the last look.
        self.lines: list[str] = []
        # All that was written to the transcript before this time has been taken in.
        self.read_at = 0.0
        self._learned = Learned()
        self._shown: AskContent | None = None
        # The identity of that dialog, if the transcript had its details.
        self._completed = ""
        self._incomplete_since: float | None = None

    @property
    def screen(self) -> str:
        return "\n".join(self.lines)

    async def catch_up(self) -> None:
        """Take in what is new in the transcript, reading it in a thread."""
        raise NotImplementedError

    def complete(self, shown: AskContent) -> AskContent | None:
        """A dialog with what the screen leaves out, or None if the transcript doesn't have that."""
        raise NotImplementedError

    def from_screen_alone(self, shown: AskContent) -> AskContent:
        """What to ask if the transcript never gives the details of this dialog."""
        return shown

    def expects_more(self) -> bool:
        """Whether the transcript may grow while the screen is still."""
        return False

    def conclude(self) -> None:
        """Act on a transcript and a screen that have both just been read."""

    def can_conclude(self, ended_at: float, *, knows_outcome: bool) -> bool:
        """Whether a turn that seemed to end at that time has waited enough for the transcript."""
        return self.read_at >= ended_at + (0 if knows_outcome else ENDING_TIMEOUT)

    async def follow(self) -> None:
        self.session.look()
        printed = True
        while True:
            began = time.time()
            await self.catch_up()
            first, self.read_at = not self.read_at, began
            if not self.state.exited and (first or self._awaits_transcript() or self._shown):
                self.session.look()
                # A look counts as output, and ours must not wake us.
                await self.session.next_output()
                # The look may have found that the program has left its shell, which cancels us here.
                await asyncio.sleep(0)
            self.conclude()
            waits = printed or self._awaits_transcript()
            printed = await prints_within(self.session, LAG / 2 if waits else None)

    def _awaits_transcript(self) -> bool:
        is_incomplete = self._shown is not None and self.state.look.dialog is None
        return is_incomplete or self.expects_more()

    def read(self, view: rules.View) -> Looked:
        self.lines = view.lines
        look = super().read(view)
        shown, since, self._incomplete_since = look.dialog, self._incomplete_since, None
        self._shown, look.dialog = shown, self.complete(shown) if shown else None
        if self._is_left_over(shown, is_complete=look.dialog is not None):
            look.holds_dialog = True
        elif shown and not look.dialog:
            # An ask that gained its details later would be a second ask, so it waits for the transcript.
            since = since or time.time()
            self._incomplete_since = since
            if self.read_at > since + LAG:
                look.dialog = self.from_screen_alone(shown)
            elif not self.read_at:
                look.dialog = self.state.look.dialog
            look.holds_dialog = look.dialog is None
        return look

    def _is_left_over(self, shown: AskContent | None, *, is_complete: bool) -> bool:
        """Whether this dialog was answered, and has left the transcript but not yet the screen."""
        record, identity = self.session.record, shown.identity if shown else ""
        was_complete, self._completed = self._completed == identity, identity if is_complete else ""
        if not shown or is_complete:
            self.session.remember("left_over", None)
            return False
        if was_complete and any(ask.stage != "open" for ask in record.state.asks.of("screen")):
            self.session.remember("left_over", f"{time.time()} {identity}")
        since, _, left_over = record.memo.get("left_over", "0 ").partition(" ")
        return left_over == identity and time.time() < float(since) + ERASE_TIMEOUT

    def learn(self, facts: Learned) -> None:
        """Report those that have changed in the transcript. The rest may be known better by now."""
        known, self._learned = self._learned, facts
        given = structs.asdict(facts).items()
        if news := {name: value for name, value in given if value not in (UNSET, getattr(known, name))}:
            self.session.observe(Learned(**news))

    async def expect(self, shows: Callable[[], object]) -> None:
        """Between the steps of an answer: go on only once the screen shows what the next step needs."""
        give_up_at = time.monotonic() + STEP_TIMEOUT
        while self.session.look() and not shows():
            if time.monotonic() > give_up_at:
                raise TimeoutError("The dialog did not follow the answer.")
            await asyncio.sleep(LOOK_PAUSE)

    async def expect_page(self, shows: Callable[[], object]) -> None:
        """A new page is drawn a moment before it listens, and a key in between is lost."""
        await self.expect(shows)
        await asyncio.sleep(PAGE_PAUSE)
        await self.expect(shows)


def whole_of(part: str, texts: Iterable[str]) -> str | None:
    """The one text that a screen shows this part of."""
    part = squeezed(part)
    fitting = {text for text in texts if part and part in squeezed(text)}
    fitting = {text for text in fitting if squeezed(text) == part} or fitting
    return fitting.pop() if len(fitting) == 1 else None
