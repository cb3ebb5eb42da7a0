"""Speech to text, on this machine alone: ffmpeg records, and whisper.cpp transcribes."""

import asyncio
import contextlib
import os
import re
import shutil
import sys
import tempfile
import wave
from asyncio.subprocess import DEVNULL, Process
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from callboard.config import Dictation
from callboard.core.text import defused, one_line
from callboard.errors import Refusal
from callboard.sessions.tasks import in_background
from callboard.system import children

RATE = 16_000
# In seconds.
LONGEST = 300
MICROPHONE_TIMEOUT = 30  # macOS may be asking for permission
STOP_TIMEOUT = 3
WHISPER_TIMEOUT = 300

_MICROPHONE = (
    ["-f", "avfoundation", "-i", ":default"] if sys.platform == "darwin" else ["-f", "pulse", "-i", "default"]
)
# What whisper.cpp writes where it hears no words: [BLANK_AUDIO], [Music].
_NOT_SPEECH = re.compile(r"\[[\w ]+\]")


@dataclass(frozen=True, slots=True)
class Tools:
    ffmpeg: str
    whisper: str
    model: Path
    settings: Dictation
    env: dict[str, str]


def find_tools(settings: Dictation, config_folder: Path, env: dict[str, str]) -> Tools:
    """Refuses with what is missing."""
    ffmpeg, whisper = (
        shutil.which(name, path=env.get("PATH", os.defpath)) for name in ("ffmpeg", "whisper-cli")
    )
    if not (ffmpeg and whisper):
        missing = ["ffmpeg"] * (not ffmpeg) + ["whisper-cli, from whisper.cpp,"] * (not whisper)
        raise Refusal("no_dictation", f"Dictation needs {' and '.join(missing)} on PATH.")
    if settings.model:
        model = config_folder / os.path.expanduser(settings.model)  # noqa: PTH111, which raises for ~nobody
        if not os.path.isfile(model):  # noqa: PTH113, which raises for a name that is too long
            raise Refusal("no_dictation", f"dictation.model in config.toml names {model}, which is no file.")
    elif models := sorted(config_folder.glob("ggml-*.bin")):
        model = models[0]
    else:
        cure = f"Put one, such as ggml-base.bin, in {config_folder}, or set dictation.model in config.toml."
        raise Refusal("no_dictation", f"Dictation needs a model for whisper.cpp. {cure}")
    if sys.platform == "win32" and not settings.input:
        cure = 'Set dictation.input in config.toml to ["-f", "dshow", "-i", "audio=NAME"].'
        raise Refusal("no_dictation", f"On Windows, dictation needs the microphone's name. {cure}")
    return Tools(ffmpeg, whisper, model, settings, env)


class Recording:
    """The sound comes through a pipe, so the microphone is let go even if the sidecar is killed."""

    def __init__(self, tools: Tools) -> None:
        self._tools, self._sound = tools, bytearray()
        self._heard, self._enough = asyncio.Event(), asyncio.Event()
        self._work = in_background(self._record_and_transcribe())

    async def listening(self) -> None:
        """Returns with the first sound, or refuses with the reason that there is none."""
        first_sound = asyncio.ensure_future(self._heard.wait())
        try:
            await asyncio.wait(
                [first_sound, self._work], timeout=MICROPHONE_TIMEOUT, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            first_sound.cancel()
        if not self._heard.is_set():
            if self._work.done():
                await self.words()
            raise Refusal(
                "no_microphone", f"No sound came from the microphone in {MICROPHONE_TIMEOUT} seconds."
            )

    async def words(self) -> str:
        """Ends the recording. One that was cancelled has none."""
        self._enough.set()
        await asyncio.wait([self._work])
        return "" if self._work.cancelled() else self._work.result()

    def cancel(self) -> None:
        self._work.cancel()

    async def _record_and_transcribe(self) -> str:
        await self._record()
        await self._enough.wait()
        return await self._transcribe()

    async def _record(self) -> None:
        microphone = self._tools.settings.input or _MICROPHONE
        output = f"-t {LONGEST} -ac 1 -ar {RATE} -f s16le -flush_packets 1 -".split()
        async with self._running(
            self._tools.ffmpeg, "-nostdin", "-loglevel", "error", *microphone, *output
        ) as ffmpeg:
            assert ffmpeg.stdout and ffmpeg.stderr
            stopper, stderr = asyncio.create_task(self._stop(ffmpeg)), in_background(ffmpeg.stderr.read())
            try:
                while chunk := await ffmpeg.stdout.read(65536):
                    self._sound += chunk
                    self._heard.set()
            finally:
                stopper.cancel()
            if not self._sound:
                cure = "Check the microphone, or name another as dictation.input in config.toml."
                raise Refusal("no_microphone", f"ffmpeg recorded nothing: {_last_line(await stderr)}. {cure}")

    async def _stop(self, ffmpeg: Process) -> None:
        await self._enough.wait()
        with contextlib.suppress(ProcessLookupError):
            ffmpeg.terminate()
            await asyncio.sleep(STOP_TIMEOUT)
            ffmpeg.kill()

    async def _transcribe(self) -> str:
        tools = self._tools
        try:
            with tempfile.TemporaryDirectory(prefix="callboard-") as folder:
                await asyncio.to_thread(self._save, file := str(Path(folder, "recording.wav")))
                options = ["-m", str(tools.model), "-l", tools.settings.language, "-nt", "-np", "-f", file]
                async with (
                    self._running(tools.whisper, *options) as whisper,
                    asyncio.timeout(WHISPER_TIMEOUT),
                ):
                    said, stderr = await whisper.communicate()
        except TimeoutError:
            message = f"whisper-cli took more than {WHISPER_TIMEOUT} seconds. Try a smaller model."
            raise Refusal("dictation_failed", message) from None
        except OSError as error:
            raise Refusal("dictation_failed", f"Can't write the recording: {error.strerror}.") from None
        # It exits with 0 for a language that it doesn't know.
        if whisper.returncode or (not said.strip() and b"error" in stderr):
            raise Refusal(
                "dictation_failed", f"whisper-cli failed with {tools.model.name}: {_last_line(stderr)}."
            )
        return " ".join(_NOT_SPEECH.sub("", defused(said.decode(errors="replace"))).split())

    def _save(self, name: str) -> None:
        with wave.open(name, "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(self._sound)

    @contextlib.asynccontextmanager
    async def _running(self, *argv: str) -> AsyncIterator[Process]:
        try:
            process = await children.start(argv, env=self._tools.env, stdin=DEVNULL)
        except (OSError, ValueError) as error:
            raise Refusal("dictation_failed", f"Can't run {argv[0]}: {error}.") from None
        try:
            yield process
        finally:
            children.kill(process)


def _last_line(output: bytes) -> str:
    lines = output.decode(errors="replace").splitlines()
    errors = [line for line in lines if "error" in line.lower()] or lines
    return one_line(errors[-1], 300).rstrip(".") if errors else "it gave no reason"
