"""One `agents feed answer` for one gesture. When its outcome is unknown we check, and never send again."""

from collections.abc import Callable

from callboard.core.answers import Answer
from callboard.core.evidence import AskContent
from callboard.core.model import Delivery, Resolution
from callboard.core.text import one_line
from callboard.errors import Refusal
from callboard.sources.agents_cli import asks, commands, wire
from callboard.sources.agents_cli.fleet import Agent, ReceivedItem
from callboard.sources.agents_cli.program import Outcome, Program, upgrade_request
from callboard.sources.agents_cli.wire import Receipt
from callboard.store.database import RecentValues, Store

# Seconds. Its own deadline is 25.
TIMEOUT = 35

_CODES = {
    "stale": "stale_ask",
    "no_session": "stale_ask",
    "unverified": "not_answerable",
    "refused": "not_answerable",
    "unauthorized": "forbidden",
    "unknown_choice": "bad_answer",
    "empty_answer": "bad_answer",
}


class Answers:
    def __init__(self, program: Program, store: Store) -> None:
        self._program = program
        # By agents-cli's key: how the answer ended. It is `unconfirmed` from before it is sent.
        self._outcomes = RecentValues(store, "agents_cli.answers")
        self.under_way: set[str] = set()

    def waiting(self, agent: Agent) -> ReceivedItem | None:
        """Its attention item, if that needs a person."""
        received = agent.attention
        is_open = received and received.item.state in (None, "open") and not self.is_closed(received.item.key)
        return received if is_open else None

    def is_closed(self, key: str) -> bool:
        """The stream may go on listing it for a while."""
        return self._outcomes.get(key) in ("answered", "cleared")

    def resolution(self, key: str) -> Resolution:
        outcome = self._outcomes.get(key)
        if outcome == "answered" or key in self.under_way:
            return "answered"
        return "unconfirmed" if outcome == "unconfirmed" else "cleared"

    async def give(self, content: AskContent, given: Answer, changed: Callable[[], None]) -> Delivery:
        key, words = commands.word(content.memo["key"], "a key"), asks.answer_words(content, given)
        if key in self.under_way or self.is_closed(key):
            raise Refusal("stale_ask", "That ask has an answer already.", hint="See `callboard asks`.")
        self.under_way.add(key)
        changed()
        try:
            if self._outcomes.get(key) is None:
                return await self._send(key, words)
            landed = await self._check(key, None) == "confirmed"
            fate = "has arrived" if landed else "may have arrived. Look at its terminal"
            raise Refusal("stale_ask", f"This was not sent, because an earlier answer {fate}.")
        finally:
            self.under_way.discard(key)
            changed()

    async def _send(self, key: str, words: list[str]) -> Delivery:
        self._outcomes.set(key, "unconfirmed")
        try:
            outcome = await self._program.run("feed", "answer", key, *words, "--json", timeout=TIMEOUT)
        except Refusal:
            self._outcomes.set(key, None)
            raise
        receipt = receipt_in(outcome)
        if receipt.status == "delivered" and receipt.delivery == "receipt":
            self._outcomes.set(key, "answered")
            return "confirmed"
        if receipt.status == "already_answered":
            self._outcomes.set(key, "cleared")
            raise Refusal("stale_ask", f"Someone else answered first. {_reason(receipt)}".strip())
        if receipt.status == "failed":
            self._outcomes.set(key, None)
            code = _CODES.get(receipt.code or "", "not_delivered")
            raise Refusal(code, f"agents-cli did not deliver the answer: {_reason(receipt) or receipt.code}")
        if receipt.status is None and upgrade_request("feed answer", outcome.errors):
            self._outcomes.set(key, None)
            raise outcome.refusal("feed answer")
        return await self._check(key, receipt.attempt)

    async def _check(self, key: str, attempt: str | None) -> Delivery:
        which = ["--attempt", attempt] if attempt and attempt[0].isdigit() and attempt.isprintable() else []
        try:
            outcome = await self._program.run(
                "feed", "answer", key, "--check", *which, "--json", timeout=TIMEOUT
            )
        except Refusal:
            return "unconfirmed"
        receipt = receipt_in(outcome)
        if receipt.delivery == "receipt":
            self._outcomes.set(key, "answered")
            return "confirmed"
        # Any other failure is that of the check itself.
        if receipt.status == "failed" and receipt.code == "rail_failed":
            self._outcomes.set(key, None)
            raise Refusal(
                "not_delivered", f"No answer has arrived, so you can answer again. {_reason(receipt)}".strip()
            )
        return "unconfirmed"


def receipt_in(outcome: Outcome) -> Receipt:
    """Whatever the exit code, and whatever else was printed. It has no status if there is none."""
    output = b"\n" + outcome.output
    from_last_object = output[output.rfind(b"\n{") :]
    for text in (from_last_object, from_last_object.strip().partition(b"\n")[0]):
        if (receipt := wire.tolerantly(text, Receipt)) and receipt.status:
            return receipt
    return Receipt()


def _reason(receipt: Receipt) -> str:
    return one_line(receipt.reason or "", 300)
