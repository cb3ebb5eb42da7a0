"""Actions that wait for Confirm. They are asks on the feed, so every client shows them like any other."""

import asyncio
import secrets
import time
from dataclasses import dataclass

from callboard.core.answers import fitted
from callboard.core.asks import stale_ask
from callboard.core.card import draft_card
from callboard.core.evidence import AskContent
from callboard.core.feed import Feed
from callboard.core.model import Ask, Choice, Resolution, Session
from callboard.core.order import ask_order, moment
from callboard.core.place import Place
from callboard.core.rows import without_terminal
from callboard.errors import Refusal
from callboard.lead.conversation_log import LeadEntry
from callboard.lead.preview import Preview
from callboard.lead.turn import Turn, TurnSetup

SCOPE = "lead"
_CHOICES = [Choice(id="confirm", label="Confirm"), Choice(id="decline", label="Decline")]


@dataclass(frozen=True, slots=True)
class _Open:
    ask: Ask
    row: Session
    is_confirmed: asyncio.Future[bool]


class Confirmations:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._open: dict[str, _Open] = {}

    async def until_confirmed(self, turn: Turn, place: Place, preview: Preview) -> LeadEntry:
        """Returns the action, which the caller must now run and settle. In any other case it refuses."""
        # Before the ask has its time: what is older than its scope is no news, and nobody is notified.
        self._feed.scope(SCOPE)
        conversation_log, ask = turn.conversation_log, _ask(turn.setup, preview)
        decision: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._open[ask.key] = _Open(ask, _row(turn.setup, place, self._feed.host, ask), decision)
        self._publish(ask.session_id, {})
        action = conversation_log.add(
            "action", preview.title, detail=ask.detail, state="pending", key=ask.key
        )
        try:
            either: list[asyncio.Future[bool] | asyncio.Future[str | None]] = [decision, turn.over]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            conversation_log.settle(action, "expired")
            raise
        finally:
            self._close(ask.key, "ended")
        if not decision.done():
            conversation_log.settle(action, "expired")
            raise Refusal("expired", "The turn ended before anyone confirmed this. Nothing was done.")
        if not decision.result():
            conversation_log.settle(action, "declined")
            raise Refusal("declined", "The person declined this. Nothing was done.")
        conversation_log.settle(action, "running")
        return action

    def answer(self, key: str, choice: list[str], text: str) -> None:
        if key not in self._open:
            raise stale_ask(key)
        given = fitted(AskContent(kind="permission", text="", choices=_CHOICES), choice, text, {})
        self._open[key].is_confirmed.set_result(given.picked == "confirm")
        self._close(key, "answered")

    def _close(self, key: str, resolution: Resolution) -> None:
        if closed := self._open.pop(key, None):
            self._publish(closed.ask.session_id, {key: resolution}, closed.row)

    def _publish(self, lead_id: str, resolutions: dict[str, Resolution], last: Session | None = None) -> None:
        """A Lead has a card only while it asks."""
        scope = self._feed.scope(SCOPE)
        if own := [each for each in self._open.values() if each.ask.session_id == lead_id]:
            scope.put(own[0].row, [each.ask for each in own], resolutions)
        elif last:
            scope.put(last, [], resolutions)
            scope.remove(lead_id)


def _ask(setup: TurnSetup, preview: Preview) -> Ask:
    key, now = f"{setup.lead_id}-{secrets.token_hex(4)}", time.time()
    return Ask(
        key=key,
        session_id=setup.lead_id,
        kind="permission",
        urgency="high",
        opened_at=moment(now),
        text=f"Run {preview.title}?",
        # Warnings come first, since a card shows only the top.
        detail="\n".join([*(f"! {warning}" for warning in preview.warnings), preview.detail]).strip(),
        detail_format="command",
        choices=_CHOICES,
        order=ask_order("high", now, "permission", key),
    )


def _row(setup: TurnSetup, place: Place, host: str, ask: Ask) -> Session:
    return without_terminal(
        id=setup.lead_id,
        title=f"Lead of {setup.project.name}",
        host=host,
        cwd=setup.cwd,
        state="asks",
        since=ask.opened_at,
        card=draft_card(mark="◆", line=ask.text, harness_label="Lead"),
        place=place,
    )
