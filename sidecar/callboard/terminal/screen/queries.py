"""Our answers to a program's questions. They claim what xterm.js can show, and nothing more."""

from callboard import __version__
from callboard.terminal.screen.grid import ALTERNATE_SCREEN, GRID_MODES, INSERT, NEWLINE, Grid
from callboard.terminal.screen.settings import INPUT_MODES, Settings
from callboard.terminal.screen.theme import Theme

PRIMARY_ATTRIBUTES = "\x1b[?1;2c"  # A VT100 with colour: no sixel.
_FIXED = {
    "c": PRIMARY_ATTRIBUTES,
    ">c": "\x1b[>0;276;0c",
    ">q": f"\x1bP>|Callboard({__version__})\x1b\\",
}
_UNKNOWN, _SET, _RESET = 0, 1, 2


def private_mode(number: int, grid: Grid, settings: Settings) -> bool | None:
    """None for a mode that we don't offer."""
    if number in INPUT_MODES:
        return number in settings.modes
    if number in ALTERNATE_SCREEN:
        return grid.alternate
    return grid.mode(number) if number in GRID_MODES else None


def theme_report(theme: Theme) -> str:
    return f"\x1b[?997;{1 if theme.dark else 2}n"


def answer_csi(
    name: str, number: int, grid: Grid, settings: Settings, theme: Theme, size: tuple[int, int]
) -> str:
    """`name` is the sequence less its parameters, and `number` the first of them. Empty for no answer."""
    match name, number:
        case _, 0 if name in _FIXED:
            return _FIXED[name]
        case "n", 5:
            return "\x1b[0n"
        case "n" | "?n", 6:
            row, col = grid.cursor
            top = grid.margins[0] if grid.mode(6) else 0
            return f"\x1b[{name[:-1]}{max(row - top, 0) + 1};{col + 1}R"
        case "?n", 996:
            return theme_report(theme)
        case "?u", _:
            return f"\x1b[?{settings.kitty[grid.alternate][-1]}u"
        case "?m", 4:
            return f"\x1b[>4;{settings.modify_other_keys}m"
        case "?$p", _:
            return f"\x1b[?{number};{_mode_state(private_mode(number, grid, settings))}$y"
        case "$p", _:
            on = grid.mode(number, ansi=True) if number in (INSERT, NEWLINE) else None
            return f"\x1b[{number};{_mode_state(on)}$y"
        case "t", 18:
            cols, rows = size
            return f"\x1b[8;{rows};{cols}t"
    return ""


def answer_dcs(body: bytes, grid: Grid, settings: Settings) -> str:
    if body.startswith(b"+q"):  # XTGETTCAP: no capability beyond those of TERM.
        return "\x1bP0+r\x1b\\"
    match body:
        case b"$qm":
            setting = f"{grid.pen}m"
        case b"$qr":
            top, bottom = grid.margins
            setting = f"{top + 1};{bottom + 1}r"
        case b"$q q":
            setting = f"{settings.cursor_shape or 2} q"
        case _:
            return "\x1bP0$r\x1b\\" if body.startswith(b"$q") else ""
    return f"\x1bP1$r{setting}\x1b\\"


def _mode_state(on: bool | None) -> int:
    return _UNKNOWN if on is None else _SET if on else _RESET
