"""A dialog whose details come from a transcript."""

from types import SimpleNamespace

from callboard.core import evidence as ev
from callboard.core.asks import Asks
from callboard.core.session_state import SessionState
from callboard.harnesses.rules import View
from callboard.harnesses.spec import DialogRule, Spec
from callboard.harnesses.transcribed import Transcribed
from support.session_handle import SessionHandle

SPEC = Spec(command="agent", dialog=[DialogRule(match=r"^(?P<text>Run it\?)")])


class Agent(Transcribed):
    has_call = True

    def complete(self, shown):
        return shown if self.has_call else None

    def look_at(self, line):
        # All that was written has been read.
        self.read_at = float("inf")
        return self.read(View("", [line], lambda row: line))


def test_one_that_has_left_the_transcript_after_its_answer_is_no_new_ask_even_to_the_next_sidecar():
    state = SessionState(asks=Asks(key_prefix="k"))
    session = SessionHandle(SimpleNamespace(state=state, memo={}))
    agent = Agent(SPEC, session)
    state.observe(agent.look_at("Run it?"), 1)
    state.observe(ev.Tick(), 2)
    state.observe(ev.Answering(key=next(iter(state.asks.open))), 3)
    for each in (agent, Agent(SPEC, session)):
        each.has_call = False
        assert each.look_at("Run it?").dialog is None
    agent.look_at("Done.")
    assert agent.look_at("Run it?").dialog.text == "Run it?"
