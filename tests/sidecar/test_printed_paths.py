"""A path that a session printed means the file in the folder where that session is."""

import shutil

import pytest

from callboard.errors import Refusal
from callboard.media.printed_paths import Folder, locate, paths_in
from support.repos import Repo

FILES = (
    "src/a.py",
    "src/deep/only.py",
    "docs/my notes.md",
    "app/(auth)/[id]/page.tsx",
    "Makefile",
    "x/i.js",
    "y/i.js",
)


@pytest.fixture
def main(tmp_path):
    return Repo.create(tmp_path / "main", dict.fromkeys(FILES, "text\n"))


@pytest.fixture
def worktree(main):
    main.git("worktree", "add", "--quiet", ".worktrees/fix")
    return main.path / ".worktrees/fix"


def test_paths_are_found_as_programs_print_them(worktree, monkeypatch):
    monkeypatch.setenv("HOME", str(worktree))
    cases = {
        "src/a.py:12:3: error: no": ("src/a.py", 12, 3),
        "● Update(src/a.py)": ("src/a.py", None, None),
        "• Edited src/a.py (+1 -0)": ("src/a.py", None, None),
        "│ ✓  Edit src/a.py: old => new │": ("src/a.py", None, None),
        "│ ✓  ReadFile src/.../only.py │": ("src/deep/only.py", None, None),
        "← Edit src/a.py": ("src/a.py", None, None),
        "--- a/src/a.py": ("src/a.py", None, None),
        '  File "src/a.py", line 12, in f': ("src/a.py", 12, None),
        "src/a.py(12,3): error TS1": ("src/a.py", 12, 3),
        "  --> ./src/a.py:12:3": ("src/a.py", 12, 3),
        "    at f (src/a.py:12:3)": ("src/a.py", 12, 3),
        "FAILED src/a.py::test_it": ("src/a.py", None, None),
        "See @src/a.py#L12-20": ("src/a.py", 12, None),
        "It is in `src/a.py:12-20`.": ("src/a.py", 12, None),
        "I changed only.py.": ("src/deep/only.py", None, None),
        "~/src/a.py:12": ("src/a.py", 12, None),
        f"{worktree}/docs/my notes.md:2 is new": ("docs/my notes.md", 2, None),
        f"file://{worktree}/docs/my%20notes.md:2": ("docs/my notes.md", 2, None),
        "Wrote docs/my notes.md just now": ("docs/my notes.md", None, None),
        r"$ cat docs/my\ notes.md": ("docs/my notes.md", None, None),
        "Update(app/(auth)/[id]/page.tsx)": ("app/(auth)/[id]/page.tsx", None, None),
        "make: *** [Makefile:4: all] Error 1": ("Makefile", 4, None),
    }
    own = Folder(str(worktree))
    for text, (file, line, column) in cases.items():
        found = [
            (locate(each.path, own, [], []), each.line, each.column) for each in paths_in(text, own.file)
        ]
        assert found == [([str(worktree / file)], line, column)], text


def test_a_link_covers_its_path_and_position_and_leaves_web_addresses_and_prose():
    text = "😀 3.5 of it, at https://example.com/a.py and src/a.py:12:3."
    [found] = paths_in(text, lambda path: False)
    units = text.encode("utf-16-le")[2 * found.start : 2 * (found.start + found.length)]
    assert units.decode("utf-16-le") == "src/a.py:12:3"


def test_from_a_subfolder_paths_start_there_or_at_the_top(worktree):
    own = Folder(str(worktree / "src"))
    for printed in ("a.py", "b/src/a.py", "../src/a.py"):
        assert locate(printed, own, [], []) == [str(worktree / "src/a.py")]


def test_a_name_that_fits_several_files_gives_them_all_unless_a_link_said_which(worktree):
    own = Folder(str(worktree))
    assert locate("i.js", own, [], []) == [str(worktree / "x/i.js"), str(worktree / "y/i.js")]
    assert locate("i.js", own, [], [f"file://box{worktree}/y/i.js#L3"]) == [str(worktree / "y/i.js")]


def test_the_main_checkout_never_stands_in_for_what_is_gone(main, worktree):
    others = [Folder(str(main.path))]
    (worktree / "src/a.py").unlink()
    with pytest.raises(
        Refusal, match=f"no src/a.py .* in {worktree}.*The one in {main.path} is another file"
    ):
        locate("src/a.py", Folder(str(worktree)), others, [])
    shutil.rmtree(worktree)
    with pytest.raises(Refusal, match=f"folder is gone.*{worktree}"):
        locate("Makefile", Folder(str(worktree)), others, [])


def test_a_shell_is_followed_into_another_folder(board, main, worktree):
    shell, rpc = board.start("shell", "--cwd", main.path), board.rpc()
    assert rpc.call("path/locate", session=shell, path="Makefile")["files"] == [str(main.path / "Makefile")]
    rpc.call("type", session=shell, text=f"cd {worktree} && echo there$((1+1))\r")
    board.wait_for_text(shell, "there2")
    assert rpc.call("path/locate", session=shell, path="Makefile")["files"] == [str(worktree / "Makefile")]
