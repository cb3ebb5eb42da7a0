"""OpenCode. Its own server tells of everything and takes the answers; without that, there is its screen."""

import contextlib
import logging
import re
from dataclasses import replace
from functools import cached_property

from callboard.core.answers import Answer
from callboard.core.asks import OpenAsk
from callboard.core.evidence import Closed, Learned, Looked, Need
from callboard.harnesses import flags, pointing, rules
from callboard.harnesses.base import Harness, Launch, Link, PromptKeys
from callboard.harnesses.opencode import asks, instructions, keys, launching, popups, screen, server, stream
from callboard.harnesses.opencode.mirror import Mirror
from callboard.harnesses.spec import Spec

log = logging.getLogger(__name__)

# Seconds for a dialog to turn its page.
PAGE_PATIENCE = 3

_NEW_CONVERSATION = "┃  Ask anything…"
# A command of its interface, which is run from the list of suggestions.
_LONE_COMMAND = re.compile(r"/\S+")
# What the usual keys mean in a pop-up's list. Those for buttons are fixed.
_IN_A_LIST = {pointing.UP: keys.PREVIOUS, pointing.DOWN: keys.NEXT, "\r": keys.SELECT}
_ON_BUTTONS = {pointing.UP: "\x1b[D", pointing.DOWN: "\x1b[C"}
_TWO_ESCAPES = "\x1b\x1b"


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
        # The list that is being answered, as its card has it.
        self._list: Need | None = None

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
        if self._list and look.dialog:
            look.dialog = popups.as_first_seen(self._list, look.dialog)
        return look

    @cached_property
    def _keys(self) -> keys.Keys:
        """Not read at launch, because its start moves key settings from their older place."""
        process = self.link.record.process
        return keys.Keys.of_process(self.link.job or (process.pid if process else None))

    def prompt_keys(self, text: str) -> PromptKeys:
        usual = super().prompt_keys(text)
        action = keys.RUN_COMMAND if _LONE_COMMAND.fullmatch(usual.paste) else keys.SUBMIT
        return replace(usual, submit=self._keys.for_action(action))

    def as_bound(self, usual: str, /) -> str:
        dialog = self.link.record.tracker.look.dialog
        if usual == _TWO_ESCAPES:
            return self._keys.for_action(keys.INTERRUPT) * 2
        if dialog and dialog.memo == popups.LIST and usual in _IN_A_LIST:
            toggles = usual == "\r" and dialog.text == "MCPs"
            return self._keys.for_action(keys.TOGGLE_SERVER if toggles else _IN_A_LIST[usual])
        return _ON_BUTTONS.get(usual, usual) if dialog and dialog.memo == popups.BUTTONS else usual

    async def deliver(self, ask: OpenAsk, answer: Answer) -> str | None:
        if ask.need.memo == popups.LIST:
            return await self._pick_from_list(ask, answer)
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

    async def _pick_from_list(self, ask: OpenAsk, answer: Answer) -> str | None:
        self._list = ask.need
        try:
            afterwards = await super().deliver(ask, answer)
            await self.link.until(lambda: ask.key not in self.link.record.tracker.asks.open, PAGE_PATIENCE)
            return afterwards
        finally:
            self._list = None

    async def _deliver_on_screen(self, ask: OpenAsk, answer: Answer) -> str | None:
        """Both pages of a permission are one ask."""
        if ask.need.kind != "permission" or answer.picked == "allow" or screen.is_second_page(ask.need):
            return await super().deliver(ask, answer)
        still_open = self.link.record.tracker.asks.open
        self._first_page = ask.need
        try:
            afterwards = await super().deliver(ask, answer)
            await self.link.until(lambda: self._second_page or ask.key not in still_open, PAGE_PATIENCE)
            if (
                (page := self._second_page)
                and answer.picked in page.keys
                and page.pointer in ("", answer.picked)
            ):
                await self.press("\r")
                await self.link.until(lambda: ask.key not in still_open, PAGE_PATIENCE)
            return afterwards
        finally:
            self._first_page = self._second_page = None


HARNESS = OpenCode
