"""Listing, showing and following sessions."""

from typing import Annotated

from callboard.calls.params import Done, Nothing, OneSession, OnSession, Params, about
from callboard.calls.verb import Call, Group, Verb
from callboard.core.model import Session
from callboard.core.wire import Wire
from callboard.sources import routing
from callboard.sources.source import RemoteCall


class LsParams(Params, kw_only=True):
    all: Annotated[bool, about("List ended sessions too.")] = False


class LsResult(Wire, kw_only=True):
    sessions: list[Session]


@Verb("ls", "anyone", Group.SESSIONS, changes=False)
async def ls(call: Call, params: LsParams) -> LsResult:
    """List the sessions, those that need you first."""
    await routing.ready(call.parts)
    return LsResult(
        sessions=[row for row in call.board.feed.sessions() if params.all or row.state != "ended"]
    )


async def _remotely(call: Call, remote: RemoteCall) -> Wire:
    return OneSession(session=remote.session) if remote.session else await remote.send()


@Verb("show", "anyone", Group.SESSIONS, changes=False, remotely=_remotely)
async def show(call: Call, params: OnSession) -> OneSession:
    """Show one session."""
    return OneSession(session=call.board.row(call.session(params.session)))


@Verb("feed/watch", "anyone", Group.SCRIPTS, changes=False, repeatable=False, for_models=False)
async def feed_watch(call: Call, params: Nothing) -> Done:
    """Follow the feed: a reset with everything, and then each change, as `feed/event` notifications."""
    call.client.after_reply(call.client.watch_feed)
    return Done()
