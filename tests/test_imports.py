"""The extension's imports. Those of the sidecar are held by import-linter."""

import graphlib
import os
import re
from pathlib import Path

EXTENSION = Path(__file__).resolve().parents[1] / "extension"
FILES = {
    path.with_suffix(""): path for folder in ("src", "views") for path in (EXTENSION / folder).rglob("*.ts*")
}


def imported(path):
    """Types count too, which the linters would leave out."""
    return re.findall(r'(?m)^(?:import|export) [^;]*? from "([^"]+)"', path.read_text("utf-8"))


def own_imports(path):
    targets = (Path(os.path.normpath(path.parent / name)) for name in imported(path) if name.startswith("."))
    return [FILES.get(target) or FILES[target / "index"] for target in targets]


def test_there_is_no_cycle():
    graph = {path: own_imports(path) for path in FILES.values()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(FILES) > 0


def test_nothing_among_the_views_needs_the_editor():
    reached = [path for path in FILES.values() if path.is_relative_to(EXTENSION / "views")]
    for path in reached:
        reached += [each for each in own_imports(path) if each not in reached]
    assert [path.name for path in reached if "vscode" in imported(path)] == []
