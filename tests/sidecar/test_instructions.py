"""Why a harness skips a file. `tests/harnesses/test_conversations.py` checks what the real ones load."""

import os

import pytest

from support import instructions
from support.sharing import SharesBoard, shared

pytestmark = pytest.mark.slow


REASONS = {
    "claude": {
        "guide.md": "outside the folder",
        "project/AGENTS.md": "only where there is no CLAUDE.md",
        "project/GEMINI.md": "It reads only",
        "project/.claude/rules/always.md": "claudeMdExcludes",
        "project/.claude/rules/only-src.md": "its `paths` name",
        "project/.claude/rules/gone.md": "link to nothing",
        "project/.claude/rules/pipe.md": "not a file",
        "project/docs/hop4.md": "too many imports",
        "project/docs/CLAUDE.md": "once the agent reads",
    },
    "codex": {
        "home/.codex/AGENTS.override.md": "empty",
        "project/AGENTS.override.md": "Only its first 10 bytes",
        "project/AGENTS.md": "AGENTS.override.md takes its place",
        "project/docs/AGENTS.md": "below the folder",
    },
    "gemini": {"project/GEMINI.md": "once you trust"},
    "opencode": {"project/CLAUDE.md": "takes its place", "home/.claude/CLAUDE.md": "takes its place"},
}


@pytest.mark.usefixtures("root")
class TestInstructions(SharesBoard):
    @shared
    def root(board):
        root = board.root
        instructions.lay_out(root)
        instructions.write(root, "CLAUDE.md", after="@guide.md")
        instructions.write(root, "guide.md")
        (root / "home/.claude/settings.json").write_text('\ufeff{"claudeMdExcludes": ["**/rules/always.md"]}')
        (root / "home/.codex/config.toml").write_text("project_doc_max_bytes = 30")
        (root / "home/.codex/AGENTS.override.md").write_text(" \n")
        (root / "home/.gemini/settings.json").write_text("{broken")
        (root / "project/.claude/rules/gone.md").symlink_to("nowhere")
        (root / "project/.claude/rules/loop").symlink_to(".")
        os.mkfifo(root / "project/.claude/rules/pipe.md")
        return root

    @pytest.mark.parametrize("harness", REASONS)
    def test_each_skipped_file_has_its_reason(self, board, harness):
        (_, reasons), wanted = instructions.listed(board, harness), REASONS[harness]
        assert {name: why for name, why in wanted.items() if why in reasons.get(name, "")} == wanted, reasons

    def test_an_account_has_the_user_file_of_its_own_folder(self, board, root):
        board.json("accounts", "add", "codex", "work", "--folder", root / "project/docs")
        first, *_ = board.json("instructions", "codex", "--account", "work")["files"]
        assert (first["scope"], first["path"]) == ("user", str(root / "project/docs/AGENTS.md"))

    def test_a_shell_or_a_missing_folder_is_refused(self, board):
        assert board.refusal("instructions", "shell")["code"] == "unsupported"
        assert board.refusal("instructions", "codex", "--cwd", "gone")["code"] == "no_folder"

    def test_without_a_harness_all_four_are_printed(self, board):
        assert board.run("instructions").stdout.count(" loads, in this order:") == 4
