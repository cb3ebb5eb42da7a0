"""In processes of their own, since they change how signals are handled."""

import subprocess
import sys

import pytest

KEEPER_LEAVES = """
import os, sys, tempfile
from callboard.terminal.posix import keeper
keeper.FIRST_CALL = 0
with tempfile.TemporaryDirectory() as folder:
    os.environ["CALLBOARD_HOME"] = folder
    sys.argv = ["callboard", "keeper", f"{folder}/socket", f"{folder}/lock", "never run"]
    keeper.main()
signal.raise_signal(signal.SIGCHLD)
"""
ATTACH_FAILS = """
from callboard.frontends.cli.relay_posix import relaying
with contextlib.suppress(KeyError), relaying():
    raise KeyError
signal.raise_signal(signal.SIGWINCH)
"""


@pytest.mark.parametrize("story", [KEEPER_LEAVES, ATTACH_FAILS], ids=["keeper", "attach"])
def test_a_signal_on_the_way_out_is_written_to_no_closed_socket(story):
    argv = [sys.executable, "-c", f"import contextlib, signal\n{story}"]
    ran = subprocess.run(argv, input="", capture_output=True, text=True, check=False)
    assert (ran.returncode, ran.stderr) == (0, "")
