"""The Leads of all projects."""

import hashlib
import os
import shutil

from callboard.core.feed import Feed
from callboard.core.listeners import Listeners
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.harnesses.catalogue import Harness
from callboard.harnesses.headless import drivers
from callboard.lead.confirmations import SCOPE, Confirmations
from callboard.lead.conversation_log import ConversationLog, LeadConversation
from callboard.lead.turn import Turn, TurnSetup
from callboard.projects.saved_projects import Project
from callboard.sessions import environment, launch
from callboard.sessions.provenance import LEAD_PREFIX
from callboard.sessions.settings import LiveSettings
from callboard.sources.source import Handlers, Operation, RemoteCall, Source
from callboard.store.database import Store
from callboard.system.home import Home


class Leads(Source):
    scope_prefix = SCOPE

    def __init__(self, feed: Feed, store: Store, home: Home, settings: LiveSettings) -> None:
        super().__init__()
        self._store, self._home, self._settings = store, home, settings
        self.confirmations = Confirmations(feed)
        self.listeners: Listeners[[LeadConversation]] = Listeners()
        # They are loaded now, since an update may delete their files.
        self._drivers = drivers()
        # By project.
        self._logs: dict[str, ConversationLog] = {}
        self._turns: dict[str, Turn] = {}

    def conversation_log(self, project: str) -> ConversationLog:
        if project not in self._logs:
            self._logs[project] = ConversationLog(self._store, project, self.listeners.tell)
        return self._logs[project]

    def turn(self, project: str) -> Turn:
        turn = self._turns.get(project)
        if turn is None or turn.over.done():
            raise Refusal("bad_token", "The Lead's turn is over.")
        return turn

    async def say(
        self, project: Project, text: str, given: dict[str, str], usual_args: dict[str, list[str]]
    ) -> None:
        setup = await self._setup(project, given, usual_args)
        if (conversation_log := self.conversation_log(project.id)).now.running:
            cure = "Wait for it, or end it with `callboard lead interrupt`."
            raise Refusal("busy", f"The Lead of {project.name} is in a turn.", hint=cure)
        self._turns[project.id] = Turn(self._home, conversation_log, setup, text)

    async def interrupt(self, project: str) -> None:
        """Returns once its process has gone."""
        while self.conversation_log(project).now.running:
            self._turns[project].end("You interrupted the turn.")
            await self._turns[project].gone()

    async def _setup(
        self, project: Project, given: dict[str, str], usual_args: dict[str, list[str]]
    ) -> TurnSetup:
        settings, cwd = self._settings, project.repositories[0]
        harness = self._harness()
        launch.require_folder(cwd)
        env = environment.inherited(given, settings.catalogue.markers, only=None) | {"PWD": cwd}
        if self._home.root is None:
            env.pop("CALLBOARD_HOME", None)
        name, *rest = harness.command(env)
        if (program := await environment.find_program(name, cwd, env)) is None:
            cure = await environment.cure_for_missing(name, harness, env)
            raise Refusal("not_installed", f"The Lead runs {harness.label}, and there is no {name!r}. {cure}")
        return TurnSetup(
            project=project,
            lead_id=LEAD_PREFIX + hashlib.sha256(os.fsencode(project.id)).hexdigest()[:8],
            label=harness.label,
            command=[program, *rest],
            driver=self._drivers[harness.id](),
            limits=settings.config.lead,
            env=env,
            usual_args=usual_args,
        )

    def _harness(self) -> Harness:
        settings = self._settings
        settings.refresh()
        name = settings.config.lead.harness or next(iter(self._drivers))
        cure = f"Set lead.harness to {' or '.join(self._drivers)}."
        harness = settings.catalogue.named(name, cure)
        if harness.id not in self._drivers:
            cause = "Callboard can't run it without tools of its own, which would act with no Confirm"
            raise Refusal("unsupported", f"{harness.label} can't be the Lead: {cause}. {cure}")
        return harness

    # As a part, and as the source of the cards that ask for Confirm

    async def run(self) -> None:
        # What a sidecar that was killed in a turn has left.
        for folder in [] if self._turns else (self._home.state / "lead").glob("*/"):
            shutil.rmtree(folder, ignore_errors=True)

    def is_needed(self) -> bool:
        return any(each.now.running for each in self._logs.values())

    def leave(self) -> None:
        for turn in self._turns.values():
            turn.conversation_log.save()

    def handlers(self) -> Handlers:
        return {Operation.ANSWER: self._answer}

    async def _answer(self, call: RemoteCall) -> Wire:
        """Only a person's call gets this far."""
        self.confirmations.answer(call.params.key, call.params.choice, call.params.text)
        return call.reply(delivery="confirmed")

    async def otherwise(self, call: RemoteCall) -> Wire:
        message = f"The Lead is no session, so `{call.verb}` doesn't apply. See `callboard lead --help`."
        raise Refusal("not_supported", message, plain="The Lead is no session, so that doesn't apply to it.")
