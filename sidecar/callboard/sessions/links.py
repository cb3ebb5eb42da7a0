"""Links to the editor. Anybody can get a person to click one, so it says little, and all of that is shown."""

import base64
import re
import unicodedata
from typing import Literal, cast, get_args
from urllib.parse import quote

import msgspec

from callboard.core.text import one_line
from callboard.core.wire import Wire
from callboard.errors import Refusal

Kind = Literal["session", "ask", "resume"]

AUTHORITY = "callboard.callboard"
# What a dialog shows without scrolling, since the rest would go unread.
PROMPT_CHARACTERS = 2000
PROMPT_LINES = 20
FIELD_CHARACTERS = 500
SHAPES = "A link ends in /session/ID, /ask/KEY, /resume/ID or /new?p=DATA."


class NewSession(Wire, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """All that a link may choose. Arguments, variables and accounts are not among it."""

    harness: str | None = None
    prompt: str | None = None
    cwd: str | None = None
    name: str | None = None


def to_target(scheme: str, kind: Kind, name: str) -> str:
    return f"{scheme}://{AUTHORITY}/{kind}/{quote(name, safe=':')}"


def to_new(scheme: str, new: NewSession) -> str:
    _check(new)
    # Editors decode a query before we get it, which base64url survives.
    data = base64.urlsafe_b64encode(msgspec.json.encode(new)).decode().rstrip("=")
    return f"{scheme}://{AUTHORITY}/new?p={data}"


def parse(path: str, query: str) -> tuple[Kind, str] | NewSession:
    """Both come percent-decoded. Editors add parameters of their own, so unknown ones are passed over."""
    kind, _, name = path.strip("/").partition("/")
    if kind in get_args(Kind) and name and len(name) <= FIELD_CHARACTERS:
        return cast(Kind, kind), name
    if kind != "new" or name:
        raise Refusal("bad_link", f'Callboard can\'t open "{one_line(path, 80)}". {SHAPES}')
    given = [part[2:] for part in query.split("&") if part.startswith("p=")]
    if len(given) != 1:
        raise Refusal(
            "bad_link", "A link to a new session needs one `p=`.", hint="Make it with `callboard link`."
        )
    new = _decode(given[0].rstrip("="))
    _check(new)
    return new


def _decode(data: str) -> NewSession:
    try:
        if not re.fullmatch(r"[\w-]+", data, re.ASCII):
            raise ValueError("it is not base64url")
        return msgspec.json.decode(base64.urlsafe_b64decode(data + "=="), type=NewSession)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        cause = one_line(str(error), 120)
        raise Refusal("bad_link", f"The link's data can't be read ({cause}). Is it whole?") from None


def _check(new: NewSession) -> None:
    prompt = new.prompt or ""
    if len(prompt) > PROMPT_CHARACTERS or prompt.count("\n") >= PROMPT_LINES:
        limit = f"{PROMPT_CHARACTERS} characters on {PROMPT_LINES} lines"
        raise Refusal("bad_link", f"A link's prompt has at most {limit}, so that all of it can be shown.")
    fields = {"harness": new.harness, "folder": new.cwd, "name": new.name}
    for field, text in fields.items():
        if len(text or "") > FIELD_CHARACTERS:
            raise Refusal("bad_link", f"The link's {field} has over {FIELD_CHARACTERS} characters.")
    for field, text in (fields | {"prompt": re.sub("[\n\t]", " ", prompt)}).items():
        for character in text or "":
            if unicodedata.category(character) in ("Cc", "Zl", "Zp"):
                raise Refusal("bad_link", f"The link's {field} has a control character, {_code(character)}.")


def spelt_out(text: str) -> str:
    """With the characters that a model reads and a person can't see made visible."""
    return "".join(f"<{_code(each)}>" if _is_unseen(each) else each for each in text)


def _is_unseen(character: str) -> bool:
    is_filler = re.search("VARIATION SELECTOR|FILLER|GRAPHEME JOINER", unicodedata.name(character, ""))
    return bool(is_filler) or unicodedata.category(character) in ("Cf", "Co", "Cn")


def _code(character: str) -> str:
    return f"U+{ord(character):04X}"
