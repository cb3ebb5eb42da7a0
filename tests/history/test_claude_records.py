"""The rarer forms of Claude Code's records and files."""

import json
import os

import pytest

from callboard.harnesses.claude.reader import READER
from support.transcripts import Transcript, line

ID = "msg_01AbCdEfGhIjKlMnOp"


def tokens(fresh, output, **more):
    return {"input_tokens": fresh, "output_tokens": output, **more}


def reply(talk, usage, reply_id=ID, text="Fine", **more):
    message = {"id": reply_id, "content": [{"type": "text", "text": text}], "usage": usage}
    return talk.record("assistant", message | {"stop_reason": "end_turn"}, **more)


def totals(library, talk):
    """As the conversation and as `usage` give them, which must agree."""
    own, summed = library.work(talk.id).tokens, library.spent().tokens
    assert own == summed
    return own.input, own.output


def test_an_advisors_and_a_compactions_tokens_count_beside_the_replys_own(library):
    talk = Transcript(library.home)
    steps = [tokens(300, 30, type="message"), tokens(5000, 200, type="advisor_message")]
    steps.append(tokens(70000, 1000, type="compaction"))
    talk.write(talk.prompt("Ask"), *[reply(talk, tokens(300, 30, iterations=steps))] * 2)
    assert totals(library, talk) == (75300, 1230)


def test_a_reply_counts_once_and_whole_whatever_repeats_it(library):
    talk = Transcript(library.home)
    aside = Transcript(library.home, conversation="agent-aside_question-1")
    aside.path = talk.path.with_suffix("") / "subagents" / aside.path.name
    copied = aside.creates("app.py", "x\n").replace(b'"usage"', b'"left out"')
    aside.write(reply(aside, tokens(100, 2)), copied, reply(aside, tokens(7, 1), f"{ID}own"))
    talk.write(talk.prompt("Ask"), reply(talk, tokens(100, 2)), reply(talk, tokens(100, 50)))
    assert totals(library, talk) == (107, 51)
    assert library.work(talk.id).files_changed == 0


def test_replies_that_a_gateway_gave_one_id_all_count(library):
    talk = Transcript(library.home)
    for sent in (100, 200):
        talk.write(talk.prompt("Again"), *[reply(talk, tokens(sent, 10), "gateway")] * 2)
    assert totals(library, talk) == (300, 20)
    assert library.texts(talk.id, roles=["assistant"]) == ["Fine", "Fine"]


@pytest.mark.parametrize(
    ("text", "more"),
    [
        ('<teammate-message teammate_id="a">Done</teammate-message>', {}),
        ('Another Claude session sent a message:\n<teammate-message teammate_id="a">\nDone', {}),
        ('<cross-session-message from="b">Hello</cross-session-message>', {}),
        ('<channel source="ci">Red</channel>', {}),
        ("<ide_opened_file>app.py</ide_opened_file>", {}),
        ("Go on from where you were.", {"origin": {"kind": "auto-continuation"}}),
    ],
)
def test_what_no_person_typed_is_no_prompt(library, text, more):
    talk = Transcript(library.home)
    queued = line({"type": "attachment", "attachment": {"type": "queued_command", "prompt": text, **more}})
    talk.write(talk.prompt("Mine"), talk.record("user", {"content": text}, **more), queued)
    assert library.texts(talk.id, roles=["user"]) == ["Mine"]


def test_a_prompt_is_found_behind_the_editors_context(library):
    talk = Transcript(library.home)
    talk.write(
        talk.prompt("<ide_selection>a\nb</ide_selection>\n<system-reminder>c</system-reminder> Fix <b>")
    )
    assert [each.title for each in library.find()] == ["Fix <b>"]


def test_a_powershell_call_is_a_command(library):
    talk = Transcript(library.home)
    talk.write(
        talk.prompt("Test"), talk.call("PowerShell", {"command": "npm test"}, "Exit code 2\nRed", True)
    )
    test = library.work(talk.id).last_test
    assert (test.command, test.exit_code) == ("npm test", 2)


def test_after_cd_a_conversation_is_in_its_new_folder(library):
    talk = Transcript(library.home)
    command = "<command-name>/cd</command-name>\n <command-args>../web</command-args>"
    talk.write(
        talk.prompt("Move"),
        line({"type": "relocated", "relocatedCwd": "/home/ada/web"}),
        line({"type": "system", "subtype": "local_command", "content": command}),
    )
    assert [each.cwd for each in library.find()] == ["/home/ada/web"]
    assert (library.texts(talk.id), library.skipped(talk.id)) == (["Move", "/cd ../web"], [])


def test_a_transcript_that_was_set_aside_is_no_conversation(library):
    talk = Transcript(library.home)
    talk.write(talk.prompt("Keep"))
    talk.path.with_suffix(".orphaned-1700000000-ab.jsonl").write_bytes(talk.path.read_bytes())
    assert library.ids() == [talk.id]


@pytest.mark.parametrize(("started_at", "found"), [(4e12, "ours"), (1000, None)])
def test_a_list_entry_from_an_earlier_process_with_this_pid_proves_nothing(tmp_path, started_at, found):
    (tmp_path / "sessions").mkdir()
    entry = {"pid": os.getpid(), "sessionId": "ours", "cwd": "/", "startedAt": started_at}
    (tmp_path / "sessions" / f"{os.getpid()}.json").write_text(json.dumps(entry))
    assert READER.open_in(tmp_path, os.getpid()) == found


@pytest.mark.parametrize(
    ("command", "code", "status"),
    [("pytest | tail", 0, "unknown"), ("pytest | grep FAIL", 1, "unknown"), ("pytest", 0, "passed")],
)
def test_the_last_test_has_a_result_only_if_the_exit_code_is_its_own(library, command, code, status):
    talk = Transcript(library.home)
    talk.write(talk.prompt("Test"), talk.command(command, code=code))
    test = library.work(talk.id).last_test
    assert (test.status, test.exit_code) == (status, 0 if status == "passed" else None)


def test_a_test_that_was_sent_to_the_background_has_no_known_result(library):
    talk = Transcript(library.home)
    talk.write(
        talk.prompt("Test"), talk.call("Bash", {"command": "pytest"}, result={"backgroundTaskId": "b"})
    )
    assert library.work(talk.id).last_test.status == "unknown"
