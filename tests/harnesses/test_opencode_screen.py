"""OpenCode's screen where its parts are drawn over one another."""

from callboard.harnesses import rules
from callboard.harnesses.catalogue import Catalogue

# At 50 by 16, the folder's name wraps upward over the row that names the model.
DEEP_FOLDER = [
    "  ┃",
    '  ┃  Ask anything… "Fix a TODO in the',
    '  ┃  codebase"',
    "  ┃",
    "  /home/me/src/a-de Son⊙e1 MCP /statusic  1.19.5",
    "  very/deep/folder▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀",
    "  /with/many/        tab agents  ctrl+p commands",
    "  parts",
    "",
]


def test_the_input_box_is_found_under_the_name_of_a_deep_folder():
    spec = Catalogue({}).get("opencode").spec
    assert rules.read(spec, rules.View("", DEEP_FOLDER, DEEP_FOLDER.__getitem__)).draft == ""
