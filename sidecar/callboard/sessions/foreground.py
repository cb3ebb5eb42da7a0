"""Who has the terminal of a shell or a plain program: itself, a job, or a harness that was typed into it."""

import logging
from typing import Protocol

from callboard.core import status_report
from callboard.core.evidence import ReporterGone
from callboard.core.record import Record
from callboard.sessions.publisher import Publisher
from callboard.sessions.screen_watcher import WatchedSession
from callboard.sessions.settings import LiveSettings
from callboard.system import marks
from callboard.terminal import processes

log = logging.getLogger(__name__)


class Session(WatchedSession, Protocol):
    @property
    def mark(self) -> int: ...
    def hand_over(self, argv: list[str]) -> None: ...


class Foreground:
    def __init__(
        self, record: Record, settings: LiveSettings, publisher: Publisher, session: Session
    ) -> None:
        self._record, self._settings, self._publisher, self._session = record, settings, publisher, session
        # The job that has the terminal, and the one that last reported. None is the program itself.
        self.job: int | None = None
        self._reporter: int | None = None

    def note_report(self, pid: int | None = None) -> None:
        """A command typed at the shell that reports by a verb speaks for the shell, and not for itself."""
        self._reporter = None if self.job == pid else self.job

    def take_report(self, body: bytes) -> None:
        try:
            report = status_report.parse(body)
        except ValueError as error:
            log.warning("Session %s: dropped a status report, because %s.", self._record.id, error)
        else:
            self._session.driver.on_report(report)

    def take_report_from(self, pid: int | None, report: status_report.Report) -> None:
        """The report came by a verb, from this process."""
        self.note_report(pid)
        self._session.driver.on_report(report)

    def take_folder_of(self, pid: int) -> None:
        self._record.foreground.cwd = processes.folder(pid) or self._record.cwd
        self._publisher.changed()

    def update(self) -> None:
        session, record = self._session, self._record
        pty, catalogue, process = session.terminal.pty, self._settings.catalogue, record.lifetime.process
        if pty is None or process is None or catalogue.get(record.launch.harness).spec.has_rules:
            return
        group = pty.foreground() or process.pid
        before, self.job = self.job, None if group == process.pid else group
        if self.job != before:
            self._publisher.publish_soon()
        elif record.foreground.guest:
            return
        guest = catalogue.recognise(processes.command_line(group))
        if (guest_id := guest[0].id if guest else None) != record.foreground.guest:
            record.foreground.guest, self._reporter = guest_id, None
            if guest:
                self.take_folder_of(group)
                for pid in (group, *processes.descendants(group)):
                    marks.put(pid, session.mark)
            session.hand_over(guest[1] if guest else [])
        elif self._reporter not in (None, self.job) and record.state.name in ("working", "asks"):
            # The job that said so is gone, and an answer would be typed at the shell.
            self._reporter = None
            session.observe(ReporterGone())
