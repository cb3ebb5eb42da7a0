"""Any verb on a host: the call goes there in its terms, and the result comes back in ours."""

import contextlib
import os
import re
import time
from pathlib import PurePath
from typing import Any

from msgspec import structs

from callboard import __version__
from callboard.core.model import Session
from callboard.core.param_roles import ParamRole, fields_in, value_in, with_value
from callboard.core.wire import Wire
from callboard.errors import Refusal, in_seconds, unknown_session
from callboard.sources.hosts.peer import Lost, Peer
from callboard.sources.hosts.relay import Relay
from callboard.sources.hosts.remote import Remote
from callboard.sources.source import RemoteCall
from callboard.system.shells import home_in

# Seconds that a call waits for a link that is being made.
CONNECTING_TIMEOUT = 15
# After these a folder under our home is looked for under the host's.
NOT_THERE = ("no_folder", "unknown_project")


async def forward(remote: Remote, call: RemoteCall) -> Wire:
    params = await _in_its_terms(remote, call)
    try:
        if call.outlasts_link:
            result = await _wait_through_losses(remote, call, params)
        else:
            result = await _call_once(remote.live_peer(for_a_change=call.changes), call, params)
    except Refusal as refusal:
        raise refusal.reworded(lambda words: _with_our_ids(remote, words)) from None
    return _in_our_terms(remote, result)


async def attach(remote: Remote, call: RemoteCall) -> Wire:
    params = await _in_its_terms(remote, call)
    if call.session is None:
        remote.live_peer()
        raise unknown_session(f"There is no session {call.params.session!r}.")
    relay = Relay(remote, params)
    await relay.attach()
    call.switch_to_frames(relay.serve)
    return call.reply(session=call.session)


async def _in_its_terms(remote: Remote, call: RemoteCall) -> dict[str, Any]:
    await remote.until_settled(CONNECTING_TIMEOUT)
    params = with_value(call.params, ParamRole.SESSION, call.session.id) if call.session else call.params
    return remote.translation.outward(_with_whole_project_path(params))


def _with_whole_project_path(params: Wire) -> Wire:
    """`.` is the caller's folder here, of which the host knows nothing."""
    project = value_in(params, ParamRole.PROJECT) or ""
    here = value_in(params, ParamRole.FOLDER) or _environment(params).get("PWD")
    if not here or project.partition("/")[0] not in (".", ".."):
        return params
    return with_value(params, ParamRole.PROJECT, os.path.normpath(PurePath(here, project)))


def _environment(params: Wire) -> dict[str, str]:
    return value_in(params, ParamRole.ENVIRONMENT) or {}


async def _call_once(peer: Peer, call: RemoteCall, params: dict[str, Any]) -> Wire:
    try:
        try:
            return await _call(peer, call, params)
        except Refusal as refusal:
            moved = _under_its_home(call, params, peer.vitals.home)
            if refusal.code not in NOT_THERE or moved == params:
                raise
        return await _call(peer, call, moved)
    except Lost:
        cure = " Check what took effect." if call.changes else ""
        raise Refusal("link_lost", f"The link to {peer.host} went down before it replied.{cure}") from None


def _under_its_home(call: RemoteCall, params: dict[str, Any], theirs: str) -> dict[str, Any]:
    ours = home_in(_environment(call.params))
    paths = fields_in(call.params, ParamRole.FOLDER, ParamRole.PROJECT)
    folders = {name: PurePath(params.get(name) or "") for name in paths}
    return params | {
        name: str(theirs / folder.relative_to(ours))
        for name, folder in folders.items()
        if folder.is_relative_to(ours)
    }


async def _wait_through_losses(remote: Remote, call: RemoteCall, params: dict[str, Any]) -> Wire:
    timeout, began, lost = value_in(call.params, ParamRole.TIMEOUT), time.monotonic(), None
    fields = fields_in(call.params, ParamRole.TIMEOUT)

    def left() -> float | None:
        return None if timeout is None else max(0, round(began + timeout - time.monotonic(), 1))

    while True:
        await remote.until_back(lost, left())
        if not remote.is_closed and (not remote.is_live or remote.peer is lost):
            raise Refusal("timeout", f"Gave up after {in_seconds(timeout)}. {remote.trouble or ''}".strip())
        lost = remote.live_peer(for_a_change=call.changes)
        shortened = {} if timeout is None else dict.fromkeys(fields, left())
        with contextlib.suppress(Lost):
            return await _call(lost, call, params | shortened)


async def _call(peer: Peer, call: RemoteCall, params: dict[str, Any]) -> Wire:
    if call.verb not in peer.verbs:
        raise peer.mismatch("old_callboard", f"that has no `{call.verb}`")
    try:
        return await peer.call(call.verb, params, call.result)
    except Refusal as refusal:
        if refusal.code == "bad_params" and peer.version != __version__:
            raise Refusal("bad_params", f"{refusal} It runs Callboard {peer.version}.") from None
        raise


def _with_our_ids(remote: Remote, message: str) -> str:
    """A refusal may spell out a command to run."""

    def ours(word: re.Match[str]) -> str:
        whole = remote.translation.ours(word[0])
        return whole if whole in remote.scope.sessions else word[0]

    return re.sub(r"(?<![\w:/-])\w+", ours, message)


def _in_our_terms(remote: Remote, result: Wire) -> Wire:
    scope = remote.scope

    def finished(value: Any) -> Any:
        if isinstance(value, Session):
            return scope.finished(value, scope.asks_of(value.id))
        return [finished(each) for each in value] if isinstance(value, list) else value

    fields = structs.asdict(remote.translation.inward(result))
    return structs.replace(result, **{name: finished(value) for name, value in fields.items()})
