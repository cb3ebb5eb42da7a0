"""Cuts a program's output into ordinary bytes and the sequences that need a decision. Pure.

Ordinary means that it only draws, costs little, and means the same to the engines and the viewers.
It is an allow-list, so a query that we have never heard of can't slip through as ordinary.
"""

import codecs
import re
import unicodedata
from typing import Literal, NamedTuple

MAX_CSI = 256
MAX_STRING = 256 * 1024  # Room for a large OSC 52 copy.

_ORDINARY = rb"""
    \[ (?: [mK] | [0-9]{1,4}+ H                       # the commonest come first, for speed
         | [0-9;:]{0,200}+ m                          # colours and attributes
         | [0-9]{0,4}+ (?: ;[0-9]{0,4}+ )? [Hfr]      # position, scroll region
         | (?: [1-9][0-9]{0,2} )? [A-GPX@`ade]        # moves, and edits within a row
         | [0-2] K | [023]? J | [03]? g | [su]
         | (?: [1-9][0-9]? )? [ILMSTZ]                # these loop, so only small counts
         | \? (?: 2026 | 25 | 12 | 7 ) [hl] )         # modes that change with every frame
  | [78DEHM] | [()][0AB]
"""
_UNUSUAL = re.compile(rb"\x1b (?! %b )" % _ORDINARY, re.VERBOSE)
ORDINARY = re.compile(rb"\x1b (?: %b )" % _ORDINARY, re.VERBOSE)
# A link's terminator is ordinary only as part of the link, so a stretch with links is matched forwards.
_LINK = rb"\]8; [ -:<-~]{0,250} ; [ -~]{0,1750} (?: \x07 | \x1b\\ )"
_LINKS = re.compile(
    rb"\x1b %b (?: [^\x1b]*+ \x1b (?: %b | %b ) ){0,256}" % (_LINK, _LINK, _ORDINARY), re.VERBOSE
)

# An echo, usually.
_PLAIN = re.compile(rb"[ -~\r\n]{1,64}")
_CSI_BODY = re.compile(rb"[\x00-\x17\x19\x1c-\x3f\x7f]*")
_OSC_BODY = re.compile(rb"[^\x07\x18\x1a\x1b]*")
_STRING_BODY = re.compile(rb"[^\x18\x1a\x1b]*")
_BODIES = {b"[": _CSI_BODY, b"]": _OSC_BODY} | dict.fromkeys((b"P", b"X", b"^", b"_"), _STRING_BODY)
_ESCAPES = re.compile(rb"\x1b+")
_SHORT = re.compile(rb"[ -/]{0,8}")

_CONTROLS = bytes([*range(0x20), 0x7F])
_PRINTABLE = bytes(range(0x20, 0x7F))
# ENQ is a query, and xterm.js reads U+0080 to U+009F as the start of sequences, queries among them.
# Ghostty would give DEL a cell.
_ENQ, _DEL = b"\x05", b"\x7f"
_C1 = re.compile(rb"\xc2[\x80-\x9f]")

BEL = b"\x07"
ST = b"\x1b\\"


class Sequence(NamedTuple):
    kind: Literal["esc", "csi", "osc", "dcs"]
    body: bytes
    end: bytes  # The final byte, or a string's terminator.


Piece = bytes | Sequence


class Splitter:
    """The same bytes give the same text and sequences, wherever they are cut."""

    def __init__(self, skipping: bytes = b"") -> None:
        self.unfinished = bytearray()
        self.skipping = skipping  # The introducer of an over-long sequence whose end is still to come.

    def split(self, data: bytes) -> list[Piece]:
        if not (self.unfinished or self.skipping) and _PLAIN.fullmatch(data):
            return [data]
        pieces: list[Piece] = []
        at = 0
        if self.skipping:
            data = b"\x1b" + self.skipping + data
            at = self._take(data, 0, pieces)
        elif self.unfinished:
            if self._only_lengthens_string(data):
                self.unfinished += data
                return pieces
            data = bytes(self.unfinished) + data
            self.unfinished.clear()

        search_from = data.find(b"\x1b", at)  # Many times quicker than the pattern, on plain text.
        while search_from >= 0 and (found := _UNUSUAL.search(data, search_from)):
            start = found.start()
            if links := _LINKS.match(data, start):
                search_from = links.end()
                continue
            if start > at:
                pieces.append(clean(data[at:start]))
            at = search_from = self._take(data, start, pieces)

        if at < len(data):
            end = len(data) - _unfinished_character(data[max(at, len(data) - 3) :])
            self.unfinished += data[end:]
            pieces.append(clean(data[at:end]))
        return pieces

    def _only_lengthens_string(self, data: bytes) -> bool:
        """Saves reading a long string again for every few bytes of it that arrive."""
        if not MAX_CSI + 2 < len(self.unfinished) <= MAX_STRING - len(data):
            return False
        return _OSC_BODY.fullmatch(data) is not None

    def _take(self, data: bytes, start: int, pieces: list[Piece]) -> int:
        """Takes, holds or drops the sequence at `start`, and returns where the next thing begins."""
        introducer = data[start + 1 : start + 2]
        if introducer == b"\x1b":
            return _end_of(_ESCAPES, data, start) - 1
        if introducer not in _BODIES:
            return self._take_short(data, start, pieces)

        stop = _end_of(_BODIES[introducer], data, start + 2)
        too_long = bool(self.skipping) or stop - start - 2 > (MAX_CSI if introducer == b"[" else MAX_STRING)
        self.skipping = b""
        if stop == len(data):
            if too_long:
                self.skipping = introducer
            else:
                self.unfinished += data[start:]
            return stop

        body, end = data[start + 2 : stop], data[stop : stop + 1]
        if introducer == b"[":
            complete = b"@" <= end <= b"~"
            if not too_long:
                if controls := body.translate(None, _PRINTABLE):  # They act at once, even in here.
                    pieces.append(clean(controls))
                if complete:
                    pieces.append(Sequence("csi", body.translate(None, _CONTROLS), end))
            return stop + complete

        # Any ESC ends a string. If it starts an ST, that is dropped next as a sequence of its own.
        if not too_long and end in (BEL, b"\x1b") and introducer in b"]P":
            body = clean(body.translate(None, _CONTROLS))
            pieces.append(Sequence("osc" if introducer == b"]" else "dcs", body, BEL if end == BEL else ST))
        return stop + (end != b"\x1b")

    def _take_short(self, data: bytes, start: int, pieces: list[Piece]) -> int:
        stop = _end_of(_SHORT, data, start + 1)
        final = data[stop : stop + 1]
        if not final:
            self.unfinished += data[start:]
        elif b"0" <= final <= b"~":
            if final != b"\\":
                pieces.append(Sequence("esc", data[start + 1 : stop], final))
            return stop + 1
        return stop


def clean(text: bytes) -> bytes:
    """Valid UTF-8 with no ENQ, DEL or C1 control. Emulators disagree on invalid bytes, so we decide."""
    if not text.isascii():
        try:
            text.decode()
        except UnicodeDecodeError:
            text = text.decode(errors="replace").encode()
        if b"\xc2" in text:
            text = _C1.sub(b"", text)
    return text.replace(_ENQ, b"").replace(_DEL, b"")


def last_character(ordinary: bytes) -> str:
    """What the last few hundred ordinary bytes end with, unless that is a control or a sequence."""
    escape = ordinary.rfind(b"\x1b")
    if ordinary.endswith(ST) or (escape >= 0 and ORDINARY.fullmatch(ordinary, escape)):
        return ""
    letter = ordinary[-4:].decode(errors="ignore")[-1:]
    return letter if letter.isprintable() and not unicodedata.category(letter or " ").startswith("M") else ""


def _unfinished_character(tail: bytes) -> int:
    return 0 if tail.isascii() else len(tail) - codecs.utf_8_decode(tail, "replace", False)[1]


def _end_of(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
    found = pattern.match(data, start)
    return found.end() if found else start
