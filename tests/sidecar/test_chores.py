import asyncio
from functools import partial

from callboard.terminal.scheduling import PacedQueue


def test_they_take_turns_with_other_work_and_outlive_one_that_fails():
    happened = []

    def chore(name):
        happened.append(name)
        asyncio.get_running_loop().call_soon(happened.append, "a key")
        if name == "broken":
            raise MemoryError

    async def story():
        asyncio.get_running_loop().set_exception_handler(lambda *_: happened.append("reported"))
        chores, finished = PacedQueue(), asyncio.Event()
        first, broken, unwanted, last = (partial(chore, name) for name in ("first", "broken", "no", "last"))
        for each in (first, broken, first, unwanted, last, finished.set):
            chores.add(each)
        chores.cancel(unwanted)
        await asyncio.wait_for(finished.wait(), 30)

    asyncio.run(story())
    assert happened == ["first", "a key", "broken", "reported", "a key", "last", "a key"]
