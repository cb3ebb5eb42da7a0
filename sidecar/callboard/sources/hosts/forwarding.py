"""Any verb on a host: the call goes there in its terms, and the result comes back in ours."""

import os
import re
import time
from pathlib import PurePath
from typing import Any

from msgspec import structs

from callboard import __version__
from callboard.core.model import Session
from callboard.core.wire import Wire
from callboard.errors import Refusal, unknown_session
from callboard.sources.hosts.peer import Lost, Peer
from callboard.sources.hosts.relay import Relay
from callboard.sources.hosts.remote import Remote
from callboard.sources.source import Errand

# Seconds that a call waits for a link that is being made.
CONNECTING_PATIENCE = 15
# After these a folder under our home is looked for under the host's.
NOT_THERE = ("no_folder", "unknown_project")


async def forward(remote: Remote, errand: Errand, home: str) -> Wire:
    """`home` is the user's on this machine."""
    await remote.until_settled(CONNECTING_PATIENCE)
    params = remote.translation.outward(errand.params)
    if errand.session and "session" in params:
        params["session"] = remote.translation.theirs(errand.session.id)
        if errand.verb in ("fork", "resume"):
            # It keeps its own arguments, so an older host need not refuse these.
            params.pop("usualArgs", None)
    if project := _whole_path_of_project(errand.params):
        params["project"] = project
    if errand.verb == "attach":
        return await _attach(remote, errand, params)
    try:
        # These two are safe to ask again.
        if errand.verb == "wait" or (errand.verb == "ask" and params.get("wait") and params.get("id")):
            result = await _wait_through_losses(remote, errand, params)
        else:
            result = await _call_once(remote.live_peer(), errand, params, home)
    except Refusal as refusal:
        raise refusal.reworded(lambda words: _with_our_ids(remote, words)) from None
    return _in_our_terms(remote, result, params)


def _whole_path_of_project(params: Any) -> str | None:
    """`.` is the caller's folder here, of which the host knows nothing."""
    project = getattr(params, "project", None) or ""
    if project.partition("/")[0] not in (".", ".."):
        return None
    here = params.cwd or getattr(params, "env", {}).get("PWD")
    return os.path.normpath(PurePath(here, project)) if here else None


async def _attach(remote: Remote, errand: Errand, params: dict[str, Any]) -> Wire:
    if errand.session is None:
        remote.live_peer()
        raise unknown_session(f"There is no session {errand.params.session!r}.")
    relay = Relay(remote, params)
    await relay.attach()
    errand.switch_to_frames(relay.serve)
    return errand.reply(session=errand.session)


async def _call_once(peer: Peer, errand: Errand, params: dict[str, Any], home: str) -> Wire:
    try:
        try:
            return await _call(peer, errand, params)
        except Refusal as refusal:
            moved = _under_its_home(params, home, peer.vitals.home)
            if refusal.code not in NOT_THERE or moved == params:
                raise
        return await _call(peer, errand, moved)
    except Lost:
        if errand.verb == "answer":
            return errand.reply(delivery="unconfirmed")
        message = f"The link to {peer.host} went down before it replied. Check what took effect."
        raise Refusal("link_lost", message) from None


def _under_its_home(params: dict[str, Any], ours: str, theirs: str) -> dict[str, Any]:
    folders = {name: PurePath(params.get(name) or "") for name in ("cwd", "project")}
    return params | {
        name: str(theirs / folder.relative_to(ours))
        for name, folder in folders.items()
        if folder.is_relative_to(ours)
    }


async def _wait_through_losses(remote: Remote, errand: Errand, params: dict[str, Any]) -> Wire:
    timeout, began, lost = errand.params.timeout, time.monotonic(), None

    def left() -> float | None:
        return None if timeout is None else max(0, round(began + timeout - time.monotonic(), 1))

    while True:
        await remote.until_back(lost, left())
        if not remote.is_closed and (not remote.is_live or remote.peer is lost):
            raise Refusal("timeout", f"Gave up after {timeout:g} seconds. {remote.trouble or ''}".strip())
        lost = remote.live_peer()
        try:
            return await _call(lost, errand, params if timeout is None else params | {"timeout": left()})
        except Lost:
            continue


async def _call(peer: Peer, errand: Errand, params: dict[str, Any]) -> Wire:
    if errand.verb not in peer.verbs:
        raise peer.mismatch("old_callboard", f"that has no `{errand.verb}`")
    try:
        return await peer.call(errand.verb, params, errand.result)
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


def _in_our_terms(remote: Remote, result: Wire, params: dict[str, Any]) -> Wire:
    translation, scope = remote.translation, remote.scope

    def finished(value: Any) -> Any:
        if isinstance(value, Session):
            return scope.finished(value, scope.asks_of(value.id))
        return [finished(each) for each in value] if isinstance(value, list) else value

    translation.inward(result)
    for name in result.__struct_fields__:
        value = getattr(result, name)
        if name == "id" and value == params.get("session"):
            value = translation.ours(value)
        elif name == "failures":
            value = [structs.replace(each, id=translation.ours(each.id)) for each in value]
        setattr(result, name, finished(value))
    return result
