"""Starting a session, and starting it again."""

import asyncio
import hashlib
import os
import secrets
import shutil
import time
from pathlib import Path

import msgspec

from callboard.core import evidence as ev
from callboard.core.asks import Asks
from callboard.core.record import Queued, Record
from callboard.core.text import is_unicode, one_line
from callboard.core.tracker import Tracker
from callboard.errors import Refusal
from callboard.harnesses.base import Launch
from callboard.harnesses.versions import version_of
from callboard.launcher import is_newer
from callboard.sessions import environment
from callboard.sessions.board import Board, new_key_prefix
from callboard.sessions.session import LiveSession
from callboard.sessions.tasks import in_background
from callboard.terminal import processes

# A program without rules can't show us that it is ready for its first prompt, so it gets this long.
BLIND_START = 1.5


def token_hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def new_id(board: Board) -> str:
    while (session_id := secrets.token_hex(4)) in board.sessions:
        pass
    return session_id


def new_tracker(session_id: str) -> Tracker:
    return Tracker(asks=Asks(key_prefix=new_key_prefix(session_id)))


async def start(
    board: Board, record: Record, env: dict[str, str], *, prompt: str | None = None, resume: bool = False
) -> LiveSession:
    board.settings.refresh()
    _check(board, record)
    session = board.launching[record.id] = LiveSession(board, record)
    try:
        argv, env = await _prepare(board, session, env, resume=resume)
        spec = session.kind.spec
        if prompt:
            not_before = 0 if spec.has_rules else time.time() + BLIND_START
            record.queue.append(Queued(text=prompt, not_before=not_before))
            session.observe(ev.FirstPrompt(pending=True))
        note = {"record": msgspec.to_builtins(record), "secrets": session.secrets}
        held = await board.keeper.spawn(record.id, argv, env, record.cwd, (record.cols, record.rows), note)
    except BaseException:
        session.discard()
        raise
    finally:
        del board.launching[record.id]
    if resume:
        shutil.rmtree(board.home.journals / record.id, ignore_errors=True)
    board.add(session, held)
    in_background(_check_version(session, argv[0], env))
    return session


async def restore(board: Board, ended: LiveSession, env: dict[str, str]) -> LiveSession:
    """Run an ended session again under the same id, in its conversation if it has one."""
    old = ended.record
    if not ended.tracker.exited or board.sessions.get(old.id) is not ended or old.id in board.launching:
        raise Refusal("running", f"Session {ended.name} is already running.")
    if old.process and processes.identify(old.process.pid) == old.process:
        # It outlived its terminal, and two of it must not run.
        board.launching[old.id] = ended
        try:
            await asyncio.to_thread(processes.end_trees, {old.id: old.process})
        finally:
            del board.launching[old.id]
    board.keeper.release(old.id)
    unsent = one_line(" · ".join(prompt.text for prompt in old.queue), 1000)
    tracker = new_tracker(old.id)
    if not old.guest:
        tracker.facts, tracker.turn = msgspec.structs.replace(old.tracker.facts), old.tracker.turn
    record = msgspec.structs.replace(
        old,
        guest=None,
        process=None,
        started_at=time.time(),
        queue=[],
        stopped=False,
        restorable=False,
        warnings={"prompt": f"These were queued, and never sent: {unsent}"} if unsent else {},
        memo={},
        tracked_to=0,
        tracker=tracker,
    )
    for name in ended.launched_as.spec.account:
        env = {key: value for key, value in env.items() if key != name}
    pinned = old.pinned if ended.launched_as.driver.is_shell else None
    return await start(board, record, env | old.account, prompt=pinned, resume=True)


def _check(board: Board, record: Record) -> None:
    settings = board.settings
    if record.harness is not None and record.harness not in settings.catalogue.kinds:
        cure = settings.error or "For another program, put its command after `--`."
        known = ", ".join(settings.catalogue.kinds)
        raise Refusal("unknown_harness", f"There is no harness {record.harness!r}, only {known}. {cure}")
    if not Path(record.cwd).is_absolute() or not os.path.isdir(record.cwd):  # noqa: PTH112  (never raises)
        raise Refusal(
            "no_folder", f"There is no folder {record.cwd!r}. Give the whole path of one that exists."
        )
    others = [*board.live(), *board.launching.values()]
    limits = settings.config.sessions
    if len(others) >= limits.max_live:
        message = (
            f"The limit of {limits.max_live} live sessions is reached. Stop one, or raise sessions.max_live."
        )
        raise Refusal("too_many_sessions", message)
    siblings = sum(other.record.parent_id == record.parent_id for other in others)
    if not record.by_person and siblings >= limits.max_children:
        message = (
            f"An agent may run {limits.max_children} sessions. Stop one, or raise sessions.max_children."
        )
        raise Refusal("too_many_sessions", message)
    if record.name and any(other.record.name == record.name for other in others):
        raise Refusal(
            "name_taken", f"A running session is already named {record.name!r}. Choose another name."
        )


async def _prepare(
    board: Board, session: LiveSession, given: dict[str, str], *, resume: bool
) -> tuple[list[str], dict[str, str]]:
    record, kind, facts = session.record, session.kind, session.tracker.facts
    only = [*record.keep_env, *record.account] if record.clean_env else None
    env = environment.inherited(given, board.settings.catalogue.markers, only=only)
    command, args = (kind.command(env), record.args) if record.harness else (record.args, [])
    executable = await environment.find_program(command[0], record.cwd, env)
    if executable is None:
        cure = f"Install it with `{kind.spec.install}`." if kind.spec.install else "Check its name and path."
        raise Refusal("not_installed", f"Can't find a program {command[0]!r} to run. {cure}")

    token = f"{record.id}.{board.home.tag}.{secrets.token_urlsafe(24)}"
    record.token_hash = token_hash(token)
    record.account = {name: env[name] for name in kind.spec.account if name in env}
    if garbled := [name for name, value in record.account.items() if not is_unicode(value)]:
        raise Refusal("bad_text", f"{garbled[0]} is not UTF-8, so it can't be stored. Rename that folder.")
    env |= {"CALLBOARD_SESSION_ID": record.id, "CALLBOARD_TOKEN": token, "PWD": record.cwd}
    if board.home.root:
        env["CALLBOARD_HOME"] = str(board.home.root)

    session.apply_settings()
    session.observe(ev.Replaced(has_rules=kind.spec.has_rules, has_input_box=kind.spec.input_box is not None))
    session.observe(ev.Learned(skips_approvals=kind.skips_approvals([*command, *args])))
    conversation = facts.conversation_id if resume and facts.resumable else None
    launch = Launch(
        board.home, session.harness.resume_args(args, conversation) if resume else args, env, conversation
    )
    try:
        session.harness.launch(launch)
    except OSError as error:
        session.warn("launch", f"It runs without its hooks, which could not be set up: {error.strerror}.")
    return [executable, *command[1:], *launch.ours, *launch.args], launch.env


async def _check_version(session: LiveSession, executable: str, env: dict[str, str]) -> None:
    kind = session.kind
    version = await version_of(kind.spec, executable, env)
    if version and kind.spec.tested and is_newer(version, kind.spec.tested):
        message = f"{kind.label} {version} is newer than {kind.spec.tested}, the last one tested."
        session.warn("version", f"{message} Some asks may show without their choices.")
