"""A harness is one folder: nothing outside it names it, and adding one touches nothing else."""

import ast
import json
import re
import sys

from support.board import eventually
from support.copies import copy_package
from support.tools import ROOT

PACKAGE = ROOT / "sidecar" / "callboard"
FOLDERS = [path.parent for path in PACKAGE.glob("harnesses/*/harness.toml") if path.parent.name != "shell"]
# As a word of its own, also in camelCase.
NAME = re.compile(rf"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:{'|'.join(each.name for each in FOLDERS)})(?![a-z])")

TOY = {
    "harness.toml": f"""
label = "Toy"
command = [{json.dumps(sys.executable)}, "-c", "import sys; print('given', *sys.argv[1:]); input()"]
account = ["TOY_HOME"]
account_default = "~/.toy"
""",
    "__init__.py": """
from callboard.harnesses.base import Driver

class Toy(Driver):
    def launch(self, launch):
        launch.ours.append("--from-its-driver")

DRIVER = Toy
""",
    "reader.py": """
import re
from callboard.harnesses.reading import Reader

class ToyReader(Reader):
    folders = ("chats",)
    pattern = re.compile("chats/.*")

    def take(self, row, place):
        self.identify(row["id"])
        self.prompt(place, row["text"])

READER = ToyReader
""",
}


def code_of(path):
    """Comments and docstrings may give a harness as an example."""
    text = path.read_text("utf-8")
    if path.suffix != ".py":
        return re.sub(r"(?m)^\s*(?://|/?\*).*", "", text)
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)


def test_no_code_outside_the_folders_names_a_harness():
    paths = [path for path in PACKAGE.rglob("*.py") if path.parent not in FOLDERS]
    paths += [path for each in ("src", "views") for path in (ROOT / "extension" / each).rglob("*.ts*")]
    assert NAME.search(f"new{FOLDERS[0].name.title()}")
    assert {
        str(path.relative_to(ROOT)): found for path in paths if (found := NAME.findall(code_of(path)))
    } == {}


def test_a_folder_that_is_dropped_in_is_driven_and_its_transcripts_are_read(board):
    board.command = copy_package(board.root / "install")
    (folder := board.root / "install/callboard/harnesses/toy").mkdir()
    for name, text in TOY.items():
        (folder / name).write_text(text)
    (chats := board.home / ".toy/chats").mkdir(parents=True)
    (chats / "one").write_text(json.dumps({"id": "one", "text": "Wind the clock"}) + "\n")

    board.wait_for_text(board.start("toy"), "given --from-its-driver")
    [found] = eventually(lambda: board.json("history", "clock")["conversations"])
    assert (found["harness"], found["id"]) == ("toy", "one")
