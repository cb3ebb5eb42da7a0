"""agents-cli can't reach a terminal of ours. It puts an answer or a prompt on the row, and we type it."""

import asyncio
import time

from callboard.core.answers import Answer
from callboard.core.asks import OpenAsk
from callboard.errors import Refusal
from callboard.sessions import answering, prompt_queue, prompts
from callboard.sessions.session import LiveSession
from callboard.sessions.tasks import in_background
from callboard.sources.agents_cli.asks import seconds_of
from callboard.sources.agents_cli.fleet import Agent
from callboard.sources.agents_cli.wire import TabDelivery
from callboard.store.database import RecentValues, Store

# In seconds. After this long, agents-cli has told the sender that it failed.
LIFETIME = 15
# Enter must not be taken for part of a paste.
ENTER_PAUSE = 0.1
ESCAPE = "\x1b"


class Deliveries:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._taken = RecentValues(store, "agents_cli.typed")

    def consider(self, session: LiveSession, agent: Agent) -> bool:
        """Whether it has text to type. That is once for each id, however many events carry it."""
        delivery = agent.row.delivery
        if not delivery or delivery.session_id != agent.row.session_id or self._taken.get(delivery.id):
            return False
        sent_at = (seconds_of(delivery.at) or 0) + agent.device.lag
        if time.time() > sent_at + LIFETIME:
            return False
        self._taken.set(delivery.id, session.id)
        in_background(_type(session, self._store, delivery, sent_at))
        return True


async def _type(session: LiveSession, store: Store, delivery: TabDelivery, sent_at: float) -> None:
    try:
        if session.state.has_rules:
            await _type_at_harness(session, store, delivery, sent_at)
        else:
            await _type_unseen(session, delivery)
    except Refusal as refusal:
        session.warn("agents-cli", f"Text from agents-cli was not typed. {refusal.plain}")
    else:
        session.warn("agents-cli", None)


async def _type_at_harness(session: LiveSession, store: Store, delivery: TabDelivery, sent_at: float) -> None:
    """We see its screen, so a key goes only to the dialog that it was meant for, and a prompt to none."""
    text = delivery.text
    async with session.keyboard:
        await prompts.let_typing_land(session)
        if text != ESCAPE:
            await session.keyboard.require_reaction()
        await session.screen_watcher.look_before_typing()
        ask = _dialog_meant(session, sent_at) if prompts.shows_dialog(session) else None
        if text == ESCAPE or (ask and len(text) == 1 and text.isdigit()):
            # The key picks by itself, and an Enter after it could approve the next dialog.
            session.keyboard.expect_reaction()
            session.terminal.type(text.encode())
            return
        if not (ask or delivery.enter):
            prompts.require_one_piece(session, text)
            session.keyboard.paste(text)
            return
    if ask is None:
        await prompt_queue.submit(session, text)
    elif ask.content.free_text:
        await answering.answer(session, store, ask.key, Answer(text=text))
    else:
        raise Refusal("dialog_open", "A dialog is open, and Enter would approve it.")


def _dialog_meant(session: LiveSession, sent_at: float) -> OpenAsk:
    asks = list(session.state.asks.open.values())
    if not asks or any(ask.opened_at > sent_at or ask.stage != "open" for ask in asks):
        raise Refusal("stale_ask", "The dialog has changed since it was sent.")
    return asks[0]


async def _type_unseen(session: LiveSession, delivery: TabDelivery) -> None:
    """Only agents-cli knows what this terminal shows."""
    text = delivery.text
    async with session.keyboard:
        if session.launched_as.driver.is_shell:
            session.look()
            if session.foreground.job is None:
                raise Refusal("not_ready", "The agent has left this shell, which would run the text.")
        with session.terminal.pausing_keys(at_dialog=False):
            prompts.require_one_piece(session, text)
            if text == ESCAPE or (len(text) == 1 and text.isprintable()):
                session.keyboard.write(text)
            else:
                session.keyboard.paste(text)
            if delivery.enter:
                await asyncio.sleep(ENTER_PAUSE)
                session.keyboard.write("\r")
