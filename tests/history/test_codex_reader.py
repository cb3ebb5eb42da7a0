"""The other forms of Codex's records and files. The recording is of the real CLI on its default model."""

import importlib
import json
import sys

import pytest

from support import transcripts
from support.transcripts import line

zstd = importlib.import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")

THREAD, FORK = (f"0199aaaa-0000-7000-8000-00000000000{number}" for number in (1, 2))


def write(library, *records, thread=THREAD, day="01", folder="sessions/2025/09/01", **header):
    path = library.home / ".codex" / folder / f"rollout-2025-09-{day}T10-00-00-{thread}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    records = (("session_meta", {"id": thread, "cwd": "/srv", **header}), *records)
    rows = (
        {"timestamp": f"2025-09-{day}T10:00:00Z", "type": kind, "payload": each} for kind, each in records
    )
    path.write_bytes(b"".join(map(line, rows)))
    return path


def event(kind, **fields):
    return "event_msg", {"type": kind, **fields}


def item(kind, **fields):
    return "response_item", {"type": kind, **fields}


def script(call, source, *output):
    yield item("custom_tool_call", call_id=call, name="exec", input=source)
    yield item("custom_tool_call_output", call_id=call, output=[{"text": text} for text in output])


def steps(library, thread=THREAD):
    return [(each.kind, each.text, each.status) for each in library.entries(thread, roles=["tool"])]


def compress(path):
    path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()


def test_code_mode_lists_each_step_once_and_leaves_out_what_a_subagent_copied(library):
    transcripts.install(library.home, "codex-code-mode")
    (conversation,) = library.find()
    assert steps(library, conversation.id) == [
        ("command", "touch a.txt", "done"),
        ("edit", "b.txt", "done"),
        ("tool", "", "done"),
        ("command", "timeout 300 sh -c 'until [ -e fin ]; do sleep 0.1; done'", "done"),
        ("command", "touch den.txt", "declined"),
        ("tool", "do shell s.txt", "done"),
    ]
    work = library.work(conversation.id)
    assert (work.files_changed, work.added, work.tokens.total) == (1, 1, 12 * 1230)
    checklist = library.of(conversation.id, lambda _, found: found.notes.checklist)
    assert [task.text for task in checklist] == ["Add cache", "Test cache"]
    assert library.skipped(conversation.id) == []


def test_scripts_in_a_rollout_without_events_for_their_calls(library):
    done = "Script completed\nWall time 1 seconds\nOutput:\n"
    loop = "for (const cmd of list) await tools.exec_command({cmd})"
    patch = json.dumps("*** Begin Patch\n*** Update File: gone.py\n@@\n-a\n+b\n*** End Patch")
    fails = f'await tools.apply_patch({patch}); await tools.exec_command({{cmd: "never"}})'
    write(
        library,
        event("user_message", message="Go"),
        *script(
            "a", 'text(await tools.exec_command({cmd: "pytest"}))', done, '{"exit_code":1,"output":"no"}'
        ),
        *script("b", loop, done),
        *script("c", fails, "Script failed\nOutput:\n", "Script error:\nNo such file"),
        *script("d", 'await tools.exec_command({cmd: "sleep 99"})', "Script running with cell ID 7\n"),
        item("function_call", call_id="e", name="wait", arguments='{"cell_id": "7"}'),
        item("function_call_output", call_id="e", output=done),
        event(
            "patch_apply_end", call_id="f", success=True, changes={"/srv/a": {"type": "add", "content": "x"}}
        ),
    )
    assert steps(library) == [
        ("command", "pytest", "failed"),
        ("tool", loop, "done"),
        ("edit", "gone.py", "failed"),
        ("command", "never", "declined"),
        ("command", "sleep 99", "done"),
        ("edit", "a", "done"),
    ]


@pytest.mark.parametrize(
    "before", ["# Context from my IDE setup:\n\n## Open tabs:", "# Files mentioned by the user:"]
)
def test_what_an_editor_puts_before_a_prompt_is_not_its_title(library, before):
    write(library, event("user_message", message=f"{before}\n- a.py\n\n## My request for Codex:\nKeep it\n"))
    assert [each.title for each in library.find()] == library.texts(THREAD) == ["Keep it"]


@pytest.mark.parametrize("word", ["apply_patch", "applypatch"])
def test_a_patch_is_an_edit_by_either_name(library, word):
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** End Patch"
    commands = ([word, patch], ["bash", "-lc", f"cd . && {word} <<'END'\n{patch}\nEND"])
    calls = (
        item("function_call", call_id=str(number), name="shell", arguments=json.dumps({"command": command}))
        for number, command in enumerate(commands)
    )
    write(library, *calls)
    assert steps(library) == [("edit", "a.py", "pending")] * 2


def test_the_counts_that_a_fork_repeats_are_counted_once(library):
    def counted(total):
        used = {"total_token_usage": {"total_tokens": total}, "last_token_usage": {"input_tokens": 100}}
        return event("token_count", info=used)

    history = (event("user_message", message="Go"), counted(100), counted(200))
    write(library, *history)
    write(library, *history, counted(300), thread=FORK, day="02", forked_from_id=THREAD)
    assert library.spent().tokens.total == 300


def test_a_compressed_rollout_is_read_and_so_is_a_fork_of_it(library):
    origin = write(library, event("user_message", message="one"), folder="archived_sessions")
    assert library.texts(THREAD) == ["one"]
    base = {"thread_id": THREAD, "end_byte_offset": origin.stat().st_size}
    compress(origin)
    compress(write(library, event("user_message", message="two"), thread=FORK, history_base=base))
    assert (library.texts(THREAD), library.texts(FORK)) == (["one"], ["one", "two"])


def test_a_damaged_compressed_rollout_is_named_and_hides_no_other(library):
    damaged = write(library, event("user_message", message="two"), thread=FORK)
    damaged.rename(damaged.with_suffix(".jsonl.zst"))
    write(library, event("user_message", message="one"))
    assert library.ids() == [THREAD]
    assert "can't be unpacked" in " ".join(library.warnings)
