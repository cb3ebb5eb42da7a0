"""OpenCode. Its own server tells of everything and takes the answers; without that, there is its screen."""

import contextlib
import logging

from callboard.core.answers import Answer
from callboard.core.asks import OpenAsk
from callboard.core.evidence import Closed, Learned, Looked, Need
from callboard.harnesses import flags, rules
from callboard.harnesses.base import Harness, Launch, Link
from callboard.harnesses.opencode import asks, instructions, launching, screen, server, stream
from callboard.harnesses.opencode.mirror import Mirror
from callboard.harnesses.spec import Spec

log = logging.getLogger(__name__)

# Seconds for a dialog to turn its page.
PAGE_PATIENCE = 3

_NEW_CONVERSATION = "┃  Ask anything…"


class OpenCode(Harness):
    reports_details = True
    takes = frozenset({"prompt", "tools", "mcp"})
    instructions = instructions.add_all

    def __init__(self, spec: Spec, link: Link) -> None:
        super().__init__(spec, link)
        self._server = server.Server(link)
        self._mirror = Mirror(link, self._server)
        # The dialog that is being answered with keys, and its second page once that shows.
        self._first_page: Need | None = None
        self._second_page: Need | None = None

    def launch(self, launch: Launch) -> None:
        launching.give_role(self.spec, launch)
        self.link.secrets.update(server.turn_on(launch))
        if (chosen := flags.value(launch.args, "--session", "-s")) and not launch.has_flag("--fork"):
            self.link.observe(Learned(conversation_id=chosen, resumable=True))

    async def follow(self) -> None:
        if self._server.exists:
            await stream.follow(self.link, self._server, self._mirror)

    @property
    def _forks(self) -> bool:
        record = self.link.record
        return not record.tracker.turn and flags.has([*record.opening, *record.args], "--fork")

    def read(self, view: rules.View) -> Looked:
        look = screen.read(self.spec, view)
        tracker = self.link.record.tracker
        if self._server.exists and tracker.starting and not tracker.heard:
            # It isn't ready for a prompt before we listen, or its first turn could pass unheard.
            look.draft = look.draft or None
        if tracker.starting and self._forks and any(_NEW_CONVERSATION in line for line in view.lines):
            # It offers a new conversation until the fork is made, and a prompt would begin that.
            look.draft = None
        if "events" in tracker.phases:
            # The screen has these only cut short.
            look.topic, look.failure = "", None
        if self._first_page and look.dialog and screen.is_second_page(look.dialog):
            self._second_page, look.dialog = look.dialog, self._first_page
        return look

    async def deliver(self, ask: OpenAsk, answer: Answer) -> str | None:
        if ask.origin != "request":
            return await self._deliver_on_screen(ask, answer)
        route, reply = asks.reply(ask.need, answer)
        try:
            await self._server.post(
                route, ask.request_id, "reply", body=reply, directory=ask.need.memo["folder"]
            )
        except server.Unreachable as error:
            log.warning("Session %s: OpenCode did not confirm an answer: %s.", self.link.record.id, error)
            self.link.observe(Closed(key=ask.key, resolution="unconfirmed"))
            return None
        self._mirror.withdraw(ask.request_id)
        return answer.text if ask.need.kind == "plan" else None

    async def interrupt(self) -> None:
        """By its server where that is heard. Keys become a request of its interface, which may be lost."""
        if "events" in self.link.record.tracker.phases and (own := self._mirror.conversation):
            with contextlib.suppress(server.Unreachable):
                await self._server.post("session", own.id, "abort", body={}, directory=own.directory)
                return
        await super().interrupt()

    async def _deliver_on_screen(self, ask: OpenAsk, answer: Answer) -> str | None:
        """Both pages of a permission are one ask."""
        if ask.need.kind != "permission" or answer.picked == "allow" or screen.is_second_page(ask.need):
            return await super().deliver(ask, answer)
        still_open = self.link.record.tracker.asks.open
        self._first_page = ask.need
        try:
            afterwards = await super().deliver(ask, answer)
            await self.link.until(lambda: self._second_page or ask.key not in still_open, PAGE_PATIENCE)
            if self._second_page:
                await self.press(self._second_page.keys.get(answer.picked or "", ""))
                await self.link.until(lambda: ask.key not in still_open, PAGE_PATIENCE)
            return afterwards
        finally:
            self._first_page = self._second_page = None


HARNESS = OpenCode
