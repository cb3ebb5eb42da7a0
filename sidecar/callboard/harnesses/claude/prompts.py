"""Tells what a person typed from what Claude Code sends in the user's name."""

import re

_TAGS = (
    r"task-notification|teammate-message|cross-session-message|channel source"
    r"|local-command-\w+|bash-std\w+|system-reminder|ide_\w+|user-prompt-submit-hook"
)
_NOT_TYPED = re.compile(rf"(?:(?:Another Claude|A peer) session sent a message.*\n)?<(?:{_TAGS})[ >=]")
# An editor's context and the harness's notes can share one text with the prompt.
_PREFACE = re.compile(r"(?s)(?:\s*<(ide_\w+|system-reminder)>.*?</\1>)+\s*")
_PASTE = re.compile(r"</?pasted_content[^>]*>")


def typed_part(text: str) -> str:
    if "<" not in text:
        return text
    if preface := _PREFACE.match(text):
        text = text[preface.end() :]
    return "" if _NOT_TYPED.match(text) else _PASTE.sub("", text)
