"""What the verbs that give a session a prompt share."""

from callboard.calls.params import Params
from callboard.calls.verb import Call
from callboard.lead.preview import ACTS_UNASKED, IS_NO_HARNESS, Preview


def is_for_a_harness(call: Call, params: Params) -> bool:
    session = call.board.sessions.get(call.target or "")
    return session is not None and session.state.has_rules


async def preview_prompt(call: Call, params: Params, preview: Preview) -> None:
    session = call.board.sessions[call.target or ""]
    if not session.harness.is_agent:
        preview.warnings.append(IS_NO_HARNESS)
    elif call.board.row(session).skips_approvals:
        preview.warnings.append(ACTS_UNASKED)
