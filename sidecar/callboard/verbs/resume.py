"""Going on with a conversation."""

from dataclasses import replace
from typing import Annotated, cast

from msgspec import structs

from callboard.calls import starting
from callboard.calls.origins import Origin, OriginRef, find_origin, in_its_account, running
from callboard.calls.params import OneSession, SessionRef, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.evidence import Facts
from callboard.core.model import Session
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.sessions import launch
from callboard.sessions.session import LiveSession
from callboard.sessions.tasks import to_its_end
from callboard.sources.source import Operation, RemoteCall


class ResumeParams(starting.Launching, kw_only=True):
    session: OriginRef
    force: Annotated[bool, about("Start it even if it seems to run in another terminal.")] = False


class Resumed(Wire, kw_only=True):
    session: Session
    started: Annotated[bool, about("False if it was running already.")]


async def _remotely(call: Call, remote: RemoteCall) -> Wire:
    return await starting.with_its_own_args(remote).send()


RESUME = Verb(
    "resume",
    "person",
    Group.CONVERSATIONS,
    runs="at its transcript",
    remotely=_remotely,
    operation=Operation.RESUME,
    suggests="ended",
)


@RESUME
async def resume(call: Call, params: ResumeParams) -> Resumed:
    """Go on with a conversation, in its folder, harness and account. One that runs is not started twice."""
    starting.take_surroundings(call, params.env, params.theme)
    origin = await find_origin(call, params.session, to_resume=True)
    await call.parts.elsewhere.ready()
    return await to_its_end(go_on(call, origin, params, force=params.force))


async def go_on(call: Call, origin: Origin, params: starting.Launching, *, force: bool = False) -> Resumed:
    board = call.board
    async with launch.resuming(board):
        if origin.session:
            # It may have been restored meanwhile, under the same id.
            origin = Origin(board.sessions.find(origin.session.id), origin.conversation)
        if (row := running(call, origin)) and (row.id in board.sessions or not force):
            if own := board.sessions.get(row.id):
                own.lifetime.cancel_stop()
            return Resumed(session=board.row(own) if own else row, started=False)
        if origin.session and origin.record:
            session = await launch.restore(board, origin.session, params.env, size=(params.cols, params.rows))
        else:
            session = await _start_anew(call, origin, params)
    return Resumed(session=board.row(session), started=True)


async def _start_anew(call: Call, origin: Origin, params: starting.Launching) -> LiveSession:
    conversation = origin.saved()
    harness = launch.harness_named(call.board, conversation.harness)
    if not harness.spec.resume:
        raise Refusal(
            "unsupported",
            f"{harness.label} can't resume a conversation.",
            hint="It has no `resume` arguments. Use `callboard handoff`.",
        )
    launch.require_folder_of(conversation.id, conversation.cwd)
    record = starting.new_record(call, harness.id, conversation.cwd, (params.cols, params.rows))
    record.lifetime.args = harness.lasting_args(starting.usual_for(harness, params.usual_args), record.cwd)
    record.state.facts = Facts(
        conversation_id=conversation.id,
        resumable=True,
        title=conversation.title,
        request=conversation.request,
        last_words=conversation.last_words,
        model=conversation.model,
    )
    env = in_its_account(call, origin, record, harness, params.env)
    return await launch.start(call.board, record, env, opening=harness.resuming(conversation.id))


class ReopenParams(starting.Launching, kw_only=True):
    pass


@Verb("reopen", "person", Group.CONVERSATIONS)
async def reopen(call: Call, params: ReopenParams) -> Resumed:
    """Bring back the session that was closed last. Again, and the one before it comes back."""
    starting.take_surroundings(call, params.env, params.theme)
    await call.parts.elsewhere.ready()
    closed = [session for session in call.board.sessions.values() if _is_closed(call, session)]
    last = max(closed, key=_closed_at, default=None)
    if on_a_host := call.parts.hosts.closed_since(_closed_at(last) if last else 0):
        there = ResumeParams(session=on_a_host.id, **structs.asdict(params))
        if remote := await replace(call, verb=RESUME).remote(there):
            return cast(Resumed, await _remotely(call, remote))
    if last is None:
        raise Refusal(
            "nothing_closed", "No closed session is left.", hint="`callboard history` has older ones."
        )
    return await to_its_end(go_on(call, Origin(last, None), params))


def _closed_at(session: LiveSession) -> float:
    return session.lifetime.stops_at or session.state.since


def _is_closed(call: Call, session: LiveSession) -> bool:
    """A plain program may not be safe to run twice, and an agent's child was not the person's to close."""
    record = session.record
    if not session.state.exited:
        return session.lifetime.stops_at is not None
    may_run_again = record.launch.harness is not None or record.lifetime.pinned is not None
    return may_run_again and record.launch.by_person and not running(call, Origin(session, None))


class RelaunchParams(starting.Launching, kw_only=True):
    session: SessionRef
    force: Annotated[bool, about("Even if that cuts work short.")] = False


@Verb("relaunch", "person", Group.CONVERSATIONS)
async def relaunch(call: Call, params: RelaunchParams) -> OneSession:
    """Restart a session in place, with its id and conversation, to load an update or new settings."""
    starting.take_surroundings(call, params.env, params.theme)
    session = call.session(params.session)
    has_draft = not session.state.exited and session.look().draft
    if (session.is_busy or has_draft) and not params.force:
        what = "is at work" if session.is_busy else "has a draft in its input box"
        raise Refusal("busy", f"“{session.title}” {what}, which would be lost.", hint="Wait, or use --force.")
    again = await to_its_end(launch.relaunch(call.board, session, params.env, (params.cols, params.rows)))
    return OneSession(session=call.board.row(again))
