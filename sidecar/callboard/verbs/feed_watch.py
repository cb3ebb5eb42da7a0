from callboard.verbs._registry import Call, Done, Group, Nothing, Verb


@Verb("feed/watch", "anyone", Group.SCRIPTS, changes=False, for_models=False)
async def feed_watch(call: Call, params: Nothing) -> Done:
    """Follow the feed: a reset with everything, and then each change, as `feed/event` notifications."""
    call.client.after_reply(call.client.watch_feed)
    return Done()
