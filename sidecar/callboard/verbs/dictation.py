"""Each connection has one recording at most, which ends with it."""

from typing import Annotated

from callboard.calls.params import Done, Environment, Nothing, Params, about
from callboard.calls.verb import Call, Client, Verb
from callboard.core.wire import Wire
from callboard.errors import Refusal
from callboard.media.dictation import Recording, Tools, find_tools

_recordings: dict[Client, Recording | None] = {}


class DictationParams(Params, kw_only=True):
    env: Environment


class DictationStatus(Wire, kw_only=True):
    available: bool
    reason: Annotated[str, about("What is missing.")] = ""


class Dictated(Wire, kw_only=True):
    text: Annotated[str, about("Empty if no words were heard.")]


@Verb("dictation/status", "person", changes=False, for_views=True)
async def dictation_status(call: Call, params: DictationParams) -> DictationStatus:
    """Say whether this machine has ffmpeg, whisper-cli and a model for it."""
    try:
        _equipment(call, params)
    except Refusal as refusal:
        return DictationStatus(available=False, reason=str(refusal))
    return DictationStatus(available=True)


@Verb("dictation/start", "person", for_views=True)
async def dictation_start(call: Call, params: DictationParams) -> Done:
    """Record from this machine's microphone, for five minutes at most. It returns once sound comes in."""
    gear, client = _equipment(call, params), call.client
    if client not in _recordings:
        client.on_close(lambda: _cancel(_recordings.pop(client)))
    _cancel(_recordings.get(client))
    recording = _recordings[client] = Recording(gear)
    try:
        await recording.listening()
    except BaseException:
        recording.cancel()
        raise
    return Done()


@Verb("dictation/stop", "person", quiet=True, for_views=True)
async def dictation_stop(call: Call, params: Nothing) -> Dictated:
    """End the recording, and give its words. The sound is not kept."""
    if not (recording := _recordings.get(call.client)):
        raise Refusal("not_recording", "Nothing is being recorded. Call `dictation/start` first.")
    try:
        return Dictated(text=await recording.words())
    finally:
        _forget(call.client, recording)


@Verb("dictation/cancel", "person", repeatable=True, quiet=True, for_views=True)
async def dictation_cancel(call: Call, params: Nothing) -> Done:
    """Throw the recording away, if there is one."""
    if recording := _recordings.get(call.client):
        _forget(call.client, recording)
    return Done()


def _equipment(call: Call, params: DictationParams) -> Tools:
    board = call.board
    board.settings.refresh()
    return find_tools(board.settings.config.dictation, board.home.config.parent, params.env)


def _forget(client: Client, recording: Recording) -> None:
    recording.cancel()
    if _recordings.get(client) is recording:
        _recordings[client] = None


def _cancel(recording: Recording | None) -> None:
    if recording:
        recording.cancel()
