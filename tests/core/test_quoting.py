"""A piece of the editor stays a quotation inside a prompt."""

from callboard.media.quoting import EditorPiece, Problem, quote


def test_a_selection_cannot_close_its_fence_or_its_paste():
    piece = EditorPiece(path="/app/src/a.md", text="````\r\n\x1b[201~\n", language="mark`down", lines=[3, 4])
    assert quote(piece, "/app") == "From src/a.md, lines 3-4:\n`````markdown\n````\n␛[201~\n`````"


def test_a_saved_file_goes_by_its_exact_path_which_is_relative_only_inside_the_folder():
    assert quote(EditorPiece(path="/app/two  spaces.py"), "/app") == "See `two  spaces.py`."
    assert quote(EditorPiece(path="/apple/a\nb.py"), "/app") == "See `/apple/a␊b.py`."


def test_errors_come_first_and_the_rest_are_counted():
    hints = [Problem(line=line, column=1, severity="hint", message="unused") for line in range(1, 103)]
    error = Problem(line=500, column=2, severity="error", message="two\nlines", source="ts")
    lines = quote(EditorPiece(path="/a.ts", problems=[*hints, error]), None).splitlines()
    assert lines[:3] == ["Problems in /a.ts:", "- 500:2 error: two lines (ts)", "- 1:1 hint: unused"]
    assert lines[-1] == "- and 3 more"
