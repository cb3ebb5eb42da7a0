"""The interface of an engine, which keeps the cells and the cursor."""

from typing import Literal, Protocol, Self

from callboard.terminal.screen.cells import StyledCell
from callboard.terminal.screen.picture import Picture

Engine = Literal["ghostty", "pyte"]

# The private modes that an engine keeps, with how they start. `Settings` keeps the others.
GRID_MODES = {6: False, 7: True, 12: False, 25: True, 45: False, 2026: False}
ALTERNATE_SCREEN = frozenset({47, 1047, 1049})
INSERT = 4
NEWLINE = 20


class Grid(Protocol):
    version: str  # `load` takes only what the same version dumped.

    def __init__(self, cols: int, rows: int, scrollback: int) -> None: ...

    def write(self, data: bytes) -> None:
        """Takes valid UTF-8 and whole sequences, all of which the filter has allowed."""

    def redraw(self, picture: Picture) -> None:
        """Becomes `picture`, at its size, and keeps its modes."""

    @property
    def cursor(self) -> tuple[int, int]: ...

    @property
    def alternate(self) -> bool: ...

    @property
    def margins(self) -> tuple[int, int]:
        """The scroll region's first and last rows, from 0."""

    @property
    def pen(self) -> str:
        """SGR parameters, starting with 0."""

    def mode(self, number: int, *, ansi: bool = False) -> bool: ...

    def lines(self, top: int = 0) -> list[str]: ...

    def typed(self, row: int) -> str: ...

    def styled(self, row: int) -> list[StyledCell]: ...

    def picture(self) -> Picture: ...

    def dump(self) -> memoryview: ...

    @classmethod
    def load(cls, dumped: memoryview, cols: int, rows: int, scrollback: int) -> Self:
        """Raises ValueError if it can't."""

    def pack(self) -> None: ...

    def tidy(self) -> None: ...

    def close(self) -> None: ...


def paint_modes(grid: Grid) -> str:
    """All but origin mode, which goes with the cursor."""
    private = [
        f"\x1b[?{number}{'l' if at_start else 'h'}"
        for number, at_start in GRID_MODES.items()
        if number != 6 and grid.mode(number) != at_start
    ]
    return "".join(
        private + [f"\x1b[{number}h" for number in (INSERT, NEWLINE) if grid.mode(number, ansi=True)]
    )
