"""What Gemini CLI writes in the name of the user or the model, though neither said it."""

import itertools
import uuid

import pytest

from support.transcripts import line

CONVERSATION = "0199aaaa-0000-7000-8000-000000000001"
SUMMARY = "<scratchpad>Think</scratchpad>\n<state_snapshot>All is well</state_snapshot>"
CONTEXT = "<session_context>\nThis is the Gemini CLI.</session_context>"
_seconds = itertools.count(1_790_000_000)


def message(kind, content, **more):
    return {
        "id": str(uuid.uuid4()),
        "timestamp": next(_seconds) * 1000,
        "type": kind,
        "content": content,
        **more,
    }


def user(text):
    return message("user", [{"text": text}])


def reply(text):
    return message("gemini", text, model="gemini-3.1-pro-preview", tokens={"input": 10, "output": 1})


def made_up(text):
    return message("gemini", [{"text": text}])


def write(library, *rows):
    path = library.home / ".gemini/tmp/api/chats/session-2026-12-01T10-00-0199aaaa.jsonl"
    if not path.exists():
        path.parent.mkdir(parents=True)
        rows = ({"sessionId": CONVERSATION}, *rows)
    with path.open("ab") as file:
        file.writelines(map(line, rows))


@pytest.mark.parametrize(
    "row",
    [
        user(
            "Here is the user's editor context as a JSON object. This is for your information only.\n```json"
        ),
        user("Here is a summary of changes in the user's editor context, in JSON format."),
        user("Please continue."),
        user("[System: You previously returned an empty response with no text or thoughts.]"),
        made_up("[The previous response was interrupted before it completed.]"),
        message("gemini", [{"text": "Binary content received.", "thought": True}]),
    ],
    ids=["editor", "editor changes", "continue", "nudge", "interrupted", "binary"],
)
def test_its_own_notes_are_no_messages(library, row):
    write(library, user("Fix it"), reply("Fixed"), row)
    (found,) = library.find()
    assert (library.texts(CONVERSATION), found.in_turn) == (["Fix it", "Fixed"], False)


def test_what_a_hook_adds_is_no_part_of_a_prompt(library):
    prompt = user("Please continue. With the tests")
    added = [*prompt["content"], {"text": "<hook_context>Branch: main</hook_context>"}]
    write(library, prompt, reply("Fixed"), {"$patch": {"updates": [{"id": prompt["id"], "content": added}]}})
    assert library.texts(CONVERSATION) == ["Please continue. With the tests", "Fixed"]


@pytest.mark.parametrize(
    "start", [[user(SUMMARY), made_up("Got it. Thanks for the additional context!")], [user(CONTEXT)]]
)
def test_a_rewritten_history_is_not_said_twice(library, start):
    rows = [user("Fix it"), reply("Fixed"), *start, user("Fix it"), made_up("Fixed")]
    for row in [*rows, {"$patch": {"removeIds": []}}, user("More"), reply("Done")]:
        write(library, row)
        library.find()
    assert library.texts(CONVERSATION) == ["Fix it", "Fixed", "Compacted.", "More", "Done"]


def test_only_a_person_is_said_to_have_rewound(library):
    failed, cancelled, second = user("Fix it"), user("Wait"), user("Once more")
    write(library, failed, {"$rewindTo": failed["id"]}, message("error", "No quota"))
    write(library, cancelled, message("info", "Request cancelled."), {"$rewindTo": cancelled["id"]})
    write(library, second, reply("Fixed"), {"$rewindTo": second["id"]})
    said = ["Fix it", "No quota", "Wait", "Interrupted.", "Once more", "Fixed"]
    assert library.texts(CONVERSATION) == [*said, "Rewound to an earlier message."]


def test_a_fork_of_a_compacted_conversation_has_what_was_kept(library):
    kept = [user("Fix it"), made_up("Fixed")]
    write(library, user(SUMMARY), made_up("Got it. Thanks for the additional context!"), *kept, user("More"))
    assert library.texts(CONVERSATION) == ["Fix it", "Fixed", "More"]


def test_a_command_of_shell_mode_is_a_command(library):
    ran = "I ran the following shell command:\n```sh\nls\n```\n\n"
    ran += "This produced the following result:\n```\na\n```"
    write(library, user("Fix it"), reply("Fixed"), user(ran))
    last, (found,) = library.entries(CONVERSATION)[-1], library.find()
    assert (last.kind, last.text, last.detail) == ("command", "ls", "a")
    assert (found.request, found.in_turn) == ("Fix it", False)
