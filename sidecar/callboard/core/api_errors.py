"""Harnesses pass an API's error on as it came. This finds the sentence in it."""

import json
import re

_LONGEST = 20_000
_START_OF_JSON = re.compile(r'(?:\[\s*)?\{\s*"')
_PAGE = re.compile(r"(?is)<(?:!doctype )?html.*?<title>(.*?)</title>.*")
_BRACKETED = re.compile(r"(?s)\A\[(API Error: .*)\]")
# In the order of how much they tell a person.
_FIELDS = ("message", "error", "detail", "error_description", "code", "type", "status")


def in_words(text: str) -> str:
    """The text with any JSON or web page in it cut down to its message."""
    text = _PAGE.sub(r"\1", text[:_LONGEST], count=1)
    if start := _START_OF_JSON.search(text):
        try:
            body, end = json.JSONDecoder().raw_decode(text, start.start())
            text = text[: start.start()] + (_message(body) or text[start.start() : end]) + text[end:]
        except (ValueError, RecursionError):
            return text
    return _BRACKETED.sub(r"\1", text)


def _message(body: object) -> str:
    match body:
        case str():
            # A gateway wraps the provider's JSON in its own.
            return in_words(body.strip())
        case [first, *_]:
            return _message(first)
        case dict():
            return next(filter(None, (_message(body.get(field)) for field in _FIELDS)), "")
    return ""
