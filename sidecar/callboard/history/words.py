"""Text as the index takes it, and queries to match.

Scripts that put no space between words are indexed a character at a time, and a word in one is searched
as a phrase. So a word of any length is found, with no dictionary.
"""

import re
import unicodedata
from dataclasses import dataclass

from callboard.core.text import one_line

# The starts of words that are shorter than this would match nearly everything, slowly.
SHORTEST_START = 3
MOST_TERMS = 32
SNIPPET = 160
# The recap of a hand-off starts with this, on a line that names the conversation.
HAND_OFF = "Hand-off: "

_UNSPACED = re.compile(
    "["
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Myanmar, Khmer
    "\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"  # Chinese, Japanese, Korean
    "\u00a6\u00a9\u00ae\u00b0\u2100-\u2bff\ufffc\ufffd\U0001f000-\U0001faff"  # symbols and emoji
    "]+"
)
# Written or left out at will: the vowels of Hebrew and Arabic, and the choice of an emoji's form.
_OPTIONAL = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\ufe0e\ufe0f]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_TERM = re.compile(r'"([^"]*)"?(\*?)|([^\s"]+)')


def title_from(first_prompt: str) -> str:
    """The title of a conversation to which its harness has given none."""
    return first_prompt.partition("\n")[0] if first_prompt.startswith(HAND_OFF) else first_prompt


def folded(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def indexed(text: str) -> str:
    if text.isascii():
        return text
    return _UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", _OPTIONAL.sub("", folded(text)))


@dataclass(frozen=True, slots=True)
class Term:
    text: str
    is_start: bool

    @property
    def match(self) -> str:
        """For FTS5. Nothing that a person types is syntax there."""
        # Folding makes a quote of a wide one.
        return '"' + indexed(self.text).replace('"', '""') + '"' + " *" * self.is_start

    @property
    def is_searchable(self) -> bool:
        return any(unicodedata.category(each)[0] in "LN" or _UNSPACED.match(each) for each in self.text)


def terms_of(query: str, *, is_unfinished: bool = False) -> list[Term]:
    """While someone types, the last word may be only the start of one."""
    terms = []
    for found in _TERM.finditer(query := query.replace("\0", " ")):
        text = folded((found[1] or found[3] or "").strip())
        is_last = is_unfinished and found.end() == len(query) and len(text) >= SHORTEST_START
        if text:
            terms.append(Term(text.rstrip("*") or text, is_last or text.endswith("*") or bool(found[2])))
    return list(dict.fromkeys(terms))[:MOST_TERMS]


def has_all(text: str, terms: list[Term]) -> bool:
    plain = _plain(text)
    return all(_plain(term.text) in plain for term in terms)


def around(text: str, term: Term) -> str | None:
    """One line of a text, with the term in it."""
    words = re.findall(r"\w+", _plain(term.text)) or [term.text]
    if not (found := re.search(r"\W*".join(map(re.escape, words)), plain := _plain(text))):
        return None
    # Folding can change a text's length.
    original = text if abs(len(plain) - len(text)) < SNIPPET // 4 else plain
    start = max(0, found.start() - SNIPPET // 4)
    return "…" * bool(start) + one_line(original[start : start + 2 * SNIPPET], SNIPPET)


def _plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", folded(text))))
