"""Whatever is whole is read, what is not is named, and nothing stops the rest."""

import json
import os
import random

import pytest

from callboard.errors import Refusal
from callboard.harnesses import lines
from callboard.history import finding, paging, summary
from support import transcripts
from support.transcripts import Transcript, line

TORN = "Lines that are torn or no JSON object: 1"
# What is done to the record of the reply "caf@", what is then read of it, and what is said to be skipped.
DAMAGE = {
    "CRLF": (lambda record: record.replace(b"\n", b"\r\n"), "caf@", None),
    "BOM": (lambda record: b"\xef\xbb\xbf" + record, "caf@", None),
    "blank lines": (lambda record: b"\n \r\n" + record, "caf@", None),
    "invalid UTF-8": (lambda record: record.replace(b"@", b"\xe9"), "caf\ufffd", None),
    "lone surrogate": (lambda record: record.replace(b"@", rb"\ud83d"), "caf\ufffd", None),
    "an escape sequence": (lambda record: record.replace(b"@", rb"\u001b[2J\u0000"), "caf␛[2J␀", None),
    "written twice": (lambda record: record * 2, "caf@", None),
    "no time": (lambda record: record.replace(b'"timestamp":"2', b'"timestamp":"x'), "caf@", None),
    "torn": (lambda record: record[:-30] + b"\n", None, TORN),
    "torn, and the next follows at once": (lambda record: record[:-30], None, TORN),
    "after torn bookkeeping": (lambda record: b'{"type":"api-request","id":"a' + record, "caf@", TORN),
    "zeros after a crash": (lambda record: b"\0" * 99 + record, "caf@", TORN),
    "no object": (lambda record: b"[1]\n", None, TORN),
    "too deep": (lambda record: b"[" * 100_000 + b"\n", None, TORN),
    "unknown type": (lambda record: line({"type": "new"}), None, "Records of the unknown type 'new': 1"),
    "wrong shape": (
        lambda record: line({"type": "user", "message": 7}),
        None,
        "Records of an unexpected shape: 1",
    ),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_record(library, name):
    damage, read, skipped = DAMAGE[name]
    talk = Transcript(library.home)
    talk.write(talk.prompt("before"), damage(talk.reply("caf@")), talk.prompt("after"))
    assert library.texts(talk.id) == [text for text in ("before", read, "after") if text]
    assert library.skipped(talk.id) == [skipped] * bool(skipped)
    assert library.work(talk.id).tokens.total == 110 * bool(read)
    assert bool(library.ask(finding.damage)) == (bool(skipped) and name != "unknown type")


def test_a_last_line_waits_for_its_end_unless_it_is_whole(library):
    talk = Transcript(library.home)
    reply = talk.reply("二")
    cut = reply.index("二".encode()) + 1
    talk.write(talk.prompt("one"), reply[:cut])
    assert (library.texts(talk.id), library.skipped(talk.id)) == (
        ["one"],
        ["Last lines that have no end yet: 1"],
    )
    talk.write(reply[cut:-1])
    assert (library.texts(talk.id), library.skipped(talk.id)) == (["one", "二"], [])
    talk.write(b"\n", talk.prompt("three"))
    assert (library.texts(talk.id), library.skipped(talk.id)) == (["one", "二", "three"], [])


def test_a_file_that_is_cut_replaced_moved_or_deleted(library):
    talk = Transcript(library.home)
    first = talk.prompt("apple")
    talk.write(first, talk.reply("banana"))
    kept, lost = (entry.cursor for entry in library.entries(talk.id))

    talk.path.write_bytes(first)
    assert (library.ids("banana"), library.work(talk.id).tokens.total) == ([], 0)
    assert library.entries(talk.id)[0].cursor == kept
    with pytest.raises(Refusal, match="may have been replaced"):
        library.entries(talk.id, after=lost)

    for replacement in (first.replace(b"apple", b"melon"), talk.prompt("cherry " * 99) + talk.reply("grape")):
        talk.path.with_suffix(".new").write_bytes(replacement)
        talk.path.with_suffix(".new").replace(talk.path)
        assert (
            library.texts(talk.id)[0] == json.loads(replacement.split(b"\n")[0])["message"]["content"].strip()
        )
    assert (library.ids("apple"), library.ids("melon"), library.ids("grape")) == ([], [], [talk.id])

    moved = talk.path.parent.rename(talk.path.parent.with_name("moved")) / talk.path.name
    assert [each.path for each in library.find("grape")] == [str(moved)]
    moved.unlink()
    assert (library.ids(), library.spent().tokens.total) == ([], 0)


def test_what_cannot_be_read_is_named_and_tried_again(library):
    good, loop, pipe = (Transcript(library.home) for _ in range(3))
    good.write(good.prompt("good"))
    loop.path.symlink_to(loop.path)
    os.mkfifo(pipe.path)
    good.path.with_name("folder.jsonl").mkdir()
    good.path.with_name("empty.jsonl").touch()
    # No id may become an option of the harness that resumes it.
    good.path.with_name("--yolo.jsonl").write_bytes(good.prompt("option"))
    database = library.home / transcripts.FOLDERS["opencode"] / "opencode.db"
    database.parent.mkdir(parents=True)
    database.write_text("no database" * 100)
    assert library.ids() == [good.id]
    assert library.warnings == [
        f"{loop.path} can't be read: Too many levels of symbolic links.",
        f"{database} can't be read: file is not a database.",
    ]
    loop.path.unlink()
    database.unlink()
    loop.write(loop.prompt("mended"))
    assert (library.ids(), library.warnings) == ([loop.id, good.id], [])


@pytest.mark.slow
def test_long_lines(library):
    talk = Transcript(library.home)
    long = "start " + 'é\\"😀\n' * 400_000 + " needle"
    escaped = json.dumps(json.loads(talk.reply(long))).encode() + b"\n"
    talk.write(talk.prompt(long), escaped, talk.prompt("x" * lines.LONGEST_LINE), talk.reply("after"))
    entries = library.entries(talk.id)
    assert [(entry.text[:5], entry.clipped) for entry in entries] == [("start", True)] * 2 + [
        ("after", False)
    ]
    for entry in entries[:2]:
        head, tail = library.of(talk.id, paging.whole, entry.cursor).text.split(lines.GAP)
        assert long.startswith(head.rstrip("\ufffd")) and long.endswith(tail.lstrip("\ufffd"))
        assert min(len(head), len(tail)) > 100_000
    assert library.skipped(talk.id) == ["Lines longer than 64 MiB: 1"]
    assert "needle" in library.find("needle")[0].snippet


def mangled(value, chance):
    """With one value in twenty of the wrong type."""
    if chance.random() < 0.05:
        return chance.choice([None, True, -1, 2**63, 1e300, "", "\0", [], [None], {}, {"type": []}])
    if isinstance(value, dict):
        return {key: mangled(each, chance) for key, each in value.items()}
    return [mangled(each, chance) for each in value] if isinstance(value, list) else value


@pytest.mark.slow
def test_no_value_of_the_wrong_type_costs_more_than_its_record(library):
    transcripts.install(library.home, "claude", "codex", "gemini")
    originals = {path: path.read_bytes().splitlines() for path in library.home.rglob("*.jsonl")}
    for seed in range(25):
        chance = random.Random(seed)
        for path, records in originals.items():
            path.write_bytes(b"".join(line(mangled(json.loads(record), chance)) for record in records))
        found = library.ids()
        assert len(found) >= 3 and not library.warnings, seed
        for conversation in found:
            assert library.entries(conversation) and library.work(conversation).tokens.total
            library.of(conversation, summary.attachments)
        assert library.spent().tokens.total
