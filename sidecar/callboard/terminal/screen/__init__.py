"""A session's screen: a program's bytes in; what viewers show, replies and snapshots out.

`stream` cuts the bytes, `controls` and `queries` act on the few sequences that need thought, and an
engine (`grid`) keeps the cells. `picture` and `settings` turn all of it back into escape sequences.
"""

from callboard.terminal.screen.controls import Output
from callboard.terminal.screen.grid import Engine
from callboard.terminal.screen.screen import Screen, default_engine
from callboard.terminal.screen.theme import Theme

__all__ = ["Engine", "Output", "Screen", "Theme", "default_engine"]
