"""Replies to the requests that a harness makes for itself, with no tools on offer."""

import json

from support.model.reply import Reply
from support.model.request import Request

TITLE = "Scripted title"
SUMMARY = "<state_snapshot>Scripted summary</state_snapshot>"
# Gemini CLI asks which model suits each prompt, and the like. These are by a field that it wants.
_VERDICTS = {
    "complexity_score": {"complexity_reasoning": "Scripted", "complexity_score": 95},
    "model_choice": {"reasoning": "Scripted", "model_choice": "pro"},
    "next_speaker": {"reasoning": "Scripted", "next_speaker": "user"},
}


def reply(request: Request) -> Reply:
    if request.api == "gemini":
        return Reply(_for_gemini(request))
    # Side jobs that want a title as JSON spell that out.
    return Reply(f'{{"title": "{TITLE}"}}' if "json" in str(request.body).lower() else TITLE)


def _for_gemini(request: Request) -> str:
    wanted = json.dumps(request.body.get("generationConfig"))
    for field, verdict in _VERDICTS.items():
        if field in wanted:
            return json.dumps(verdict)
    return SUMMARY if "<state_snapshot>" in request.text else TITLE
