"""The viewer's colours, which we report to programs that ask."""

import re

import msgspec

Rgb = tuple[int, int, int]

# VS Code's dark theme, for a viewer that names no palette.
_ANSI = (
    *("#000000", "#cd3131", "#0dbc79", "#e5e510", "#2472c8", "#bc3fbc", "#11a8cd", "#e5e5e5"),
    *("#666666", "#f14c4c", "#23d18b", "#f5f543", "#3b8eea", "#d670d6", "#29b8db", "#ffffff"),
)
_CUBE_LEVELS = (0, 95, 135, 175, 215, 255)
_HEX = re.compile(r"#[0-9a-fA-F]{6}")
_X11 = re.compile(r"rgb:([0-9a-f]{1,4})/([0-9a-f]{1,4})/([0-9a-f]{1,4})")
_X11_HASH = re.compile(r"#(?:[0-9a-f]{3}){1,4}")


class Theme(msgspec.Struct, frozen=True):
    foreground: str = "#cccccc"
    background: str = "#1f1f1f"
    palette: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.palette) not in (0, 16):
            raise ValueError(f"a palette has 0 or 16 colours, not {len(self.palette)}")
        for colour in (self.foreground, self.background, *self.palette):
            if not _HEX.fullmatch(colour):
                raise ValueError(f"a theme's colours look like #rrggbb, not {colour!r}")

    @property
    def dark(self) -> bool:
        return _brightness(self.background) < _brightness(self.foreground)

    def colour(self, slot: str) -> Rgb:
        """`slot` is how OSC names a colour: `10`, `11`, `12`, or `4;` and an index."""
        if not slot.startswith("4;"):
            return _rgb(self.background if slot == "11" else self.foreground)
        index = int(slot[2:])
        if index < 16:
            return _rgb((self.palette or _ANSI)[index])
        if index < 232:
            cube = index - 16
            return _CUBE_LEVELS[cube // 36], _CUBE_LEVELS[cube // 6 % 6], _CUBE_LEVELS[cube % 6]
        grey = 8 + 10 * (index - 232)
        return grey, grey, grey


def parse_colour(spec: str) -> Rgb | None:
    """The two X11 forms that xterm.js takes. It knows no colour by name."""
    spec = spec.lower()
    if found := _X11.fullmatch(spec):
        red, green, blue = (round(int(part, 16) * 255 / (16 ** len(part) - 1)) for part in found.groups())
    elif _X11_HASH.fullmatch(spec):
        width = len(spec) // 3
        red, green, blue = (int((spec[at : at + width] + "0")[:2], 16) for at in range(1, len(spec), width))
    else:
        return None
    return red, green, blue


def format_colour(rgb: Rgb) -> str:
    return "rgb:" + "/".join(f"{part:02x}{part:02x}" for part in rgb)


def _rgb(colour: str) -> Rgb:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue


def _brightness(colour: str) -> float:
    red, green, blue = _rgb(colour)
    return 0.299 * red + 0.587 * green + 0.114 * blue
