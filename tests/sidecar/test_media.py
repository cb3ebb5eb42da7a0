"""Thumbnails, pasted images, files for an `@`, and dictation."""

import base64
import io
import os
import stat
import wave
from pathlib import Path

import pytest
from PIL import Image

from callboard.errors import Refusal
from callboard.media import files, images
from support import dictation
from support.board import eventually, is_running, kill
from support.calls import refused
from support.clients import RpcError
from support.repos import Repo
from support.sharing import SharesBoard, shared


def picture(size=(640, 480), kind="PNG", mode="RGB", **options):
    Image.new(mode, size).save(data := io.BytesIO(), kind, **options)
    return data.getvalue()


def size_of(data):
    return Image.open(io.BytesIO(data)).size


def test_a_thumbnail_is_small_upright_and_made_once_for_each_version(tmp_path):
    path, cache = tmp_path / "shot.png", tmp_path / "cache"
    for kind, mode in (("PNG", "I;16"), ("GIF", "P"), ("JPEG", "CMYK"), ("WEBP", "RGBA")):
        path.write_bytes(picture(kind=kind, mode=mode))
        assert size_of(images.thumbnail(path, cache)) == (192, 144)

    turned = Image.Exif()
    turned[0x0112] = 6
    path.write_bytes(picture(kind="JPEG", exif=turned))
    assert size_of(images.thumbnail(path, cache)) == (144, 192)
    for cached in cache.iterdir():
        cached.write_bytes(b"from the cache")
    assert images.thumbnail(path, cache) == b"from the cache"


def test_what_is_no_image_is_refused_with_the_reason(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "torn").write_bytes(picture()[:200])
    (tmp_path / "script").write_text("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n")
    (tmp_path / "vast").write_bytes(picture((8000, 8000), mode="1"))
    reasons = {"pipe": "not a file", "torn": "not a whole", "script": "not a whole", "vast": "million pixels"}
    for name, reason in (reasons | {"gone": "No such file", "nul\0": "null"}).items():
        with pytest.raises(Refusal, match=reason):
            images.thumbnail(tmp_path / name, tmp_path / "cache")
    with pytest.raises(Refusal, match="10 MiB"):
        images.save_pasted(picture() + bytes(images.PASTED_BYTES), tmp_path / "pasted")


def test_files_are_found_best_first_and_no_query_is_a_pattern(tmp_path):
    names = [
        "src/catalog.py",
        "login/form.py",
        "src/login.py",
        "l/o/g.txt",
        "a b/[x].md",
        "node_modules/log.js",
    ]
    for name in (*names, "log\x1b[2J", "log\u202e.txt", os.fsdecode(b"log\xff"), "a" * 200):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert files.find(str(tmp_path), "LOG", 9) == [
        "src/login.py",
        "src/catalog.py",
        "login/form.py",
        "l/o/g.txt",
    ]
    assert files.find(str(tmp_path), "[x]", 9) == ["a b/[x].md"]
    for query in (".*", "^\\", "a" * 100 + "z"):
        assert files.find(str(tmp_path), query, 9) == []
    assert files.find(str(tmp_path / "gone"), "", 9) == []


@pytest.mark.slow
def test_a_session_takes_an_image_offers_its_files_and_is_starred_and_hidden(board):
    repo = Repo.create(board.root / "api", {".gitignore": "*.log\n", "login.py": ""})
    repo.write({"debug.log": "", "logout.py": ""})
    session, rpc = board.start("--cwd", repo.path, "--name", "api", "--", "cat"), board.rpc()
    assert rpc.call("prompt/files", session=session, query="log")["paths"] == ["login.py", "logout.py"]

    data = picture(kind="JPEG")
    path = Path(rpc.call("prompt/image", session=session, data=base64.b64encode(data).decode())["path"])
    assert (path.suffix, path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (".jpg", data, 0o600)
    kind, _, small = rpc.call("thumbnail", path=str(path))["url"].partition(",")
    assert (kind, size_of(base64.b64decode(small))) == ("data:image/webp;base64", (192, 144))
    for data, reason in (("é", "not base64"), ("aGk=", "not a whole PNG")):
        with pytest.raises(RpcError, match=reason):
            rpc.call("prompt/image", session=session, data=data)

    assert board.run("favourite", "api").stdout == "api is a favourite.\n"
    assert "off the Board" in board.run("hide", "api").stdout
    board.kill_sidecar()
    row = board.show(session)
    assert (row["favourite"], row["hidden"], row["card"]["hidden"]) == (True, True, True)
    assert board.json("hide", "api", "--off")["session"]["hidden"] is False


@pytest.mark.slow
class TestDictation(SharesBoard):
    @shared
    def programs(board):
        """The folder with the stand-ins."""
        return board.home / "bin"

    @pytest.fixture(autouse=True)
    def speech_model(self, board, programs):
        return dictation.install(programs, board.callboard_home, "Run the\ntests.")[-1]

    @pytest.fixture
    def env(self, programs):
        return {"PATH": f"{programs}:/usr/bin:/bin"}

    def test_it_says_which_programs_it_lacks(self, board, tmp_path):
        assert (
            "ffmpeg and whisper-cli"
            in board.feed.call("dictation/status", env={"PATH": str(tmp_path)})["reason"]
        )

    def test_it_gives_the_words_once_and_deletes_the_sound(self, board, programs, env):
        rpc = board.feed
        rpc.call("dictation/start", env=env)
        assert rpc.call("dictation/stop") == {"text": "Run the tests."}
        with wave.open(str(programs / "whisper-cli.wav")) as sound:
            assert (sound.getframerate(), sound.getnchannels()) == (16000, 1) and sound.getnframes() > 0
        assert not Path((programs / "whisper-cli.called").read_text().strip()).exists()
        assert "Nothing is being recorded" in str(refused(rpc, "dictation/stop"))

    def test_a_broken_model_is_named(self, board, speech_model, env):
        speech_model.write_text("broken")
        board.feed.call("dictation/start", env=env)
        assert "ggml-test.bin: error: failed to initialize" in str(refused(board.feed, "dictation/stop"))

    @pytest.mark.parametrize(
        ("setting", "words"),
        [
            ('input = ["-i", "unplugged"]', "No such device"),
            ('model = "missing.bin"', "missing.bin, which is no file"),
        ],
    )
    def test_a_bad_setting_is_refused_at_the_start(self, board, env, setting, words):
        board.configure(f"[dictation]\n{setting}")
        assert words in str(refused(board.feed, "dictation/start", env=env))

    @pytest.mark.parametrize("ending", ["cancel", "hang up", "crash"])
    def test_it_always_lets_go_of_the_microphone(self, board, programs, env, ending):
        board.json("up")
        speaker = board.rpc()
        speaker.call("dictation/start", env=env)
        assert is_running(dictation.recorder(programs))
        if ending == "cancel":
            speaker.call("dictation/cancel")
        elif ending == "hang up":
            speaker.close()
        else:
            kill(board.pid())
        eventually(lambda: not is_running(dictation.recorder(programs)), "ffmpeg to end")
