"""OpenCode's events are lost in the middle of a run, and come back."""

import json
import signal

import psutil
import pytest

from support.model.script import DONE, HELLO

pytestmark = pytest.mark.agents

# A plugin of the user's. SIGUSR1 switches ours off, or on again.
SWITCH = """
export default {
  id: "switch",
  async tui({ plugins }) {
    let isOn = true
    process.on("SIGUSR1", () => ((isOn = !isOn) ? plugins.activate : plugins.deactivate)("callboard"))
  },
}
"""


def test_while_its_events_are_lost_the_card_warns_and_the_transcript_speaks(board, model):
    (board.project / "switch.js").write_text(SWITCH)
    (board.project / "tui.json").write_text(json.dumps({"plugin": ["./switch.js"]}))
    session = board.start_agent("opencode", model)
    assert board.json("send", session, "do say heard", "--wait")["reply"] == "heard"
    process = psutil.Process(board.show(session)["pid"])

    process.send_signal(signal.SIGUSR1)
    board.row(session, lambda row: any("events are lost" in each for each in row["card"]["warnings"]))
    sending = board.popen("send", session, "do hold", "--wait")
    board.wait(session, "working")
    model.release()
    assert sending.communicate()[0].decode().strip() == HELLO
    board.run("send", session, "do todo")
    row = board.row(session, lambda row: (len(row["checklist"]), row["lastWords"]) == (2, DONE))
    assert len(row["card"]["warnings"]) == 1

    process.send_signal(signal.SIGUSR1)
    board.row(session, lambda row: not row["card"]["warnings"])
    assert board.json("send", session, "do say again", "--wait")["reply"] == "again"
