"""Who has the terminal of a shell or a plain program: itself, a job, or a harness that was typed into it."""

from typing import Protocol

from callboard.core.evidence import Evidence, ReporterGone
from callboard.core.record import Record
from callboard.harnesses.catalogue import Catalogue
from callboard.system import marks
from callboard.terminal import processes
from callboard.terminal.pty import Pty


class Session(Protocol):
    @property
    def mark(self) -> int: ...
    def hand_over(self, argv: list[str]) -> None: ...
    def observe(self, evidence: Evidence) -> None: ...
    def changed(self) -> None: ...
    def publish_soon(self) -> None: ...


class Foreground:
    def __init__(self, record: Record, session: Session) -> None:
        self._record, self._session = record, session
        # The job that has the terminal, and the one that last reported. None is the program itself.
        self.job: int | None = None
        self._reporter: int | None = None

    def note_report(self, pid: int | None = None) -> None:
        """A command typed at the shell that reports by a verb speaks for the shell, and not for itself."""
        self._reporter = None if self.job == pid else self.job

    def take_folder_of(self, pid: int) -> None:
        self._record.foreground.cwd = processes.folder(pid) or self._record.cwd
        self._session.changed()

    def update(self, pty: Pty | None, catalogue: Catalogue) -> None:
        session, record = self._session, self._record
        if (
            pty is None
            or record.lifetime.process is None
            or catalogue.get(record.launch.harness).spec.has_rules
        ):
            return
        group = pty.foreground() or record.lifetime.process.pid
        before, self.job = self.job, None if group == record.lifetime.process.pid else group
        if self.job != before:
            session.publish_soon()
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
