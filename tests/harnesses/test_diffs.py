"""What an ask says of an edit, for each kind of file that it may meet."""

import os

import pytest

from callboard.harnesses import diffs
from callboard.harnesses.codex import approvals

LARGE = b"line\n" * 60_000


@pytest.fixture
def file(tmp_path):
    return tmp_path.resolve() / "a.txt"


def test_only_a_file_that_is_not_there_looks_new(file):
    assert diffs.written(file, "new\n") == ("Write a.txt", f"--- /dev/null\n+++ {file}\n@@ -0,0 +1 @@\n+new")


@pytest.mark.parametrize(
    ("before", "notes", "shown"),
    [
        (b"old\n", "replaces its 1 line", "-old\n+new"),
        (LARGE, "replaces its 300,000 bytes; over 256 KB", "left out: over 256 KB"),
        (b"caf\xe9\n", "replaces its 1 line; not UTF-8", "-caf\\xe9\n+new"),
        (b"\x89PNG\0\0", "replaces its 6 bytes; binary", "left out: binary"),
        (b"new\r\n", "replaces its 1 line; changes its line endings from CRLF to LF", "+++ "),
        (b"\xef\xbb\xbfnew\n", "replaces its 1 line; removes its byte order mark", "+new"),
        (b"new", "replaces its 1 line", "-new\n\\ No newline at end of file\n+new"),
        (b"new\x0c", "replaces its 1 line", "-new\x0c\n"),
    ],
    ids=range(8),
)
def test_an_overwrite_says_what_is_lost(file, before, notes, shown):
    file.write_bytes(before)
    summary, diff = diffs.written(file, "new\n")
    assert summary == f"Overwrite a.txt ({notes})"
    assert diff.startswith(f"--- {file}\n") and shown in diff


def test_a_file_that_cannot_be_read_is_not_taken_for_a_new_one(file):
    # No permission keeps root out, but a loop of links does.
    file.symlink_to(file)
    assert diffs.written(file, "new\n").summary == "Overwrite a.txt (can't be read)"


def test_a_pipe_is_not_opened(file):
    os.mkfifo(file)
    assert diffs.written(file, "new\n").summary == "Overwrite a.txt (not a plain file)"


@pytest.mark.parametrize(
    ("link", "to", "path"), [("a.txt", "far/a.txt", "a.txt"), ("near", "far", "near/a.txt")]
)
def test_a_write_through_a_link_names_where_it_lands(file, link, to, path):
    folder = file.parent
    (folder / "far").mkdir()
    (folder / link).symlink_to(to)
    summary = diffs.written(diffs.in_folder(str(folder), path), "new\n").summary
    assert summary == f"Write a.txt (a link to {folder}/far/a.txt)"


def test_a_link_to_the_sessions_own_folder_is_not_mentioned(tmp_path):
    (tmp_path / "here").symlink_to(tmp_path)
    assert diffs.written(diffs.in_folder(str(tmp_path / "here"), "a.txt"), "").summary == "Write a.txt"


@pytest.mark.parametrize(
    ("before", "everywhere", "summary", "added"),
    [
        (b"line\r\nx\r\nline\r\n", True, "Edit a.txt (in all 2 places)", 2),
        (b"line\nx\n", False, "Edit a.txt", 1),
        (b"line\nx\r\n", False, "Edit a.txt (may change its mixed line endings)", 1),
        (LARGE, True, "Edit a.txt (in every place that matches; over 256 KB)", 1),
        (b"Line\n", False, "Edit a.txt (no exact match)", 1),
    ],
    ids=range(5),
)
def test_a_replacement_says_how_far_it_goes(file, before, everywhere, summary, added):
    file.write_bytes(before)
    change = diffs.replaced(file, {"old_string": "line\n", "new_string": "row\n", "all": everywhere}, "all")
    assert (change.summary, change.diff.count("\n+row")) == (summary, added)


def test_a_harnesses_own_diff_shows_line_endings_only_where_they_differ():
    assert diffs.with_endings_shown("--- a\n+++ a\n-x\r\n+x\n") == "--- a\n+++ a\n-x␍\n+x\n"
    assert "␍" not in diffs.with_endings_shown("--- a\n+++ a\n-x\r\n+y\r\n")


def test_a_patch_is_described_as_the_files_were_when_its_dialog_opened(file):
    patch = "*** Add File: a.txt\n+new"
    asked = approvals.described(patch, (), str(file.parent), 1)
    file.write_text("new\n")
    assert approvals.described(patch, (), str(file.parent), 1) == asked == ("Edit a.txt", patch)
    assert approvals.described(patch, (), str(file.parent), 2).summary.startswith("Overwrite")
