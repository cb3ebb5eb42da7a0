"""Follows OpenCode's events for as long as it runs, and leaves it to the screen while there are none."""

import asyncio

from callboard.harnesses.opencode.mirror import Mirror, skipping_nonsense
from callboard.harnesses.opencode.plugin import CONNECT_TIMEOUT, Connection, Plugin, Unreachable
from callboard.harnesses.session_handle import SessionHandle


async def follow(session: SessionHandle, plugin: Plugin, mirror: Mirror) -> None:
    breaks = 0
    while True:
        connection = None
        try:
            connection = await plugin.connection(None if breaks > 1 else CONNECT_TIMEOUT)
            # Events are queued meanwhile, so nothing falls between the present state and them.
            await mirror.catch_up()
            session.look()
            session.warn("events", None)
            breaks = 0
            await _listen(session, connection, mirror)
        except (Unreachable, ValueError) as error:
            # One break that heals at once changes nothing.
            breaks += 1 if connection else 2
            if connection:
                plugin.drop(connection)
            if breaks > 1:
                fall_back(session, mirror, str(error))


def fall_back(session: SessionHandle, mirror: Mirror, cause: str) -> None:
    if "events" in session.record.state.phases:
        mirror.forget()
        cure = "If that lasts, restart the session."
        session.warn("events", f"Its events are lost, so only its screen is read: {cause}. {cure}")
        session.look()


async def _listen(session: SessionHandle, connection: Connection, mirror: Mirror) -> None:
    """Returns when the present state has to be read again."""

    async def take_all() -> None:
        while (message := await connection.events.get()) and message.payload:
            if message.payload.type == "server.instance.disposed":
                return
            with skipping_nonsense(session, "an event"):
                await mirror.take(message.payload, message.directory)
        raise Unreachable("its plugin hung up")

    either = [
        asyncio.create_task(take_all()),
        asyncio.create_task(session.until(mirror.has_lost_an_ask, None)),
    ]
    try:
        for task in (await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED))[0]:
            task.result()
    finally:
        for task in either:
            task.cancel()
