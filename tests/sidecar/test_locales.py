"""Text and paths are the same whatever locale the sidecar or a command runs in."""

import subprocess

import pytest

pytestmark = pytest.mark.slow

TEXT = "café 日本 🎉"


@pytest.fixture(scope="module")
def latin_1(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"], check=True)
    return {"LOCPATH": str(folder), "LC_ALL": "de_DE"}


@pytest.mark.parametrize("whose", ["sidecar", "command"])
def test_a_session_gets_its_folder_arguments_and_variables_as_they_are(board, latin_1, whose):
    (folder := board.root / TEXT).mkdir()
    board.json("up", env=latin_1 if whose == "sidecar" else {})
    env = (latin_1 if whose == "command" else {}) | {"WORDS": TEXT}
    session = board.start(
        "--", "sh", "-c", f'basename "$PWD"; echo "$WORDS"; echo {TEXT}', env=env, cwd=folder
    )
    board.wait(session, "ended")
    assert board.text(session).split("\n") == [TEXT] * 3


def test_json_and_piped_output_are_utf8(board, latin_1):
    session = board.wait(board.start("--name", TEXT, "--", "echo", TEXT), "ended")["id"]
    assert board.json("show", session, env=latin_1)["session"]["name"] == TEXT
    assert board.run("text", session, env=latin_1).stdout == f"{TEXT}\n"
