"""Giving an agent a prompt: never over a dialog or a draft, once, and confirmed by the turn that follows."""

import asyncio
import contextlib
import time

from callboard.core import evidence as ev
from callboard.core.model import Delivery
from callboard.errors import Refusal
from callboard.sessions.lookout import BRACKETED_PASTE
from callboard.sessions.session import LiveSession

TRIES = 3
# In seconds.
ECHO_PATIENCE = 3
TURN_PATIENCE = 10
SLOW_TURN_PATIENCE = 30
COMMAND_BEGINS_WITHIN = 1
COMMAND_PATIENCE = 3
NOTICE_PATIENCE = 15


def obstacle(session: LiveSession) -> Refusal | None:
    """Why a prompt can't be typed now."""
    tracker, name = session.tracker, session.name
    if tracker.exited:
        return Refusal("ended", f"Session {name} has ended.")
    if shows_dialog(session):
        return Refusal(
            "dialog_open", f"Session {name} waits for an answer. Answer it first: see `callboard asks`."
        )
    if tracker.look.draft:
        return Refusal("draft", f"Session {name} has a draft in its input box. Send or clear that first.")
    if tracker.in_turn:
        return Refusal("busy", f"Session {name} is in a turn. Wait for its end, or use --queue.")
    no_box = tracker.has_input_box and tracker.look.draft is None
    if tracker.starting or no_box or (tracker.has_rules and tracker.phase is None):
        return Refusal(
            "not_ready", f"Session {name} shows no place for a prompt. Attach to see what it shows."
        )
    return None


def shows_dialog(session: LiveSession) -> bool:
    """Also one that is not an ask yet."""
    tracker = session.tracker
    return bool(tracker.state == "asks" or tracker.look.dialog or tracker.asks.waits)


def require_one_piece(session: LiveSession, text: str) -> None:
    if "\n" in text and not session.terminal.screen.mode(BRACKETED_PASTE):
        cause = "takes no pastes, so a second line could answer whatever it asks next"
        raise Refusal("bad_text", f"Session {session.name} {cause}. Give it one line.")


async def submit(session: LiveSession, text: str, guest: str | None = None) -> tuple[Delivery, int]:
    """Returns the delivery and the turn that the prompt is. One for a guest never goes to its shell."""
    async with session.keyboard:
        prompt = _Prompt(session, text, guest)
        return "confirmed" if await prompt.deliver() else "unconfirmed", session.tracker.turn


class _Prompt:
    def __init__(self, session: LiveSession, text: str, guest: str | None) -> None:
        self._session, self._tracker, self._text, self._guest = session, session.tracker, text, guest
        # How things stood as it was typed.
        self._turn = self._tracker.turn
        self._at_enter = ev.Looked()

    async def deliver(self) -> bool:
        """Whether it was taken. It is typed again only when the harness itself says that it lost it."""
        if not await self._type():
            return False
        for retries_left in reversed(range(TRIES)):
            await self._await_verdict()
            if not (retries_left and self._is_lost() and await self._type_again()):
                break
        is_taken = self._is_taken()
        if is_taken and self._text.startswith("/"):
            await self._let_command_run()
        if self._tracker.turn > self._turn:
            self._session.observe(ev.Learned(request=self._text))
        return is_taken

    async def _type(self) -> bool:
        """Whether Enter was pressed. Raises a Refusal if nothing was typed."""
        session, tracker = self._session, self._tracker
        with session.terminal.holding_keys(at_dialog=False):
            await let_typing_land(session)
            await session.look_before_typing()
            if self._has_agent_left():
                raise Refusal("agent_left", f"The agent in session {session.name} has exited.")
            if not self._is_still_in_box():
                await self._paste()
            if shows_dialog(session) or self._has_agent_left():
                # Enter would answer it, or run the prompt as a command.
                return False
            self._at_enter = tracker.look
            session.write(session.harness.prompt_keys(self._text).submit)
        return True

    async def _paste(self) -> None:
        session, tracker = self._session, self._tracker
        if refusal := obstacle(session):
            raise refusal
        if tracker.phase is not None:
            require_one_piece(session, self._text)
        self._turn = tracker.turn
        keys = session.harness.prompt_keys(self._text)
        await session.harness.press(keys.before)
        session.paste(keys.paste)
        if tracker.has_input_box:
            # A busy program reads the paste late, and only then starts to take Enter for a part of it.
            await session.until(lambda: tracker.look.draft or shows_dialog(session), ECHO_PATIENCE)
        await asyncio.sleep(session.harness.spec.paste_pause)
        await session.look_before_typing()

    async def _type_again(self) -> bool:
        tracker = self._tracker
        # While the notice shows, that of a second loss could not be told from it.
        has_cleared = await self._session.until(
            lambda: not tracker.look.prompt_lost or self._is_taken() or tracker.exited, NOTICE_PATIENCE
        )
        with contextlib.suppress(Refusal):
            return has_cleared and not self._is_taken() and await self._type()
        return False

    async def _await_verdict(self) -> None:
        session, tracker = self._session, self._tracker

        def is_settled() -> bool:
            return self._is_taken() or self._is_lost() or tracker.exited

        if tracker.phase is not None or tracker.has_rules:
            await session.until(is_settled, TURN_PATIENCE)
        if self._at_enter.draft and "events" in tracker.phases:
            # A stream misses no turn: this one may just be slow to begin.
            await session.until(is_settled, SLOW_TURN_PATIENCE)

    async def _let_command_run(self) -> None:
        """A harness may hide its input box a moment after a slash command, and drop what is pasted then."""
        session, tracker = self._session, self._tracker

        def has_moved_on() -> bool:
            return tracker.exited or tracker.turn > self._turn or shows_dialog(session)

        await session.until(lambda: tracker.look.draft is None or has_moved_on(), COMMAND_BEGINS_WITHIN)
        await session.until(lambda: tracker.look.draft is not None or has_moved_on(), COMMAND_PATIENCE)

    def _is_taken(self) -> bool:
        # A slash command may start no turn. It is taken when it leaves the input box.
        # So is a prompt that leads to a dialog before the screen was seen at work.
        has_left = bool(self._at_enter.draft) and not self._tracker.look.draft
        needs_no_turn = self._text.startswith("/") or shows_dialog(self._session)
        return self._tracker.turn > self._turn or (has_left and needs_no_turn)

    def _is_lost(self) -> bool:
        return self._tracker.look.prompt_lost and not self._at_enter.prompt_lost and not self._is_taken()

    def _is_still_in_box(self) -> bool:
        return bool(self._at_enter.draft) and self._tracker.look.draft == self._at_enter.draft

    def _has_agent_left(self) -> bool:
        return self._guest not in (None, self._session.record.guest)


async def let_typing_land(session: LiveSession) -> None:
    """What someone typed a moment ago may not be on the screen yet."""
    if (pause := session.terminal.typed_at + session.harness.spec.typing_guard - time.monotonic()) > 0:
        await asyncio.sleep(pause)
