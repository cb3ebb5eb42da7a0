"""A harness that refuses a flag of ours starts again without it, in the same terminal and never `ended`."""

from dataclasses import dataclass

from callboard.errors import Refusal
from callboard.sessions import stopping
from callboard.sessions.session import LiveSession
from callboard.sessions.tasks import in_background
from callboard.terminal.keeper_client import KeeperClient


@dataclass(slots=True)
class SecondStart:
    """Kept only in memory, because no environment is stored."""

    keeper: KeeperClient
    session: LiveSession
    argv: list[str]
    env: dict[str, str]

    def begin_if_refused(self, exit_code: int | None) -> bool:
        session = self.session
        if not exit_code or session.record.lifetime.stopped or not session.state.starting:
            return False
        session.terminal.catch_up()
        argv = session.driver.without_refused(self.argv, session.terminal.screen.text(history=True))
        if argv != self.argv:
            self.argv = argv
            in_background(self._start(exit_code))
            return True
        return False

    async def _start(self, exit_code: int) -> None:
        session, record = self.session, self.session.record
        first = self.keeper.programs[record.id].pty
        self.keeper.release(record.id, leave_open=True)
        note = session.keeper_note()
        try:
            size = (record.terminal.cols, record.terminal.rows)
            held = await self.keeper.spawn(record.id, self.argv, self.env, record.cwd, size, note)
        except Refusal as refusal:
            session.warn("launch", refusal.plain)
            session.end(exit_code)
            first.close()
            return
        session.terminal.switch_to(held.pty)
        first.close()
        session.lifetime.note_process(held.pid)
        if record.lifetime.stopped:
            await stopping.stop(session)
