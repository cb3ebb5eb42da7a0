"""OpenCode's other files, and the records that are no prompt or reply."""

import json

from support import transcripts

AT = 1_790_000_000_000
PROMPT = {"role": "user"}
REPLY = {"role": "assistant", "finish": "stop", "tokens": {"input": 9, "output": 2}}


def text(words, **more):
    return {"type": "text", "text": words, **more}


def write_older_files(library, *messages):
    """Each message is its record and then its parts."""
    files = {"session/project/ses_old": {"directory": "/srv/app", "title": "Older"}}
    for number, (message, *parts) in enumerate(messages):
        files[f"message/ses_old/msg_{number}"] = {"time": {"created": AT + number}, **message}
        files |= {f"part/msg_{number}/prt_{number}{at}": part for at, part in enumerate(parts)}
    for name, content in files.items():
        path = library.home / transcripts.FOLDERS["opencode"] / "storage" / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content, indent=2))


def test_its_older_files_are_read_until_it_has_a_database(library):
    write_older_files(library, (PROMPT, text("Fix it")), (REPLY, text("Fixed")))
    assert [(each.id, each.title, each.cwd) for each in library.find("fixed")] == [
        ("ses_old", "Older", "/srv/app")
    ]
    assert library.spent().tokens.total == 11
    transcripts.install(library.home, "opencode")
    assert "ses_old" not in library.ids()


def test_a_channels_own_database_is_read(library):
    transcripts.install(library.home, "opencode")
    folder = library.home / transcripts.FOLDERS["opencode"]
    (folder / "opencode.db").rename(folder / "opencode-release-1.20.db")
    assert len(library.find("walrus")) == 1


def test_the_editors_context_and_a_plugins_note_are_no_prompt(library):
    context = text("<system-reminder>The user selected a.py</system-reminder>", synthetic=True)
    note = text("Pruned 3 tools", ignored=True)
    write_older_files(library, (PROMPT, context, text("Fix it")), (REPLY, text("Fixed")), (PROMPT, note))
    assert library.texts("ses_old") == ["Fix it", "Fixed"]


def test_a_command_that_runs_in_a_subagent_is_a_prompt(library):
    write_older_files(
        library, (PROMPT, {"type": "subtask", "command": "review", "prompt": "You review code"})
    )
    assert library.texts("ses_old") == ["/review"]


def test_a_command_of_shell_mode_leaves_no_turn_open(library):
    ran = {"type": "tool", "tool": "bash", "state": {"status": "completed", "input": {"command": "ls"}}}
    ended = {"role": "assistant", "time": {"created": AT, "completed": AT + 9}}
    write_older_files(library, (PROMPT, text("The user ran a tool", synthetic=True)), (ended, ran))
    assert (library.texts("ses_old"), library.find()[0].in_turn) == (["ls"], False)
