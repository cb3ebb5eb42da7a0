from callboard.verbs._registry import Call, Done, Group, Nothing, Verb


@Verb("restart", "person", Group.CALLBOARD)
async def restart(call: Call, params: Nothing) -> Done:
    """Replace the sidecar with one of the newest installed version. Sessions keep running."""
    # While there is no sidecar, the keeper alone holds the sessions.
    await call.board.keeper.check()
    call.client.after_reply(lambda: call.leave("restart"))
    return Done()
