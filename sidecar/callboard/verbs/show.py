from callboard.verbs._registry import Call, OneSession, OnSession, verb


@verb("show", "anyone", repeatable=True)
async def show(call: Call, params: OnSession) -> OneSession:
    """Show one session."""
    return OneSession(session=call.board.row(call.session(params.session)))
