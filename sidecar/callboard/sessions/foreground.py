"""Who has the terminal of a shell or a plain program: itself, a job, or a harness that was typed into it."""

from typing import TYPE_CHECKING

from callboard.core.evidence import Reported
from callboard.core.status_report import Report
from callboard.harnesses.catalogue import Catalogue
from callboard.system import marks
from callboard.terminal import processes

if TYPE_CHECKING:
    from callboard.sessions.session import LiveSession


def notice_job(session: "LiveSession", catalogue: Catalogue) -> None:
    pty, record = session.terminal.pty, session.record
    if pty is None or record.process is None or session.launched_as.spec.has_rules:
        return
    group = pty.foreground() or record.process.pid
    before, session.job = session.job, None if group == record.process.pid else group
    if session.job != before:
        session.publish_soon()
    elif record.guest:
        return
    guest = catalogue.recognise(processes.command_line(group))
    if (guest_id := guest[0].id if guest else None) != record.guest:
        record.guest, record.memo, session.reporter = guest_id, {}, None
        if guest:
            record.cwd = processes.folder(group) or record.cwd
            for pid in (group, *processes.descendants(group)):
                marks.put(pid, session.mark)
        session.hand_over(guest[1] if guest else [])
    elif session.reporter not in (None, session.job) and session.state.name in ("working", "asks"):
        # The job that said so is gone, and an answer would be typed at the shell.
        session.reporter = None
        session.observe(Reported(report=Report(state="clear")))
