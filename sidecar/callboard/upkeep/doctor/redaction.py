"""Taking secrets out of free text.

No list of their shapes is complete, so it works the other way round: a word stays only if Callboard's source
or the system's messages have it. What could still be made of such words is looked for as well.
"""

import builtins
import contextlib
import errno
import os
import re
import sqlite3
import sys
from collections.abc import Iterable
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2]
GONE = "[removed]"

_WORD = re.compile(r"[a-z]+")
_SECRET_NAME = re.compile(r"(?i)(?!XDG_).*(?:pass|_pwd|secret|token|key|auth|cred|cookie|session|pin$|salt)")
_SUSPECT = re.compile(
    r"(?is)-----BEGIN.*?(?:-----END[^\n]*|\Z)"
    r"|(?<=://)[^\s/]*(?=@)"
    # Card and telephone numbers.
    r"|(?<![\w.])\d{3,}(?:[ -]\d{3,}){2,}"
)
# All that follows, to the end of the line, since a password may have spaces in it.
_LABELLED = re.compile(
    r"""(?i)((?:pass(?:word|wd|phrase)?|secret|token|key|authorization|credentials?|cookie|pin)["']?"""
    r"""\s*[=:]\s*|--[\w-]*(?:pass|secret|token|key)\w*\s+|\b(?:bearer|basic|password is)\s+)\S.*"""
)
_QUOTED = re.compile(r"""(?<!\w)b?(?:'[^'\n]* [^'\n]*'|"[^"\n]* [^"\n]*")(?!\w)""")
_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} ")
_FRAME = re.compile(r'\s*File "(.+\.py)", line \d+,? in ')
# What lies between spaces, slashes, brackets and punctuation.
_TOKEN = re.compile(r"""[^\s/\\()\[\]{}<>,;:=`'"]+""")
_NUMBER = re.compile(r"-?\d{1,7}\.?|v?\d{1,3}(?:\.\d{1,4}){1,2}\.?")
# Letters and joiners, perhaps with a small version at the end, as in `python3.11`.
_PLAIN = re.compile(r"[-_.~^$*#!?|+A-Za-z]{1,60}(?:\d{1,2}(?:\.\d{1,3}){0,2}\.?)?")


class Redactor:
    def __init__(self, private: Iterable[str], env: dict[str, str], names: Iterable[str] = ()) -> None:
        """`private` texts, and `names` such as a host's, go even if they are made of plain words."""
        self._names = set(names)
        self._words = set(_words_of(" ".join(_system_texts())))
        for file in (*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.toml")):
            self._learn(file)
        named = {value for name, value in env.items() if _SECRET_NAME.match(name) and len(value) > 3}
        secrets = named - {"true", "false"}
        texts = (line.strip() for text in (*private, *env.values()) for line in text.splitlines())
        # One plain word or number is only as secret as its name says. A path is taken apart like any other.
        phrases = [text for text in texts if len(text) > 7 and not _is_harmless(text, self._words)]
        self._private = sorted({*secrets, *phrases}, key=len, reverse=True)
        self._numbers: dict[str, int] = {}

    def text(self, text: str) -> str:
        for private in self._private:
            text = text.replace(private, GONE)
        text = text.replace(f"{Path.home()}{os.sep}", f"~{os.sep}")
        return "\n".join(map(self._line, _SUSPECT.sub(GONE, text).split("\n")))

    def name(self, name: str) -> str:
        """A variable's name is no secret, unless one was put there by mistake."""
        is_usual = re.fullmatch(r"[A-Z]{0,12}(_+[A-Z]{1,12}\d?){0,8}", name)
        return name if is_usual and name not in self._private else self.text(name)

    def _line(self, line: str) -> str:
        time = found[0] if (found := _TIME.match(line)) else ""
        line = line.removeprefix(time)
        if frame := _FRAME.match(line):
            self._learn_frame(Path(frame[1]).expanduser())
        else:
            line = _QUOTED.sub(GONE, _LABELLED.sub(rf"\1{GONE}", line))
        return time + _TOKEN.sub(lambda token: self._token(token[0]), line)

    def _token(self, token: str) -> str:
        """The same word always gets the same number, so that a session or a host can be followed."""
        word = token.rstrip(".")
        if word not in self._names and (_NUMBER.fullmatch(token) or self._knows(token)):
            return token
        return f"[{self._numbers.setdefault(word, len(self._numbers) + 1)}]{token[len(word) :]}"

    def _knows(self, token: str) -> bool:
        # A digit inside a word makes it suspect, but the database's errors have one.
        token = token.removeprefix("sqlite3.")
        words = _words_of(token)
        # Random letters in both cases fall into pieces so short that each may be a word.
        is_noise = len(words) > 2 and sum(map(len, words)) < 3 * len(words)
        return bool(_PLAIN.fullmatch(token)) and not is_noise and self._words.issuperset(words)

    def _learn_frame(self, path: Path) -> None:
        """A traceback is of use only with the names in its libraries, which are no secret."""
        for root in (PACKAGE.parent, *map(Path, filter(None, sys.path))):
            if path.is_relative_to(root) and ".." not in path.parts and path.is_file():
                self._words.update(_words_of(str(path.relative_to(root))))
                return self._learn(path)
        return None

    def _learn(self, file: Path) -> None:
        with contextlib.suppress(OSError):
            self._words.update(_words_of(file.read_text("utf-8", errors="replace")))


def _is_harmless(text: str, words: set[str]) -> bool:
    return text.lower() in words or (Path(text).is_absolute() and os.path.exists(text))  # noqa: PTH110


def _words_of(text: str) -> list[str]:
    return _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", text).lower())


def _system_texts() -> list[str]:
    usual = """
        Traceback most recent call last during handling exception occurred direct cause following Errno
        Fatal Segmentation fault Aborted extension modules total positional attribute subscriptable iterable
        codec continuation surrogates operand unhashable callable recursion malformed readonly constraint
        usr opt lib venv pyenv nvm pipx homebrew Cellar Library AppData Users site packages dist
    """
    names = [*dir(builtins), *dir(sqlite3), *sys.stdlib_module_names]
    return [usual, *names, *map(os.strerror, errno.errorcode)]
