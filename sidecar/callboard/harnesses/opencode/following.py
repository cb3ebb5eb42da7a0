"""Follows OpenCode's events for as long as it runs, and leaves it to the screen while there are none."""

import asyncio

from callboard.harnesses.link import Link
from callboard.harnesses.opencode.mirror import Mirror, skipping_nonsense
from callboard.harnesses.opencode.plugin import CONNECT_TIMEOUT, Connection, Plugin, Unreachable


async def follow(link: Link, plugin: Plugin, mirror: Mirror) -> None:
    breaks = 0
    while True:
        connection = None
        try:
            connection = await plugin.connection(None if breaks > 1 else CONNECT_TIMEOUT)
            # Events are queued meanwhile, so nothing falls between the present state and them.
            await mirror.catch_up()
            link.look()
            link.warn("events", None)
            breaks = 0
            await _listen(link, connection, mirror)
        except (Unreachable, ValueError) as error:
            # One break that heals at once changes nothing.
            breaks += 1 if connection else 2
            if connection:
                plugin.drop(connection)
            if breaks > 1:
                fall_back(link, mirror, str(error))


def fall_back(link: Link, mirror: Mirror, cause: str) -> None:
    if "events" in link.record.state.phases:
        mirror.forget()
        cure = "If that lasts, restart the session."
        link.warn("events", f"Its events are lost, so only its screen is read: {cause}. {cure}")
        link.look()


async def _listen(link: Link, connection: Connection, mirror: Mirror) -> None:
    """Returns when the present state has to be read again."""

    async def take_all() -> None:
        while (message := await connection.events.get()) and message.payload:
            if message.payload.type == "server.instance.disposed":
                return
            with skipping_nonsense(link, "an event"):
                await mirror.take(message.payload, message.directory)
        raise Unreachable("its plugin hung up")

    either = [asyncio.create_task(take_all()), asyncio.create_task(link.until(mirror.has_lost_an_ask, None))]
    try:
        for task in (await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED))[0]:
            task.result()
    finally:
        for task in either:
            task.cancel()
